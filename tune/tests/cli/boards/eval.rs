//! Counts the pieces of each FEN, from White's side. Its squares begin at h1.

struct Board {
    squares: [i8; 64],
    bitboards: [u64; 12],
    white_to_move: bool,
}

impl Board {
    fn evaluate(&self) -> i16 {
        self.squares.iter().map(|&piece| 100 * i16::from(piece.signum())).sum()
    }
}

fn main() {
    for fen in std::io::stdin().lines().map(Result::unwrap) {
        let mut board = Board { squares: [0; 64], bitboards: [0; 12], white_to_move: false };
        let mut square = 64;
        for letter in fen.chars().take_while(|&letter| letter != ' ') {
            square -= letter.to_digit(10).unwrap_or(u32::from(letter != '/')) as usize;
            if let Some(piece) = "PNBRQKpnbrqk".find(letter) {
                board.squares[square] = if piece < 6 { piece as i8 + 1 } else { 5 - piece as i8 };
                board.bitboards[piece] |= 1 << square;
            }
        }
        board.white_to_move = fen.contains(" w ");
        println!("{}", board.evaluate());
    }
}
