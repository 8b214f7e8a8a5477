#ifndef TUNE_NETWORK_H
#define TUNE_NETWORK_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__GNUC__)
#define NETWORK_ALIGNED __attribute__((aligned(32)))
#define NETWORK_INLINE static inline __attribute__((always_inline))
#define NETWORK_PER_THREAD __thread
#else
#define NETWORK_ALIGNED __declspec(align(32))
#define NETWORK_INLINE static __forceinline
#define NETWORK_PER_THREAD __declspec(thread)
#endif
// At -O2, GCC needs these hints to make vector code.
#if defined(__GNUC__) && !defined(__clang__)
#define NETWORK_VECTORISED __attribute__((optimize("O3")))
#define NETWORK_UNALIASED _Pragma("GCC ivdep")
#else
#define NETWORK_VECTORISED
#define NETWORK_UNALIASED
#endif

#include "{{WEIGHTS_FILE}}"

// The weights are rows of NETWORK_WIDTH: 768 for the pieces, one of biases, and two for each output bucket.
// The buckets' biases follow. In the first rows 1.0 is stored as 255, and in those of the output as 64.
enum { NETWORK_BIAS_ROW = 768, NETWORK_OUTPUT_ROW = 769, NETWORK_BUCKETS = 4, NETWORK_ONE = 255, NETWORK_OUTPUT_ONE = 64 };
enum { NETWORK_WHITE_KING = 11, NETWORK_MAX_WORDS = 256 };

// The engine's own numbering, as `tune` found it.
enum { NETWORK_WHITE_TO_MOVE = {{WHITE}} };
//? mailbox
typedef uint32_t NetworkWord;
enum { NETWORK_WORDS = ({{WORDS}} + 63) / 64 * 64, NETWORK_NO_SQUARE = 64 };
static const uint8_t network_square_of_word[NETWORK_WORDS] = {
    {{SQUARE_OF_WORD}}
};
// By the last bits of a word.
static const uint8_t network_piece_of_word[{{CODES}}] = {
    {{PIECE_OF_WORD}}
};
//? bitboards
typedef uint64_t NetworkWord;
// A piece stands where both of its two words have a bit.
static const uint8_t network_words_of_piece[2 * 12] = {
    {{WORDS_OF_PIECE}}
};
static const uint8_t network_square_of_bit[64] = {
    {{SQUARE_OF_BIT}}
};
//? all

typedef struct {
    NETWORK_ALIGNED int16_t sums[2][NETWORK_WIDTH];
    // What the engine has passed.
    NETWORK_ALIGNED NetworkWord words[NETWORK_MAX_WORDS];
    size_t word_count;
    // The position that the sums stand for.
//? mailbox
    NETWORK_ALIGNED NetworkWord last_words[NETWORK_WORDS];
//? bitboards
    uint64_t bitboards[12];
//? all
    uint8_t squares[64];
    // Where a piece of each kind was put last, which for a king is where it stands.
    int square_of_last[1 + 12], piece_counts[2];
    // What each side XORs into a square, and whether its sums have been computed.
    int flips[2], has_sums[2];
    // The result of network_evaluate.
    int score;
} TuneNetwork;

// This thread's state, ready for the words of a position.
NETWORK_INLINE TuneNetwork *network_begin(void) {
    static NETWORK_PER_THREAD TuneNetwork state;
    state.word_count = 0;
    return &state;
}

NETWORK_INLINE void network_add(TuneNetwork *state, NetworkWord word) {
    if (state->word_count < NETWORK_MAX_WORDS) state->words[state->word_count++] = word;
}

#define NETWORK_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define NETWORK_ADD_ARRAY(state, array) do { \
    size_t network_at, network_first = (state)->word_count; \
    if (network_first + NETWORK_LENGTH(array) > NETWORK_MAX_WORDS) break; \
    NETWORK_UNALIASED for (network_at = 0; network_at < NETWORK_LENGTH(array); network_at++) \
        (state)->words[network_first + network_at] = (NetworkWord)(array)[network_at]; \
    (state)->word_count = network_first + NETWORK_LENGTH(array); \
} while (0)
#define NETWORK_ADD_ROWS(state, rows) do { \
    size_t network_row_at; \
    for (network_row_at = 0; network_row_at < NETWORK_LENGTH(rows); network_row_at++) \
        NETWORK_ADD_ARRAY(state, (rows)[network_row_at]); \
} while (0)

NETWORK_INLINE const int16_t *network_row(int row) {
    return network_weights + row * NETWORK_WIDTH;
}

