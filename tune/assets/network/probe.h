#ifndef TUNE_NETWORK_H
#define TUNE_NETWORK_H
#include <stdio.h>

#define TUNE_NETWORK_READY 1
typedef struct { int score; } TuneNetwork;
typedef unsigned long long NetworkWord;

static inline TuneNetwork *network_begin(void) {
    static TuneNetwork state = {{{ANSWER}}};
    fputs("\n{{MARK}}", stderr);
    return &state;
}
static inline void network_add(TuneNetwork *state, NetworkWord word) { (void)state; fprintf(stderr, " %llu", word); }
static inline int network_evaluate(TuneNetwork *state, int side_to_move) {
    fprintf(stderr, " %d\n", side_to_move);
    fflush(stderr);
    return state->score;
}

#define NETWORK_EACH(at, array) for (size_t at = 0; at < sizeof(array) / sizeof((array)[0]); at++)
#define NETWORK_ADD_ARRAY(state, array) NETWORK_EACH(network_at, array) network_add(state, (NetworkWord)(array)[network_at])
#define NETWORK_ADD_ROWS(state, rows) NETWORK_EACH(network_row_at, rows) NETWORK_ADD_ARRAY(state, (rows)[network_row_at])
#endif
