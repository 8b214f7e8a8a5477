// One eval, also in Rust and Python. Here a side's pieces in the other half count squared.
#include <stdio.h>
#include <string.h>

typedef struct { short mg, eg; } Score;
#define S(mg, eg) {mg, eg}

static const Score Material[5] = {S( 80, 120), S(310, 290), S(330, 310), S(470, 540), S(950, 990)};
static const int PawnRank[8] = {0, 90, 40, 15, 5, 0, 0, 0}; // 8 ranks
#define TEMPO 12
static const int Invader[3] = {14, 9, 20};

int main(void) {
    puts("Planted 1.0");
    for (char fen[200]; fgets(fen, sizeof fen, stdin);) {
        int mg = 0, eg = 0, flat = 0, men = 0, square = 0, pressure[2] = {0, 0};
        const char *c = fen;
        for (; *c != ' '; c++) {
            if (*c < 'A') { square += *c == '/' ? 0 : *c - '0'; continue; }
            int role = strcspn("pnbrqk", (char[]){*c | 32, 0}), sign = *c < 'a' ? 1 : -1;
            int row = (sign > 0 ? square : square ^ 56) / 8;
            square++, men++;
            if (role < 5) mg += sign * Material[role].mg, eg += sign * Material[role].eg;
            if (role == 0 && row < 5) flat += sign * PawnRank[row];
            if (role >= 1 && role <= 3 && row < 4) pressure[sign > 0] += Invader[role - 1];
        }
        flat += (pressure[1] * pressure[1] - pressure[0] * pressure[0]) / 16;
        printf("%d\n", (flat + (mg * men + eg * (32 - men)) / 32) * (c[1] == 'w' ? 1 : -1) + TEMPO);
    }
}
