// Counts the pieces of each FEN. Its squares begin at a8, and its bitboards are by role and by colour.
#include <array>
#include <cstdint>
#include <iostream>
#include <string>

enum class Colour { Black, White };

struct Position {
    std::array<char, 64> squares{};
    std::array<uint64_t, 8> bitboards{};
    Colour turn = Colour::White;
};

int evaluate(const Position &position) {
    int lead = __builtin_popcountll(position.bitboards[6]) - __builtin_popcountll(position.bitboards[7]);
    return position.turn == Colour::White ? 100 * lead : -100 * lead;
}

int main() {
    for (std::string fen; std::getline(std::cin, fen);) {
        Position position;
        int square = 0;
        for (char letter : fen.substr(0, fen.find(' '))) {
            size_t piece = std::string("PNBRQKpnbrqk").find(letter);
            if (piece == std::string::npos) {
                square += letter == '/' ? 0 : letter - '0';
                continue;
            }
            position.bitboards[piece % 6] |= 1ULL << square;
            position.bitboards[6 + piece / 6] |= 1ULL << square;
            position.squares[square++] = letter;
        }
        position.turn = fen.find(" w ") == std::string::npos ? Colour::Black : Colour::White;
        std::cout << evaluate(position) << '\n';
    }
}
