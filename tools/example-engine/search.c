#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "ember.h"

// A node that is this far above beta for each ply left is not searched.
#define FUTILITY_MARGIN 120
// With odd piece values, lines of captures would otherwise take minutes.
#define MAX_CAPTURES 4

long nodes;
static long node_limit, deadline;
static bool may_stop, stopped;
static Move best;

static long now(void) {
#ifdef _WIN32
    // MinGW has no timespec_get, and on Windows this counts real milliseconds.
    return clock();
#else
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
#endif
}

// The last best move, then the largest victims by the smallest attackers. Quiet moves get 0.
static int urgency(const Board *board, Move move, int ply) {
    int gain = abs(board->squares[move.to]) + move.promotion;
    if (ply == 0 && move.from == best.from && move.to == best.to) return MATE;
    return gain ? 8 * gain - abs(board->squares[move.from]) : 0;
}

static int alpha_beta(const Board *board, int alpha, int beta, int depth, int ply) {
    nodes++;
    stopped |= may_stop && ((node_limit && nodes >= node_limit) || (deadline && now() >= deadline));
    bool is_checked = in_check(board, board->side), has_move = false;
    int eval = evaluate(board);
    if (stopped || ply == MAX_PLY || depth == -MAX_CAPTURES) return eval;
    if (depth <= 0 && eval > alpha) alpha = eval;
    if (alpha >= beta || (ply > 0 && depth > 0 && !is_checked && eval - FUTILITY_MARGIN * depth >= beta)) return beta;

    Move moves[MAX_MOVES];
    for (int left = generate(board, moves); left > 0 && alpha < beta;) {
        int pick = 0;
        for (int i = 1; i < left; i++)
            if (urgency(board, moves[i], ply) > urgency(board, moves[pick], ply)) pick = i;
        Move move = moves[pick];
        moves[pick] = moves[--left];
        if (depth <= 0 && !urgency(board, move, ply)) break;
        Board next = *board;
        if (!play(&next, move)) continue;
        has_move = true;
        int score = -alpha_beta(&next, -beta, -alpha, depth - 1, ply + 1);
        if (stopped) break;
        if (score > alpha && ply == 0) best = move;
        if (score > alpha) alpha = score;
    }
    return has_move || depth <= 0 ? alpha : is_checked ? ply - MATE : 0;
}

Move search(const Board *board, long most_nodes, int most_depth, long millis) {
    nodes = 0, node_limit = most_nodes, deadline = millis ? now() + millis : 0;
    best = (Move){0}, may_stop = stopped = false;
    int score = 0, depth = 0;
    while (depth < (most_depth ? most_depth : MAX_PLY)) {
        int found = alpha_beta(board, -MATE, MATE, depth + 1, 0);
        if (stopped) break;
        score = found, depth++, may_stop = true;
    }
    printf("info depth %d score cp %d nodes %ld\n", depth, score, nodes);
    return best;
}
