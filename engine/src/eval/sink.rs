//! What the eval states its terms to.

use std::marker::PhantomData;

use crate::board::{Bitboard, Color, Square};
use crate::params::{Danger, SLOT_COUNT, Scale, TERMS, Term};

pub(super) trait Sink {
    /// Counts a term for `side`.
    fn add(&mut self, side: Color, term: impl Into<Slot<Term>>, count: impl Into<i32>);

    /// Counts towards the danger to the king of colour `king`.
    fn danger(&mut self, king: Color, term: impl Into<Slot<Danger>>, count: impl Into<i32>);

    /// Counts towards the factor on the endgame score, for when `leader` is ahead in it.
    fn scale(&mut self, leader: Color, term: impl Into<Slot<Scale>>, count: impl Into<i32>);

    /// False only if counting the term would change nothing.
    fn uses(&self, _term: Term) -> bool {
        true
    }

    /// Play needs only the real leader's scale. A fit needs both, as other weights may change who leads.
    fn wants_scale_of(&self, leader: Color) -> bool;

    /// States terms that depend on `key` alone, which a sink may remember with the squares they return.
    fn cached(&mut self, key: u64, terms: impl FnOnce(&mut Self) -> Bitboard) -> Bitboard;
}

/// The place of one weight among all, typed by its role.
pub(super) struct Slot<T> {
    /// Where its term starts.
    pub(super) first: usize,
    pub(super) at: usize,
    role: PhantomData<T>,
}

/// How many weights the term that starts at each slot has.
static LENGTHS: [usize; SLOT_COUNT] = {
    let (mut lengths, mut term) = ([1; SLOT_COUNT], 0);
    while term < TERMS.len() {
        if let Some(len) = TERMS[term].len {
            lengths[TERMS[term].first_slot] = len;
        }
        term += 1;
    }
    lengths
};

macro_rules! slots_of {
    ($($role:ty),*) => {$(
        impl $role {
            /// One element of a table.
            #[inline(always)]
            pub(super) fn at(self, index: usize) -> Slot<Self> {
                debug_assert!(index < LENGTHS[self as usize], "index {index} is past the end of its table");
                Slot { first: self as usize, at: self as usize + index, role: PhantomData }
            }
        }

        impl From<$role> for Slot<$role> {
            #[inline(always)]
            fn from(term: $role) -> Self {
                term.at(0)
            }
        }
    )*};
}

slots_of!(Term, Danger, Scale);

impl Term {
    /// A square of a table that is written as White sees the board, a8 first.
    #[inline(always)]
    pub(super) fn on(self, side: Color, square: Square) -> Slot<Self> {
        self.at(square.relative(!side).index())
    }

    /// An element of a table for ranks 2 to 7.
    #[inline(always)]
    pub(super) fn on_pawn_rank(self, side: Color, square: Square) -> Slot<Self> {
        self.at(square.relative(side).rank() - 1)
    }
}
