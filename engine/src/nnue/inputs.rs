//! Which weights a position selects. The trainer uses the same code.

use temper_params::network::{INPUTS, KING_SQUARES, Shape};

use crate::board::{Color, Piece, Square};

const SQUARES: usize = 64;
const FULL_SET: usize = 32;
const KING_FILES: usize = 4;
const MIRROR_FILES: usize = 7;

/// How one side sees the board: from its own end, with its king on the queenside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct View {
    color: u8,
    bucket: u8,
    /// XORed into every square.
    flip: u8,
}

impl View {
    pub(super) const COUNT: usize = 2 * 2 * KING_SQUARES;

    #[inline(always)]
    pub fn new(shape: &Shape, color: Color, king: Square) -> Self {
        let mirror = if king.file() >= KING_FILES { MIRROR_FILES } else { 0 };
        let flip = Square::new(mirror).relative(color).index();
        let seen = Square::new(king.index() ^ flip);
        let bucket = shape.bucket_of_king[(seen.rank() * KING_FILES + seen.file()) % KING_SQUARES];
        Self { color: color.index() as u8, bucket, flip: flip as u8 }
    }

    #[inline(always)]
    pub fn input(self, piece: Piece, square: Square) -> usize {
        usize::from(self.bucket) * INPUTS
            + (piece.index() ^ usize::from(self.color)) * SQUARES
            + (square.index() ^ usize::from(self.flip))
    }

    /// Below `COUNT`, and different for different views.
    #[inline(always)]
    pub(super) fn index(self) -> usize {
        usize::from(self.bucket) * 4 + usize::from(self.color) * 2 + usize::from(self.flip & 1)
    }
}

/// `pieces` counts kings and pawns too.
#[inline(always)]
pub fn output_bucket(shape: &Shape, pieces: usize) -> usize {
    (pieces.clamp(1, FULL_SET) - 1) * shape.output_buckets / FULL_SET
}
