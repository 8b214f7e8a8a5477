/* Added by tune to a scratch copy. It reads the tuned constants from a variable, so that one build serves a whole run. */
#ifndef TUNE_DIALS
#define TUNE_DIALS
#ifdef __cplusplus
#include <stdlib.h>
#define TUNE_START(usual, value) value
#define TUNE_CONST const
#define TUNE_SET(index, place, value)
#else
/* C allows only constants in the initialiser of a global, so that is assigned before main begins. */
#define TUNE_START(usual, value) usual
#define TUNE_CONST
#define TUNE_SET(index, place, value) __attribute__((constructor)) static void tune_set_##index(void) { place = value; }
#endif
__attribute__((unused)) static double tune_dial(int index) {
#ifndef __cplusplus
    extern char *getenv(const char *);
    extern double strtod(const char *, char **);
#endif
    static double values[] = {USUAL_VALUES};
    static int are_read;
    if (__builtin_expect(!are_read, 0)) {
        char *rest = getenv("TUNE_DIALS");
        unsigned at;
        for (at = 0; rest && at < sizeof values / sizeof *values; at++) values[at] = strtod(rest, &rest);
        are_read = 1;
    }
    return values[index];
}
#endif
