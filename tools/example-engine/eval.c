#include <stdlib.h>

#include "ember.h"

// A middlegame and an endgame value.
typedef struct {
    short mg, eg;
} Score;
#define S(mg, eg) {mg, eg}

// Pawn to queen.
static const Score Material[5] = {S(100, 100), S(300, 300), S(300, 300), S(500, 500), S(900, 900)};
static const Score BishopPair = S(10, 10);
static const Score DoubledPawn = S(-5, -5);

// By the ranks that it has gone, and by the distance from the edge.
static const Score PawnAdvance[6] = {S(0, 0), S(2, 2), S(4, 4), S(6, 6), S(8, 8), S(10, 10)};
static const Score Centre[4] = {S(0, 0), S(2, 2), S(4, 4), S(6, 6)};

// As White sees the board.
static const int KnightTable[64] = {
    -10, -10, -10, -10, -10, -10, -10, -10,
    -10,   0,   0,   0,   0,   0,   0, -10,
    -10,   0,   5,   5,   5,   5,   0, -10,
    -10,   0,   5,   5,   5,   5,   0, -10,
    -10,   0,   5,   5,   5,   5,   0, -10,
    -10,   0,   5,   5,   5,   5,   0, -10,
    -10,   0,   0,   0,   0,   0,   0, -10,
    -10, -10, -10, -10, -10, -10, -10, -10,
};
static const Score KingFromEdge[4] = {S(0, 0), S(0, 0), S(0, 0), S(0, 0)};

static const int Phase[7] = {0, 0, 1, 1, 2, 4, 0};
enum { PHASE_MAX = 24 };

static int from_edge(int line) { return line < 4 ? line : 7 - line; }

static void add(int sums[2], Score score, int count) {
    sums[0] += score.mg * count;
    sums[1] += score.eg * count;
}

int evaluate(const Board *board) {
    int sums[2] = {0}, untapered = 0, phase = 0, bishops[2] = {0}, pawns[2][8] = {0};
    for (int square = 0; square < 120; square++) {
        if (!board->squares[square]) continue;
        int man = abs(board->squares[square]), side = board->squares[square] / man;
        int file = square % 16, row = side > 0 ? square / 16 : 7 - square / 16;
        int edge = from_edge(file) < from_edge(row) ? from_edge(file) : from_edge(row);
        phase += Phase[man];
        add(sums, man == KING ? KingFromEdge[edge] : Material[man - 1], side);
        if (man == PAWN) {
            add(sums, PawnAdvance[6 - row], side);
            if (pawns[side > 0][file]++) add(sums, DoubledPawn, side);
        } else if (man == KNIGHT) {
            untapered += KnightTable[8 * row + file] * side;
        } else if (man != KING) {
            add(sums, Centre[edge], side);
        }
        if (man == BISHOP && ++bishops[side > 0] == 2) add(sums, BishopPair, side);
    }
    if (phase > PHASE_MAX) phase = PHASE_MAX;
    return (untapered + (sums[0] * phase + sums[1] * (PHASE_MAX - phase)) / PHASE_MAX) * board->side;
}
