#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ember.h"

static const char LETTERS[] = " pnbrqk";
// A rook's four directions come first, then a bishop's.
static const int RAY_OFFSETS[8] = {-16, -1, 1, 16, -17, -15, 15, 17};
static const int JUMP_OFFSETS[8] = {-33, -31, -18, -14, 14, 18, 31, 33};

static bool is_off(int square) { return square & 0x88; }

void parse_fen(Board *board, const char *fen) {
    char men[90] = "", side = 'w', castling[5] = "", passed[3] = "-";
    sscanf(fen, "%89s %c %4s %2s", men, &side, castling, passed);
    *board = (Board){.side = side == 'w' ? 1 : -1, .en_passant = -1};
    int square = 0;
    for (const char *c = men; *c && square < 120; c++) {
        const char *letter = strchr(LETTERS, *c | ' ');
        if (!letter) {
            square += *c == '/' ? 8 : *c - '0';
            continue;
        }
        if (letter - LETTERS == KING) board->kings[*c == 'K'] = square;
        board->squares[square++] = (letter - LETTERS) * (*c < 'a' ? 1 : -1);
    }
    for (int right = 0; right < 4; right++) board->castling |= !!strchr(castling, "kqKQ"[right]) << right;
    if (passed[0] != '-') board->en_passant = ('8' - passed[1]) * 16 + passed[0] - 'a';
}

static bool is_attacked(const Board *board, int square, int by) {
    for (int i = 0; i < 8; i++) {
        int step = RAY_OFFSETS[i], from = square + JUMP_OFFSETS[i];
        if (!is_off(from) && board->squares[from] == by * KNIGHT) return true;
        for (from = square + step; !is_off(from) && !board->squares[from];) from += step;
        int man = is_off(from) ? EMPTY : board->squares[from] * by;
        if (man == QUEEN || man == (i < 4 ? ROOK : BISHOP)) return true;
        if (from == square + step && (man == KING || (man == PAWN && i >= 4 && step * by > 0))) return true;
    }
    return false;
}

bool in_check(const Board *board, int side) { return is_attacked(board, board->kings[side > 0], -side); }

static Move *add_pawn_moves(const Board *board, int from, Move *moves) {
    int side = board->side, ahead = from - 16 * side;
    for (int to = ahead - 1; to <= ahead + 1; to++) {
        if (is_off(to)) continue;
        bool captures = board->squares[to] * side < 0 || to == board->en_passant;
        if (to == ahead ? board->squares[to] : !captures) continue;
        *moves++ = (Move){from, to, to < 8 || to >= 112 ? QUEEN : EMPTY};
        if (to == ahead && from / 16 == (side > 0 ? 6 : 1) && !board->squares[to - 16 * side])
            *moves++ = (Move){from, to - 16 * side, EMPTY};
    }
    return moves;
}

static Move *add_castling(const Board *board, int from, Move *moves) {
    const signed char *king = &board->squares[from];
    int side = board->side, rights = board->castling >> (side > 0 ? 2 : 0) & 3;
    if (!rights || in_check(board, side)) return moves;
    if (rights & 1 && !king[1] && !king[2] && !is_attacked(board, from + 1, -side))
        *moves++ = (Move){from, from + 2, EMPTY};
    if (rights & 2 && !king[-1] && !king[-2] && !king[-3] && !is_attacked(board, from - 1, -side))
        *moves++ = (Move){from, from - 2, EMPTY};
    return moves;
}

int generate(const Board *board, Move *moves) {
    Move *next = moves;
    for (int from = 0; from < 120; from++) {
        int man = board->squares[from] * board->side;
        if (man == PAWN) next = add_pawn_moves(board, from, next);
        if (man == KING) next = add_castling(board, from, next);
        for (int i = man == BISHOP ? 4 : 0; man > PAWN && i < (man == ROOK ? 4 : 8); i++) {
            int step = man == KNIGHT ? JUMP_OFFSETS[i] : RAY_OFFSETS[i];
            for (int to = from + step; !is_off(to) && board->squares[to] * board->side <= 0; to += step) {
                *next++ = (Move){from, to, EMPTY};
                if (board->squares[to] || man == KNIGHT || man == KING) break;
            }
        }
    }
    return next - moves;
}

bool play(Board *board, Move move) {
    int side = board->side, man = board->squares[move.from] * side, middle = (move.from + move.to) / 2;
    if (man == PAWN && move.to == board->en_passant) board->squares[move.to + 16 * side] = EMPTY;
    if (man == KING && abs(move.to - move.from) == 2) {
        board->squares[move.from + (move.to > move.from ? 3 : -4)] = EMPTY;
        board->squares[middle] = ROOK * side;
    }
    if (man == KING) {
        board->kings[side > 0] = move.to;
        board->castling &= side > 0 ? 3 : 12;
    }
    for (int right = 0; right < 4; right++) {
        int corner = right / 2 * 112 + (right % 2 ? 0 : 7);
        if (move.from == corner || move.to == corner) board->castling &= ~(1 << right);
    }
    board->en_passant = man == PAWN && abs(move.to - move.from) == 32 ? middle : -1;
    board->squares[move.from] = EMPTY;
    board->squares[move.to] = (move.promotion ? move.promotion : man) * side;
    board->side = -side;
    return !in_check(board, side);
}

void spell(Move move, char *text) {
    const char letters[] = {'a' + move.from % 16, '8' - move.from / 16, 'a' + move.to % 16, '8' - move.to / 16,
                            move.promotion ? LETTERS[move.promotion] : 0, 0};
    memcpy(text, letters, sizeof letters);
}
