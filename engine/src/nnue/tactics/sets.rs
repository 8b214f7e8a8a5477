//! Four sets of squares in one vector: White's first, Black's first, White's second and Black's second.
//! So each step serves both sides and two kinds of piece.

use std::ops::{Add, BitAnd, BitOr, Not};

pub(super) trait Sets:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self> + Add<Output = Self>
{
    fn new(lanes: [u64; 4]) -> Self;

    fn lanes(self) -> [u64; 4];

    /// Toward h8, or toward a1 if `bits` is negative.
    fn shifted(self, bits: i32) -> Self;

    /// All squares where a set is empty, and else none.
    fn where_empty(self) -> Self;

    /// Each side gets the sets of the other.
    fn opposite(self) -> Self;

    /// The first sets of `self` and of `other`.
    fn firsts_with(self, other: Self) -> Self;

    /// The second sets of `self` and of `other`.
    fn seconds_with(self, other: Self) -> Self;

    /// The first and the second sets change places.
    fn swapped(self) -> Self;

    #[inline(always)]
    fn all(set: u64) -> Self {
        Self::new([set; 4])
    }

    /// The same for both sides.
    #[inline(always)]
    fn pair(first: u64, second: u64) -> Self {
        Self::new([first, first, second, second])
    }

    /// The same as the first and as the second set.
    #[inline(always)]
    fn by_color(white: u64, black: u64) -> Self {
        Self::new([white, black, white, black])
    }

    #[inline(always)]
    fn firsts(self) -> Self {
        self.firsts_with(self)
    }

    #[inline(always)]
    fn seconds(self) -> Self {
        self.seconds_with(self)
    }

    /// Both of a side's sets together, twice.
    #[inline(always)]
    fn merged(self) -> Self {
        self | self.swapped()
    }

    #[inline(always)]
    fn without_lowest(self) -> Self {
        self & (self + Self::all(u64::MAX))
    }

    /// Numbers in place of sets: these for the first and the second, or 0 for one that is empty.
    #[inline(always)]
    fn worth(self, first: usize, second: usize) -> Self {
        !self.where_empty() & Self::pair(first as u64, second as u64)
    }
}

/// For any processor.
#[derive(Clone, Copy)]
pub(super) struct Plain([u64; 4]);

impl Plain {
    #[inline(always)]
    fn zip(self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        let pair = |lane: usize| operation(self.0[lane], other.0[lane]);
        Self([pair(0), pair(1), pair(2), pair(3)])
    }
}

impl Sets for Plain {
    #[inline(always)]
    fn new(lanes: [u64; 4]) -> Self {
        Self(lanes)
    }

    #[inline(always)]
    fn lanes(self) -> [u64; 4] {
        self.0
    }

    #[inline(always)]
    fn shifted(self, bits: i32) -> Self {
        self.zip(self, |set, _| if bits > 0 { set << bits } else { set >> -bits })
    }

    #[inline(always)]
    fn where_empty(self) -> Self {
        self.zip(self, |set, _| if set == 0 { u64::MAX } else { 0 })
    }

    #[inline(always)]
    fn opposite(self) -> Self {
        Self([self.0[1], self.0[0], self.0[3], self.0[2]])
    }

    #[inline(always)]
    fn firsts_with(self, other: Self) -> Self {
        Self([self.0[0], self.0[1], other.0[0], other.0[1]])
    }

    #[inline(always)]
    fn seconds_with(self, other: Self) -> Self {
        Self([self.0[2], self.0[3], other.0[2], other.0[3]])
    }

    #[inline(always)]
    fn swapped(self) -> Self {
        Self([self.0[2], self.0[3], self.0[0], self.0[1]])
    }
}

macro_rules! lane_by_lane {
    ($($trait:ident, $method:ident, $operation:path;)*) => {$(
        impl $trait for Plain {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, $operation)
            }
        }
    )*};
}

lane_by_lane!(BitAnd, bitand, u64::bitand; BitOr, bitor, u64::bitor; Add, add, u64::wrapping_add;);

impl Not for Plain {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self.zip(self, |set, _| !set)
    }
}
