//! Which weights a position selects. The trainer uses the same code.

use temper_params::network::{Architecture, KING_SQUARES, Shape};

use crate::board::{Color, Piece, Square};

const SQUARES: usize = 64;
const FULL_SET: usize = 32;
const KING_FILES: usize = 4;
const MIRROR_FILES: usize = 7;

/// How one side sees the board: from its own end and, if the network mirrors, with its king on the queenside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct View {
    color: u8,
    bucket: u8,
    /// XORed into every square.
    flip: u8,
    piece_kinds: u8,
}

impl View {
    pub(super) const COUNT: usize = 2 * 2 * KING_SQUARES;

    #[inline(always)]
    pub fn new(shape: &Shape, color: Color, king: Square) -> Self {
        let mirrors = king.file() >= KING_FILES && shape.architecture != Architecture::Simple;
        let flip = Square::new(if mirrors { MIRROR_FILES } else { 0 }).relative(color).index();
        let seen = Square::new(king.index() ^ flip);
        let bucket = shape.bucket_of_king[(seen.rank() * KING_FILES + seen.file()) % KING_SQUARES];
        Self { color: color.index() as u8, bucket, flip: flip as u8, piece_kinds: shape.piece_kinds() as u8 }
    }

    #[inline(always)]
    pub fn input(self, piece: Piece, square: Square) -> usize {
        let kinds = usize::from(self.piece_kinds);
        (usize::from(self.bucket) * kinds + self.kind(piece).min(kinds - 1)) * SQUARES + self.square(square)
    }

    /// Twice the role, plus 1 for an enemy.
    #[inline(always)]
    pub(super) fn kind(self, piece: Piece) -> usize {
        piece.index() ^ usize::from(self.color)
    }

    #[inline(always)]
    pub(super) fn square(self, square: Square) -> usize {
        (square.index() ^ usize::from(self.flip)) % SQUARES
    }

    #[inline(always)]
    pub(super) fn is_mirrored(self) -> bool {
        self.flip & 1 == 1
    }

    /// Below `COUNT`, and different for different views.
    #[inline(always)]
    pub(super) fn index(self) -> usize {
        usize::from(self.bucket) * 4 + usize::from(self.color) * 2 + usize::from(self.is_mirrored())
    }
}

/// `pieces` counts kings and pawns too.
#[inline(always)]
pub fn output_bucket(shape: &Shape, pieces: usize) -> usize {
    let pieces = pieces.clamp(2, FULL_SET);
    match shape.architecture {
        Architecture::Simple => (pieces - 2) / FULL_SET.div_ceil(shape.output_buckets),
        _ => (pieces - 1) * shape.output_buckets / FULL_SET,
    }
}
