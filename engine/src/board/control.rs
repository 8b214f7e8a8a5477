//! The squares that one side attacks, as far as the search needs them.

use super::{Bitboard, Color, Move, Position, Role, attacks};

#[derive(Clone, Copy)]
pub(crate) struct Control {
    /// For each role, where a cheaper piece attacks.
    pub(crate) over: [Bitboard; 6],
    /// Sliders see through the enemy king, so this is also where it may not step.
    pub(crate) any: Bitboard,
}

impl Control {
    /// Stands in where working it out would not pay. It calls no move safe.
    pub(crate) const UNKNOWN: Self = Self { over: [Bitboard::ALL; 6], any: Bitboard::ALL };

    #[inline(always)]
    pub(crate) fn of(position: &Position, color: Color) -> Self {
        let occupied = position.occupied() ^ position.pieces(!color, Role::King);
        let by = |role| {
            let pieces = position.pieces(color, role).into_iter();
            pieces.fold(Bitboard::EMPTY, |squares, from| squares | attacks::of(role, from, occupied))
        };
        let by_pawns = position.pieces(color, Role::Pawn).pawn_attacks(color);
        let by_minors = by_pawns | by(Role::Knight) | by(Role::Bishop);
        let by_rooks = by_minors | by(Role::Rook);
        Self {
            over: [Bitboard::EMPTY, by_pawns, by_pawns, by_minors, by_rooks, Bitboard::EMPTY],
            any: by_rooks | by(Role::Queen) | attacks::king(position.king(color)),
        }
    }

    /// Whether the other side's move can't be answered by a capture, not even by a slider that it uncovers.
    #[inline(always)]
    pub(crate) fn spares(&self, mv: Move) -> bool {
        (self.any & (mv.from().bit() | mv.to().bit())).is_empty() && mv.is_normal()
    }
}
