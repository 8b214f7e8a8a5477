//! The attacks of whole sets of pieces. There is no loop over pieces, so no branch is mispredicted.

use std::ops::BitOr;

use super::sets::Sets;
use crate::board::Bitboard;

/// A change of file and of rank.
pub(super) type Step = (i32, i32);

pub(super) const RISING: Step = (1, 1);
pub(super) const FALLING: Step = (-1, 1);
pub(super) const EAST: Step = (1, 0);
pub(super) const WEST: Step = (-1, 0);
pub(super) const UP: Step = (0, 1);
const DOWN: Step = (0, -1);

#[derive(Clone, Copy)]
pub(super) struct Attacks<S> {
    pub(super) any: S,
    pub(super) twice: S,
}

impl<S: Sets> Attacks<S> {
    #[inline(always)]
    pub(super) fn once(any: S) -> Self {
        Self { any, twice: S::all(0) }
    }
}

impl<S: Sets> BitOr for Attacks<S> {
    type Output = Self;

    /// The attacks of both, which are by different pieces.
    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self { any: self.any | other.any, twice: self.twice | other.twice | self.any & other.any }
    }
}

/// The squares that a step can end on without crossing the edge.
#[inline(always)]
fn landings<S: Sets>((files, _): Step) -> S {
    let rank = if files > 0 { u8::MAX << files } else { u8::MAX >> -files };
    S::all(u64::from(rank) * Bitboard::file(0).0)
}

#[inline(always)]
pub(super) fn stepped<S: Sets>(from: S, step: Step) -> S {
    from.shifted(8 * step.1 + step.0) & landings(step)
}

/// Up for White, and down for Black.
#[inline(always)]
pub(super) fn forward<S: Sets>(from: S) -> S {
    stepped(from, UP) & S::by_color(u64::MAX, 0) | stepped(from, DOWN) & S::by_color(0, u64::MAX)
}

#[inline(always)]
pub(super) fn of_pawns<S: Sets>(pawns: S) -> Attacks<S> {
    let ahead = forward(pawns);
    Attacks::once(stepped(ahead, WEST)) | Attacks::once(stepped(ahead, EAST))
}

#[inline(always)]
pub(super) fn of_king<S: Sets>(king: S) -> S {
    let beside = stepped(king, WEST) | stepped(king, EAST);
    beside | stepped(king | beside, UP) | stepped(king | beside, DOWN)
}

#[inline(always)]
pub(super) fn of_knights<S: Sets>(knights: S) -> Attacks<S> {
    leaps(knights, 1, 2) | leaps(knights, -1, 2) | leaps(knights, 2, 1) | leaps(knights, -2, 1)
}

#[inline(always)]
fn leaps<S: Sets>(from: S, files: i32, ranks: i32) -> Attacks<S> {
    let aside = stepped(from, (files, 0));
    Attacks::once(stepped(aside, (0, ranks))) | Attacks::once(stepped(aside, (0, -ranks)))
}

/// Both ways along a line.
#[inline(always)]
pub(super) fn of_sliders<S: Sets>(sliders: S, step: Step, empty: S) -> Attacks<S> {
    Attacks::once(slid(sliders, step, empty)) | Attacks::once(slid(sliders, (-step.0, -step.1), empty))
}

/// Up to and including the first square that is not `empty`. Each round doubles the distance (Kogge and Stone).
#[inline(always)]
fn slid<S: Sets>(from: S, step: Step, empty: S) -> S {
    let (mut reached, mut open, bits) = (from, empty & landings(step), 8 * step.1 + step.0);
    for times in [1, 2, 4] {
        reached = reached | open & reached.shifted(bits * times);
        open = open & open.shifted(bits * times);
    }
    stepped(reached, step)
}
