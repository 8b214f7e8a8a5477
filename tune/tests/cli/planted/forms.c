// A UCI program whose weights are written in many ways, among numbers that are none.
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define NONE 0
#define STALEMATE 0
#define FULL 32

#ifdef OLD
static const int Worth[6] = {80, 250, 250, 400, 800, NONE};
#else
static const int Worth[6] = {100, 300, 320, 500, 900, NONE};
#endif
static const int Flip[8] = {7, 6, 5, 4, 3, 2, 1, 0};
static const int UsualRank = 3, RankBonus = 4;
static struct {
    int initiative;
} terms;

static void set_up(void) { terms.initiative = 14; }

static int on_file(int file) {
    switch (file) {
    case 0: return -9;
    case 4: return 6;
    default: return 0;
    }
}

static int evaluate(const char *fen) {
    int score = 0, square = 0, men = 0;
    for (; *fen != ' '; fen++) {
        if (isdigit(*fen)) square += *fen - '0';
        if (!isalpha(*fen)) continue;
        int white = isupper(*fen), man = strcspn("pnbrqk", (char[]){tolower(*fen), 0});
        int rank = white ? Flip[square / 8] : square / 8, value = Worth[man];
        if (man == 1) value += on_file(square % 8);
        if (man == 3) value += (rank - UsualRank) * RankBonus;
        // Only White's queen gets this, so the eval is not symmetric.
        if (man == 4 && white && rank == 0) value += 11;
        score += white ? value : -value;
        square++, men++;
    }
    if (men < 5) return STALEMATE;
    return ((fen[1] == 'w' ? score : -score) + terms.initiative) * (men > 6 ? FULL : FULL / 2) / FULL;
}

int main(void) {
    char line[512], fen[512] = "";
    set_up();
    while (fgets(line, sizeof line, stdin) && strncmp(line, "quit", 4)) {
        if (!strcmp(line, "uci\n")) puts("uciok");
        if (!strcmp(line, "isready\n")) puts("readyok");
        if (!strncmp(line, "position fen ", 13)) strcpy(fen, strstr(line, "fen") + strlen("fen "));
        if (!strcmp(line, "eval\n")) printf("static %dcp\n", evaluate(fen));
        if (!strncmp(line, "go", 2)) puts("bestmove a1a1");
        fflush(stdout);
    }
}
