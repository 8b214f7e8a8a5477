//! A move in sixteen bits.

use std::fmt;
use std::num::NonZeroU16;

use super::{Role, Square};

/// Castling is the king taking its own rook, which also serves Chess960.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Move(NonZeroU16);

const CASTLING: u16 = 1;
const EN_PASSANT: u16 = 2;
/// Followed by bishop, rook and queen.
const KNIGHT_PROMOTION: u16 = 4;
const QUEEN_PROMOTION: u16 = 7;

impl Move {
    #[inline(always)]
    fn with_kind(from: Square, to: Square, kind: u16) -> Self {
        debug_assert_ne!(from, to);
        // The top bit is always set, so that the compiler sees that the value isn't zero.
        const MARK: NonZeroU16 = NonZeroU16::new(1 << 15).unwrap();
        Self(MARK | (from.index() as u16 | (to.index() as u16) << 6 | kind << 12))
    }

    #[inline(always)]
    pub(crate) fn normal(from: Square, to: Square) -> Self {
        Self::with_kind(from, to, 0)
    }

    pub(crate) fn castling(king: Square, rook: Square) -> Self {
        Self::with_kind(king, rook, CASTLING)
    }

    pub(crate) fn en_passant(from: Square, to: Square) -> Self {
        Self::with_kind(from, to, EN_PASSANT)
    }

    pub(crate) fn promoting(from: Square, to: Square, role: Role) -> Self {
        Self::with_kind(from, to, KNIGHT_PROMOTION + (role.index() - Role::Knight.index()) as u16)
    }

    /// The result may be illegal in any given position: see `Position::is_legal`.
    pub fn from_bits(bits: u16) -> Option<Self> {
        NonZeroU16::new(bits).map(Self)
    }

    pub const fn bits(self) -> u16 {
        self.0.get()
    }

    pub const fn from(self) -> Square {
        Square::new(self.bits() as usize)
    }

    /// For castling, the rook's square.
    pub const fn to(self) -> Square {
        Square::new(self.bits() as usize >> 6)
    }

    const fn kind(self) -> u16 {
        self.bits() >> 12 & 7
    }

    pub const fn is_normal(self) -> bool {
        self.kind() == 0
    }

    pub const fn is_castling(self) -> bool {
        self.kind() == CASTLING
    }

    pub const fn is_en_passant(self) -> bool {
        self.kind() == EN_PASSANT
    }

    /// Wins material although its target may be empty: en passant, or a promotion to a queen.
    #[inline(always)]
    pub(super) const fn is_noisy_by_kind(self) -> bool {
        (1 << EN_PASSANT | 1 << QUEEN_PROMOTION) >> self.kind() & 1 != 0
    }

    #[inline]
    pub fn promotion(self) -> Option<Role> {
        let beyond_knight = self.kind().checked_sub(KNIGHT_PROMOTION)?;
        Some(Role::ALL[Role::Knight.index() + usize::from(beyond_knight)])
    }

    /// Where king and rook land in castling.
    pub(crate) fn castling_targets(self) -> (Square, Square) {
        let (king_file, rook_file) = if self.to() > self.from() { (6, 5) } else { (2, 3) };
        (Square::at(king_file, self.from().rank()), Square::at(rook_file, self.from().rank()))
    }
}

impl fmt::Debug for Move {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text(true))
    }
}
