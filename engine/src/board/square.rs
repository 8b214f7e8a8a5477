//! Squares, counted from a1 along the ranks to h8.

use std::fmt;

use super::{Bitboard, Color};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Square(u8);

impl Square {
    /// Keeps the low six bits.
    pub const fn new(index: usize) -> Self {
        Self(index as u8 & 63)
    }

    pub const fn at(file: usize, rank: usize) -> Self {
        Self::new(rank * 8 + file)
    }

    pub fn parse(text: &str) -> Option<Self> {
        match *text.as_bytes() {
            [file @ b'a'..=b'h', rank @ b'1'..=b'8'] => {
                Some(Self::at((file - b'a').into(), (rank - b'1').into()))
            }
            _ => None,
        }
    }

    /// The mask lets the compiler drop bounds checks on tables of 64.
    pub const fn index(self) -> usize {
        self.0 as usize & 63
    }

    pub const fn file(self) -> usize {
        self.index() % 8
    }

    pub const fn rank(self) -> usize {
        self.index() / 8
    }

    pub const fn flipped(self) -> Self {
        Self(self.0 ^ 56)
    }

    /// The square as `color` sees it, with its own back rank first.
    pub const fn relative(self, color: Color) -> Self {
        Self(self.0 ^ (56 * color as u8))
    }

    pub const fn forward(self, color: Color) -> Self {
        Self::new(self.index().wrapping_add_signed(8 * color.sign() as isize))
    }

    pub const fn bit(self) -> Bitboard {
        Bitboard(1 << self.index())
    }

    /// In king's steps.
    #[inline]
    pub const fn distance(self, other: Self) -> usize {
        let (files, ranks) = (self.file().abs_diff(other.file()), self.rank().abs_diff(other.rank()));
        if files > ranks { files } else { ranks }
    }

    /// 0 on the a and h files, 3 on the d and e files.
    #[inline]
    pub fn files_from_edge(self) -> usize {
        self.file().min(7 - self.file())
    }
}

impl fmt::Display for Square {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", char::from(b'a' + self.file() as u8), self.rank() + 1)
    }
}

impl fmt::Debug for Square {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
