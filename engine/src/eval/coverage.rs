//! The squares that each side attacks, gathered once for the terms that need them.

use std::ops::{Index, IndexMut};

use arrayvec::ArrayVec;

use crate::board::{Bitboard, Color, Position, Role, attacks};

/// More than a game can bring about.
const MAX_OFFICERS: usize = 16;

#[derive(Default)]
pub(super) struct SideCoverage {
    by_role: [Bitboard; 6],
    /// Knights first and queens last, each kind by square.
    pub(super) by_officer: ArrayVec<Bitboard, MAX_OFFICERS>,
    pub(super) any: Bitboard,
    pub(super) twice: Bitboard,
    pub(super) king_zone: Bitboard,
    /// Where a move counts as mobility: not on its own king or stuck pawns, nor under an enemy pawn.
    pub(super) mobility_area: Bitboard,
}

impl SideCoverage {
    #[inline(always)]
    pub(super) fn by(&self, role: Role) -> Bitboard {
        self.by_role[role.index()]
    }

    #[inline(always)]
    pub(super) fn add_officer(&mut self, role: Role, attacked: Bitboard) {
        self.add(role, attacked);
        let _ = self.by_officer.try_push(attacked);
    }

    #[inline(always)]
    fn add(&mut self, role: Role, attacked: Bitboard) {
        self.twice |= self.any & attacked;
        self.any |= attacked;
        self.by_role[role.index()] |= attacked;
    }

    #[inline(always)]
    fn of_pawns_and_king(position: &Position, us: Color) -> Self {
        let (pawns, king) = (position.pieces(us, Role::Pawn), position.king(us));
        let stuck = pawns & (position.occupied().forward(!us) | Bitboard::relative_rank(us, 1));
        let mut side = Self {
            king_zone: attacks::king_zone(king),
            mobility_area: !(stuck | king.bit() | position.pieces(!us, Role::Pawn).pawn_attacks(!us)),
            ..Self::default()
        };
        side.add(Role::Pawn, pawns.forward(us).west());
        side.add(Role::Pawn, pawns.forward(us).east());
        side.add(Role::King, attacks::king(king));
        side
    }
}

pub(super) struct Coverage([SideCoverage; 2]);

impl Coverage {
    #[inline(always)]
    pub(super) fn of_pawns_and_kings(position: &Position) -> Self {
        Self([
            SideCoverage::of_pawns_and_king(position, Color::White),
            SideCoverage::of_pawns_and_king(position, Color::Black),
        ])
    }
}

impl Index<Color> for Coverage {
    type Output = SideCoverage;

    #[inline(always)]
    fn index(&self, color: Color) -> &SideCoverage {
        &self.0[color.index()]
    }
}

impl IndexMut<Color> for Coverage {
    #[inline(always)]
    fn index_mut(&mut self, color: Color) -> &mut SideCoverage {
        &mut self.0[color.index()]
    }
}
