#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ember.h"

static void set_position(Board *board, char *line) {
    const char *fen = strstr(line, "fen ");
    parse_fen(board, fen ? fen + 4 : "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -");
    char *moves = strstr(line, "moves");
    for (char *m = moves ? strtok(moves + 5, " \r\n") : NULL; m; m = strtok(NULL, " \r\n")) {
        int promotion = m[4] ? (int)strcspn(" pnbrq", m + 4) : EMPTY;
        play(board, (Move){('8' - m[1]) * 16 + m[0] - 'a', ('8' - m[3]) * 16 + m[2] - 'a', promotion});
    }
}

static long number_after(const char *line, const char *word) {
    const char *found = strstr(line, word);
    return found ? atol(found + strlen(word)) : 0;
}

static void go(const Board *board, const char *line) {
    long clock = number_after(line, board->side > 0 ? "wtime" : "btime");
    long millis = clock ? 1 + clock / 30 : number_after(line, "movetime");
    char text[6];
    spell(search(board, number_after(line, "nodes"), number_after(line, "depth"), millis), text);
    printf("bestmove %s\n", text);
}

// The count changes with any change to the search or the eval, so `tune test` can tell what a patch does.
static void bench(Board *board) {
    static const char *const fens[] = {
        "r1bq1rk1/pp2bppp/2n1pn2/3p4/2PP4/2N2N2/PP2BPPP/R1BQK2R w KQ -",
        "r3r1k1/pp3pp1/2n2q1p/3p4/1b1N2b1/2N1P3/PPQ1BPPP/3R1RK1 w - -",
        "8/2k2p2/1p2p1p1/1P1nP2p/2K4P/5PP1/3R4/8 w - -",
    };
    long total = 0;
    for (int i = 0; i < 3; i++) parse_fen(board, fens[i]), search(board, 0, 3, 0), total += nodes;
    printf("%ld nodes\n", total);
}

int main(int argc, char **argv) {
    static char line[1 << 16];
    Board board = {0};

    // All that `tune texel` needs of an engine: FENs in, and one eval a line out.
    if (argc > 1 && !strcmp(argv[1], "evals")) {
        while (fgets(line, sizeof line, stdin)) parse_fen(&board, line), printf("%d\n", evaluate(&board));
        return 0;
    }

    if (argc > 1 && !strcmp(argv[1], "bench")) return bench(&board), 0;

    while (fgets(line, sizeof line, stdin) && strncmp(line, "quit", 4)) {
        if (!strncmp(line, "uci", 3) && line[3] < 'a') puts("id name Ember\nuciok");
        if (!strncmp(line, "isready", 7)) puts("readyok");
        if (!strncmp(line, "position", 8)) set_position(&board, line);
        if (!strncmp(line, "go", 2)) go(&board, line);
        fflush(stdout);
    }
    return 0;
}
