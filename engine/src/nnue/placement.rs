//! Where the pieces stand, which is all that a network sees of a position.

use crate::board::{Bitboard, Color, Piece, Position, Role, Square};

#[derive(Clone, Copy)]
pub struct Placement {
    pub(super) by_role: [Bitboard; 6],
    by_color: [Bitboard; 2],
    mailbox: [Option<Piece>; 64],
}

impl Placement {
    pub(super) const EMPTY: Self =
        Self { by_role: [Bitboard::EMPTY; 6], by_color: [Bitboard::EMPTY; 2], mailbox: [None; 64] };

    #[inline(always)]
    pub(super) fn of(position: &Position) -> Self {
        Self {
            by_role: Role::ALL.map(|role| position.by_role(role)),
            by_color: Color::ALL.map(|color| position.by_color(color)),
            mailbox: *position.mailbox(),
        }
    }

    #[inline(always)]
    pub fn of_pieces(pieces: impl Iterator<Item = (Piece, Square)>) -> Self {
        let mut placement = Self::EMPTY;
        for (piece, square) in pieces {
            placement.by_role[piece.role().index()] |= square.bit();
            placement.by_color[piece.color().index()] |= square.bit();
            placement.mailbox[square.index()] = Some(piece);
        }
        placement
    }

    #[inline(always)]
    pub(super) fn occupied(&self) -> Bitboard {
        self.by_color[0] | self.by_color[1]
    }

    /// The square must be occupied.
    #[inline(always)]
    pub(super) fn piece_on(&self, square: Square) -> Piece {
        self.mailbox[square.index()].unwrap_or(Piece::WhitePawn)
    }

    #[inline(always)]
    pub(super) fn differences(&self, other: &Self) -> Bitboard {
        let roles = self.by_role.iter().zip(&other.by_role);
        let boards = roles.chain(self.by_color.iter().zip(&other.by_color));
        boards.fold(Bitboard::EMPTY, |changed, (&ours, &theirs)| changed | (ours ^ theirs))
    }
}