NETWORK_INLINE const int16_t *network_row_of(const TuneNetwork *state, int viewer, int piece, int square) {
    return network_row(((piece - 1) ^ viewer) * 64 + (square ^ state->flips[viewer]));
}

// The pieces that have come and those that have gone, each as 64 * piece + square. Listing them takes no branches,
// which a processor could not predict.
typedef struct {
    int come[64 + 1], gone[64 + 1], come_count, gone_count;
} NetworkChanges;

NETWORK_INLINE int network_lowest_bit(uint64_t bits) {
#if defined(__GNUC__)
    return __builtin_ctzll(bits);
#else
    int bit = 0, step;
    for (step = 32; step; step /= 2) bit += (bits >> bit << (64 - step)) ? 0 : step;
    return bit;
#endif
}

// Piece 0 empties the square.
NETWORK_INLINE void network_put(TuneNetwork *state, NetworkChanges *changes, int piece, int square) {
    int old = state->squares[square];
    changes->gone[changes->gone_count] = 64 * old + square;
    changes->gone_count += old != 0;
    changes->come[changes->come_count] = 64 * piece + square;
    changes->come_count += piece != 0;
    state->squares[square] = (uint8_t)piece;
    state->square_of_last[piece] = square;
}

//? mailbox
// A bit for each of 64 words that differs from the last position's.
NETWORK_INLINE uint64_t network_changed_words(TuneNetwork *state, int first) {
    uint8_t differs[64];
    uint64_t eight, changed = 0;
    int at;
    for (at = 0; at < 64; at++) differs[at] = state->words[first + at] != state->last_words[first + at];
    for (at = 0; at < 64; at += 8) {
        // On a little-endian processor, the product gathers the last bit of each byte in its top byte.
        memcpy(&eight, differs + at, sizeof eight);
        changed |= (eight * 0x0102040810204080ULL >> 56) << at;
    }
    return changed;
}

NETWORK_INLINE void network_follow_words(TuneNetwork *state, NetworkChanges *changes) {
    int first, word;
    uint64_t changed;
    for (first = 0; first < NETWORK_WORDS; first += 64) {
        changed = state->has_sums[0] ? network_changed_words(state, first) : ~(uint64_t)0;
        for (; changed; changed &= changed - 1) {
            word = first + network_lowest_bit(changed);
            state->last_words[word] = state->words[word];
            if (network_square_of_word[word] == NETWORK_NO_SQUARE) continue;
            network_put(state, changes, network_piece_of_word[state->words[word] % {{CODES}}], network_square_of_word[word]);
        }
    }
}
//? bitboards
NETWORK_INLINE void network_follow_words(TuneNetwork *state, NetworkChanges *changes) {
    uint8_t pieces[64] = {0};
    uint64_t now, bits, changed = 0;
    int piece, bit;
    for (piece = 1; piece <= 12; piece++) {
        now = state->words[network_words_of_piece[2 * piece - 2]] & state->words[network_words_of_piece[2 * piece - 1]];
        for (bits = now & ~state->bitboards[piece - 1]; bits; bits &= bits - 1) pieces[network_lowest_bit(bits)] = (uint8_t)piece;
        changed |= now ^ state->bitboards[piece - 1];
        state->bitboards[piece - 1] = now;
    }
    for (; changed; changed &= changed - 1) {
        bit = network_lowest_bit(changed);
        network_put(state, changes, pieces[bit], network_square_of_bit[bit]);
    }
}
//? all

// The row of an entry of those lists, or zeros for one past the end of its list.
NETWORK_INLINE const int16_t *network_listed_row(const TuneNetwork *state, int viewer, unsigned entry, int is_listed) {
    static const NETWORK_ALIGNED int16_t zeros[NETWORK_WIDTH] = {0};
    const int16_t *rows[2];
    rows[0] = zeros;
    rows[1] = network_row_of(state, viewer, is_listed ? (int)(entry / 64) : 1, entry % 64);
    return rows[is_listed];
}

