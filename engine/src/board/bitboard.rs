//! Sets of squares.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not};

use super::{Color, Square};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, bytemuck::Zeroable)]
pub struct Bitboard(pub u64);

impl Bitboard {
    pub const EMPTY: Self = Self(0);
    pub const ALL: Self = Self(!0);
    pub const DARK: Self = Self(0xaa55_aa55_aa55_aa55);
    pub const QUEEN_SIDE: Self = Self(0x0f0f_0f0f_0f0f_0f0f);
    pub const BACK_RANKS: Self = Self(Self::rank(0).0 | Self::rank(7).0);
    /// As White sees them.
    pub const LAST_THREE_RANKS: Self = Self(!0 << 40);

    pub const fn file(file: usize) -> Self {
        Self(0x0101_0101_0101_0101 << file)
    }

    pub const fn rank(rank: usize) -> Self {
        Self(0xff << (8 * rank))
    }

    pub const fn relative_rank(color: Color, rank: usize) -> Self {
        Self::rank(rank ^ (7 * color.index()))
    }

    /// A set written for White, as it applies to `color`.
    pub const fn relative(self, color: Color) -> Self {
        match color {
            Color::White => self,
            Color::Black => Self(self.0.swap_bytes()),
        }
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn any(self) -> bool {
        self.0 != 0
    }

    pub const fn several(self) -> bool {
        self.0 & self.0.wrapping_sub(1) != 0
    }

    #[inline(always)]
    pub const fn len(self) -> i32 {
        self.0.count_ones() as i32
    }

    pub const fn has(self, square: Square) -> bool {
        self.0 >> square.index() & 1 != 0
    }

    /// The lowest square of a set that isn't empty.
    #[inline(always)]
    pub const fn first(self) -> Square {
        Square::new(self.0.trailing_zeros() as usize)
    }

    /// The square nearest to `color`'s back rank, of a set that isn't empty.
    #[inline(always)]
    pub const fn rearmost(self, color: Color) -> Square {
        self.relative(color).first().relative(color)
    }

    pub const fn forward(self, color: Color) -> Self {
        match color {
            Color::White => Self(self.0 << 8),
            Color::Black => Self(self.0 >> 8),
        }
    }

    pub const fn west(self) -> Self {
        Self((self.0 & !Self::file(0).0) >> 1)
    }

    pub const fn east(self) -> Self {
        Self((self.0 & !Self::file(7).0) << 1)
    }

    pub const fn beside(self) -> Self {
        Self(self.west().0 | self.east().0)
    }

    pub const fn pawn_attacks(self, color: Color) -> Self {
        self.forward(color).beside()
    }

    pub const fn knight_attacks(self) -> Self {
        let (one_file, two_files) = (self.beside().0, self.west().west().0 | self.east().east().0);
        Self(one_file << 16 | one_file >> 16 | two_files << 8 | two_files >> 8)
    }

    /// All squares in front of these on their files.
    #[inline(always)]
    pub const fn ahead(self, color: Color) -> Self {
        let mut span = self.relative(color).0 << 8;
        span |= span << 8;
        span |= span << 16;
        Self(span | span << 32).relative(color)
    }

    /// The files of these squares, a bit each. The first rank does not count, as no pawn stands there.
    #[inline(always)]
    pub const fn pawn_files(self) -> u8 {
        self.ahead(Color::Black).0 as u8
    }

    /// All squares of the same colour as `square`.
    pub const fn shade_of(square: Square) -> Self {
        if Self::DARK.has(square) { Self::DARK } else { Self(!Self::DARK.0) }
    }
}

impl IntoIterator for Bitboard {
    type Item = Square;
    type IntoIter = Squares;

    fn into_iter(self) -> Squares {
        Squares(self)
    }
}

pub struct Squares(Bitboard);

impl Iterator for Squares {
    type Item = Square;

    #[inline(always)]
    fn next(&mut self) -> Option<Square> {
        if self.0.is_empty() {
            return None;
        }
        let square = self.0.first();
        self.0.0 &= self.0.0 - 1;
        Some(square)
    }
}

impl Not for Bitboard {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

macro_rules! set_operator {
    ($trait:ident, $method:ident, $assign_trait:ident, $assign_method:ident) => {
        impl $trait for Bitboard {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl $assign_trait for Bitboard {
            #[inline(always)]
            fn $assign_method(&mut self, other: Self) {
                self.0.$assign_method(other.0);
            }
        }
    };
}

set_operator!(BitAnd, bitand, BitAndAssign, bitand_assign);
set_operator!(BitOr, bitor, BitOrAssign, bitor_assign);
set_operator!(BitXor, bitxor, BitXorAssign, bitxor_assign);
