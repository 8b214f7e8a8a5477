//! Chess960 starting positions.

use super::{Bitboard, Color, Piece, Position, Role, Setup, Square};

impl Position {
    /// Each side's back rank by its Scharnagl number, modulo 960. 518 is standard chess.
    pub fn chess960(white_index: usize, black_index: usize) -> Self {
        let mut setup = Setup { castling_rooks: Bitboard::BACK_RANKS, ..Setup::default() };
        for (color, index) in [(Color::White, white_index), (Color::Black, black_index)] {
            for (file, role) in back_rank(index % 960).into_iter().enumerate() {
                let home = Square::at(file, 0).relative(color);
                setup.board[home.index()] = role.map(|role| Piece::new(color, role));
                setup.board[home.forward(color).index()] = Some(Piece::new(color, Role::Pawn));
            }
        }
        Self::from_setup(&setup).expect("every Chess960 start is valid")
    }

    /// Some castling right needs Chess960's rules.
    pub fn is_chess960(&self) -> bool {
        const KING_FILE: usize = 4;
        Color::ALL.into_iter().any(|color| {
            let mut rooks = (self.castling_rooks & self.by_color(color)).into_iter();
            rooks.any(|rook| rook.files_from_edge() != 0 || self.king(color).file() != KING_FILE)
        })
    }
}

fn back_rank(index: usize) -> [Option<Role>; 8] {
    let mut rank = [None; 8];
    rank[index % 4 * 2 + 1] = Some(Role::Bishop);
    rank[index / 4 % 4 * 2] = Some(Role::Bishop);
    let mut place = |role, nth_free| {
        *rank.iter_mut().filter(|file| file.is_none()).nth(nth_free).expect("a free file") = Some(role);
    };
    place(Role::Queen, index / 16 % 6);
    let mut knight_pairs = (0..5).flat_map(|first| (first + 1..5).map(move |second| (first, second)));
    let (first, second) = knight_pairs.nth(index / 96).expect("ten pairs");
    place(Role::Knight, second);
    place(Role::Knight, first);
    for role in [Role::Rook, Role::King, Role::Rook] {
        place(role, 0);
    }
    rank
}
