// Ember: a small UCI engine on a 0x88 board, whose square 0 is a8.
#pragma once

#include <stdbool.h>

enum { EMPTY, PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING };
enum { MAX_MOVES = 256, MAX_PLY = 64, MATE = 30000 };

// White's pieces are positive and Black's negative, and so is `side`.
typedef struct {
    signed char squares[128];
    int side, castling, en_passant, kings[2];
} Board;

typedef struct {
    int from, to, promotion;
} Move;

void parse_fen(Board *board, const char *fen);
bool in_check(const Board *board, int side);
int generate(const Board *board, Move *moves);
// Returns false if the move leaves the king in check.
bool play(Board *board, Move move);
void spell(Move move, char *text);

// For the side to move.
int evaluate(const Board *board);

// A limit of 0 is none.
Move search(const Board *board, long nodes, int depth, long millis);
// Those of the last search.
extern long nodes;
