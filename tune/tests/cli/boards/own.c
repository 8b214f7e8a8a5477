// Evaluates each FEN with a network of its own, whose layout differs from bullet's plain one in every way.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 48, HIDDEN_ONE = 127, OUTPUT_ONE = 128, SCALE = 600 };

static struct {
    char header[4];
    int16_t hidden[2][6][2][64][WIDTH], hidden_bias[WIDTH], output[2][WIDTH][2], output_bias[2];
} net;

static int evaluate(const char *fen) {
    const char *letters = "PNBRQKpnbrqk";
    int pieces[64], kings[2], count = 0, square = 0, total = 0;
    for (; *fen != ' '; fen++) {
        if (*fen <= '8') {
            for (int empty = *fen - '0'; empty > 0; empty--) pieces[square++] = -1;
            continue;
        }
        int piece = (int)(strchr(letters, *fen) - letters);
        if (piece % 6 == 5) kings[piece / 6] = square;
        pieces[square++] = piece, count++;
    }
    int mover = fen[1] == 'b', bucket = count > 12;
    for (int half = 0; half < 2; half++) {
        int side = mover ^ half, flip = 56 * side + (kings[side] % 8 < 4 ? 7 : 0), has_left_home = (kings[side] ^ flip) < 56;
        for (int unit = 0; unit < WIDTH; unit++) {
            int sum = net.hidden_bias[unit];
            for (square = 0; square < 64; square++)
                if (pieces[square] >= 0)
                    sum += net.hidden[has_left_home][pieces[square] % 6][pieces[square] / 6 != side][square ^ flip][unit];
            total += (sum < 0 ? 0 : sum > HIDDEN_ONE ? HIDDEN_ONE : sum) * net.output[half][unit][bucket];
        }
    }
    return (total + net.output_bias[bucket]) * SCALE / (HIDDEN_ONE * OUTPUT_ONE);
}

int main(void) {
    FILE *file = fopen("net.bin", "rb");
    if (!file || fread(&net, sizeof net, 1, file) != 1) return 1;
    for (char fen[256]; fgets(fen, sizeof fen, stdin);) printf("%d\n", evaluate(fen));
}
