//! Squares and positions for shakmaty, whose types the sliders' attacks, the tablebase reader and Polyglot's keys need.

use std::num::NonZeroU32;

use shakmaty::{Board, ByColor, ByRole, CastlingMode, Chess, FromSetup, PositionError};

use super::{Bitboard, Color, Position, Role, Square};

impl Square {
    #[inline(always)]
    pub(super) fn to_shakmaty(self) -> shakmaty::Square {
        shakmaty::Square::new(self.index() as u32)
    }
}

impl Position {
    /// `None` for the few unreachable positions that shakmaty refuses.
    pub fn to_shakmaty(&self) -> Option<Chess> {
        let squares = |set: Bitboard| shakmaty::Bitboard(set.0);
        let by_role = ByRole::new_with(|role| squares(self.by_role(Role::ALL[role as usize - 1])));
        let by_color = ByColor {
            white: squares(self.by_color(Color::White)),
            black: squares(self.by_color(Color::Black)),
        };
        let setup = shakmaty::Setup {
            board: Board::try_from_bitboards(by_role, by_color).ok()?,
            turn: shakmaty::Color::from_white(self.side_to_move == Color::White),
            castling_rights: squares(self.castling_rooks),
            ep_square: self.en_passant.map(Square::to_shakmaty),
            halfmoves: self.halfmove_clock.into(),
            fullmoves: NonZeroU32::new(self.fullmove_number.into())?,
            ..shakmaty::Setup::empty()
        };
        Chess::from_setup(setup, CastlingMode::Chess960)
            .or_else(PositionError::ignore_impossible_check)
            .or_else(PositionError::ignore_too_much_material)
            .ok()
    }
}