// Each pass over the sums adds a piece that has come, and takes away one that has gone.
NETWORK_INLINE void network_count(TuneNetwork *state, const NetworkChanges *changes) {
    int at, viewer, unit;
    int passes = changes->come_count > changes->gone_count ? changes->come_count : changes->gone_count;
    for (at = 0; at < passes; at++) {
        int has_come = at < changes->come_count, has_gone = at < changes->gone_count;
        unsigned come = changes->come[at * has_come], gone = changes->gone[at * has_gone];
        for (viewer = 0; viewer < 2; viewer++) {
            const int16_t *added = network_listed_row(state, viewer, come, has_come);
            const int16_t *taken = network_listed_row(state, viewer, gone, has_gone);
            NETWORK_UNALIASED for (unit = 0; unit < NETWORK_WIDTH; unit++)
                state->sums[viewer][unit] = (int16_t)(state->sums[viewer][unit] + added[unit] - taken[unit]);
        }
        state->piece_counts[(come / 64 + 1) % 2] += has_come;
        state->piece_counts[(gone / 64 + 1) % 2] -= has_gone;
    }
}

// A king that crosses the middle of the board changes every row of its side.
NETWORK_INLINE void network_follow_king(TuneNetwork *state, int viewer) {
    int square, unit, flip = (viewer ? 56 : 0) + (state->square_of_last[NETWORK_WHITE_KING + viewer] & 4 ? 7 : 0);
    if (state->has_sums[viewer] && state->flips[viewer] == flip) return;
    state->has_sums[viewer] = 1;
    state->flips[viewer] = flip;
    memcpy(state->sums[viewer], network_row(NETWORK_BIAS_ROW), sizeof state->sums[viewer]);
    for (square = 0; square < 64; square++) {
        const int16_t *row;
        if (!state->squares[square]) continue;
        row = network_row_of(state, viewer, state->squares[square], square);
        for (unit = 0; unit < NETWORK_WIDTH; unit++) state->sums[viewer][unit] = (int16_t)(state->sums[viewer][unit] + row[unit]);
    }
}

NETWORK_INLINE int32_t network_output(const int16_t *sums, const int16_t *weights) {
    int32_t total = 0;
    int unit;
    for (unit = 0; unit < NETWORK_WIDTH; unit++) {
        int16_t above = sums[unit] < 0 ? (int16_t)0 : sums[unit];
        int16_t active = above > (int16_t)NETWORK_ONE ? (int16_t)NETWORK_ONE : above;
        // The first product fits 16 bits, which makes for the fastest vector code.
        total += (int16_t)(active * weights[unit]) * active;
    }
    return total;
}

NETWORK_INLINE int network_score(TuneNetwork *state, int mover) {
    const int64_t divisor = (int64_t)NETWORK_ONE * (int)NETWORK_ONE * (int)NETWORK_OUTPUT_ONE;
    int piece_count, bucket, first_row;
    int64_t total;
    NetworkChanges changes;
    changes.come_count = changes.gone_count = 0;
    network_follow_words(state, &changes);
    network_count(state, &changes);
    network_follow_king(state, 0);
    network_follow_king(state, 1);
    piece_count = state->piece_counts[0] + state->piece_counts[1];
    bucket = ((piece_count < 32 ? piece_count : 32) - 1) * NETWORK_BUCKETS / 32;
    first_row = NETWORK_OUTPUT_ROW + 2 * bucket;
    total = NETWORK_ONE * network_row(NETWORK_OUTPUT_ROW + 2 * NETWORK_BUCKETS)[bucket]
        + network_output(state->sums[mover], network_row(first_row))
        + network_output(state->sums[1 - mover], network_row(first_row + 1));
    total *= NETWORK_SCALE;
    return (int)((total + divisor / 2 - (total < 0) * divisor) / divisor);
}

// The same code is compiled twice, so that it uses AVX2 wherever it runs on a processor that has it.
NETWORK_VECTORISED static inline int network_score_plainly(TuneNetwork *state, int mover) {
    return network_score(state, mover);
}
#if defined(__GNUC__) && defined(__x86_64__) && !defined(__AVX2__) && !defined(_MSC_VER)
NETWORK_VECTORISED __attribute__((target("avx2"))) static inline int network_score_avx2(TuneNetwork *state, int mover) {
    return network_score(state, mover);
}
#define NETWORK_SCORE (__builtin_cpu_supports("avx2") ? network_score_avx2 : network_score_plainly)
#else
#define NETWORK_SCORE network_score_plainly
#endif

// Leaves the eval in `state->score`. It returns 0 if a king is alone, since your own eval knows better how to mate.
static inline int network_evaluate(TuneNetwork *state, int side_to_move) {
    int mover = side_to_move != NETWORK_WHITE_TO_MOVE;
    state->score = NETWORK_SCORE(state, mover);
//? for_white
    // The engine's eval is from White's side.
    if (mover) state->score = -state->score;
//? all
    return state->piece_counts[0] > 1 && state->piece_counts[1] > 1;
}

#endif
