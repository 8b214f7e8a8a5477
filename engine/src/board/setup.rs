//! An unchecked position, and the checks that make it a `Position`.

use super::{Bitboard, Color, FenError, Piece, Position, Role, Square, zobrist};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setup {
    /// From a1 to h8.
    pub board: [Option<Piece>; 64],
    pub side_to_move: Color,
    /// The rooks that may still castle.
    pub castling_rooks: Bitboard,
    pub en_passant: Option<Square>,
    pub halfmove_clock: u16,
    pub fullmove_number: u16,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            board: [None; 64],
            side_to_move: Color::White,
            castling_rooks: Bitboard::EMPTY,
            en_passant: None,
            halfmove_clock: 0,
            fullmove_number: 1,
        }
    }
}

impl Position {
    /// Accepts whatever can be played from, reachable or not. Stale castling and en passant rights are dropped.
    pub fn from_setup(setup: &Setup) -> Result<Self, FenError> {
        let us = setup.side_to_move;
        let mut position = Self {
            by_role: [Bitboard::EMPTY; 6],
            by_color: [Bitboard::EMPTY; 2],
            mailbox: [None; 64],
            key: if us == Color::Black { zobrist::BLACK_TO_MOVE } else { 0 },
            partial_keys: [0; 3],
            castling_rooks: Bitboard::EMPTY,
            checkers: Bitboard::EMPTY,
            king_shields: [Bitboard::EMPTY; 2],
            side_to_move: us,
            en_passant: None,
            halfmove_clock: setup.halfmove_clock,
            fullmove_number: setup.fullmove_number.max(1),
        };
        let filled = setup
            .board
            .iter()
            .enumerate()
            .fold(0, |bits, (at, piece)| bits | u64::from(piece.is_some()) << at);
        for square in Bitboard(filled) {
            if let Some(piece) = setup.board[square.index()] {
                position.put(piece, square);
            }
        }
        position.check_playable()?;
        for color in Color::ALL {
            position.castling_rooks |= position.usable_castling_rooks(color, setup.castling_rooks);
        }
        position.key ^= zobrist::castling(position.castling_rooks);
        position.find_checks_and_pins();
        if let Some(target) = setup.en_passant.filter(|&target| position.follows_double_step(target)) {
            position.offer_en_passant(target);
        }
        Ok(position)
    }

    pub fn to_setup(&self) -> Setup {
        Setup {
            board: self.mailbox,
            side_to_move: self.side_to_move,
            castling_rooks: self.castling_rooks,
            en_passant: self.en_passant,
            halfmove_clock: self.halfmove_clock,
            fullmove_number: self.fullmove_number,
        }
    }

    /// The same position with the colours exchanged.
    #[must_use]
    pub fn mirrored(&self) -> Self {
        let opposite = |at| {
            self.piece_at(Square::new(at).flipped()).map(|piece| Piece::new(!piece.color(), piece.role()))
        };
        let setup = Setup {
            board: std::array::from_fn(opposite),
            side_to_move: !self.side_to_move,
            castling_rooks: self.castling_rooks.relative(Color::Black),
            en_passant: self.en_passant.map(Square::flipped),
            ..self.to_setup()
        };
        Self::from_setup(&setup).expect("the mirror of a valid position is valid")
    }

    fn check_playable(&self) -> Result<(), FenError> {
        for color in Color::ALL {
            let kings = self.pieces(color, Role::King).len();
            if kings != 1 {
                return Err(FenError::KingCount { color, kings });
            }
        }
        if (self.by_role(Role::Pawn) & Bitboard::BACK_RANKS).any() {
            return Err(FenError::PawnOnBackRank);
        }
        let us = self.side_to_move;
        if self.is_attacked_by(us, self.king(!us), self.occupied()) {
            return Err(FenError::WaitingSideInCheck);
        }
        Ok(())
    }

    /// At most one on each side of a king that is on its back rank.
    fn usable_castling_rooks(&self, color: Color, claimed: Bitboard) -> Bitboard {
        let (king, home) = (self.king(color), Bitboard::relative_rank(color, 0));
        if !home.has(king) {
            return Bitboard::EMPTY;
        }
        let rooks = || (claimed & home & self.pieces(color, Role::Rook)).into_iter();
        let outermost = [rooks().find(|&rook| rook < king), rooks().filter(|&rook| rook > king).last()];
        outermost.into_iter().flatten().fold(Bitboard::EMPTY, |usable, rook| usable | rook.bit())
    }

    pub(super) fn follows_double_step(&self, target: Square) -> bool {
        let us = self.side_to_move;
        Bitboard::relative_rank(us, 5).has(target)
            && self.pieces(!us, Role::Pawn).has(target.forward(!us))
            && ((target.bit() | target.forward(us).bit()) & self.occupied()).is_empty()
    }
}
