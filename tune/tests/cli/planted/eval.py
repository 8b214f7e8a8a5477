"""One eval, also in C and Rust. Here it has a piece-square table, which starts at a1, and a real number."""

import sys

value = {"p": 105, "n": 290, "b": 335, "r": 495, "q": 940, "k": 0}
# fmt: off
king = (
     20,  30,  10,   0,   0,  10,  30,  20,
     15,  15,  -5, -10, -10,  -5,  15,  15,
    -10, -20, -20, -25, -25, -20, -20, -10,
    -20, -30, -35, -40, -40, -35, -30, -20,
    -30, -40, -40, -50, -50, -40, -40, -30,
    -30, -40, -40, -50, -50, -40, -40, -30,
    -30, -40, -40, -50, -50, -40, -40, -30,
    -30, -40, -40, -50, -50, -40, -40, -30,
)
# fmt: on
advance = 0.75

for fen in sys.stdin:
    board, mover = fen.split()[:2]
    total, square = 0.0, 0
    for letter in board.replace("/", ""):
        if letter.isalpha():
            sign, own = (1, square ^ 56) if letter.isupper() else (-1, square)
            total += sign * (value[letter.lower()] + (king[own] if letter in "Kk" else 0))
            total += sign * advance * (own // 8) ** 2 * (letter in "Pp")
        square += int(letter) if letter.isdigit() else 1
    print(round(total if mover == "w" else -total))
