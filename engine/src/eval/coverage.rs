//! The squares that each side attacks, gathered once for the terms that need them.

use std::ops::{Index, IndexMut};

use crate::board::{Bitboard, Color, Position, Role, Square, attacks};

/// A pinned piece attacks only along its pin.
#[inline(always)]
pub(super) fn attacks_of_officer(position: &Position, us: Color, role: Role, square: Square) -> Bitboard {
    let queens = position.by_role(Role::Queen);
    // A bishop or rook backs up a like-moving piece, and an enemy queen must give way to it.
    let transparent = match role {
        Role::Bishop => queens,
        Role::Rook => queens | position.pieces(us, Role::Rook),
        _ => Bitboard::EMPTY,
    };
    let attacked = attacks::of(role, square, position.occupied() ^ transparent);
    if position.pinned(us).has(square) {
        attacked & attacks::line(position.king(us), square)
    } else {
        attacked
    }
}

#[derive(Default)]
pub(super) struct SideCoverage {
    by_role: [Bitboard; 6],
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

    /// What is attacked by a pawn, by at most a minor piece, and by at most a rook.
    #[inline(always)]
    pub(super) fn up_to(&self) -> [Bitboard; 3] {
        let by_minor = self.by(Role::Pawn) | self.by(Role::Knight) | self.by(Role::Bishop);
        [self.by(Role::Pawn), by_minor, by_minor | self.by(Role::Rook)]
    }

    #[inline(always)]
    pub(super) fn add(&mut self, role: Role, attacked: Bitboard) {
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
