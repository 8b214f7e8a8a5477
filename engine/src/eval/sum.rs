//! The sink that plays: it adds up weights.

use bytemuck::Zeroable;

use super::sink::{Sink, Slot};
use super::{DANGER_DIVISOR, PHASE_MAX, SCALE_MAX, SCALE_ONE, Tapered, pawn_and_king_key};
use crate::board::{Bitboard, Color, Position};
use crate::memory;
use crate::params::{Danger, IdleTerms, NONE_IDLE, PADDED_SLOTS, Scale, Term, Weights};

const CACHE_ENTRIES: usize = 1 << 14;

/// Sums of terms that depend only on pawns and kings. They hold for one set of weights.
#[derive(Zeroable)]
pub(crate) struct PawnCache([CacheEntry; CACHE_ENTRIES]);

/// An empty entry is right for key 0, which means no pawns.
#[derive(Clone, Copy, Default, Zeroable)]
#[repr(align(32))]
struct CacheEntry {
    key: u64,
    score: Tapered,
    danger: [i32; 2],
    squares: Bitboard,
}

impl PawnCache {
    #[inline(always)]
    pub(crate) fn prefetch(&self, position: &Position) {
        for key in [pawn_and_king_key(position), position.pawn_key()] {
            memory::prefetch(&self.0[key as usize % CACHE_ENTRIES]);
        }
    }

    pub(crate) fn clear(&mut self) {
        self.0.fill(CacheEntry::default());
    }
}

pub(super) struct Sum<'a> {
    weights: &'a Weights,
    idle: &'static IdleTerms,
    cache: Option<&'a mut PawnCache>,
    /// White's minus Black's.
    pub(super) score: Tapered,
    danger: [i32; 2],
    scale: i32,
}

impl<'a> Sum<'a> {
    #[inline(always)]
    pub(super) fn new(weights: &'a Weights, cache: Option<&'a mut PawnCache>) -> Self {
        Self { weights, idle: &NONE_IDLE, cache, score: Tapered::ZERO, danger: [0; 2], scale: SCALE_ONE }
    }

    /// If these are constants, the compiler drops the code that counts them.
    #[inline(always)]
    pub(super) fn without(self, idle: &'static IdleTerms) -> Self {
        Self { idle, ..self }
    }

    #[inline(always)]
    fn weight<T>(&self, slot: Slot<T>) -> Tapered {
        if self.idle[slot.first] { Tapered::ZERO } else { self.weights[slot.at % PADDED_SLOTS] }
    }

    /// What the kings' dangers add to White's middlegame score.
    #[inline(always)]
    pub(super) fn danger_balance(&self) -> i64 {
        let [white, black] = self.danger.map(|danger| i64::from(danger.max(0)).pow(2));
        (black - white) / i64::from(DANGER_DIVISOR)
    }

    #[inline(always)]
    pub(super) fn endgame_factor(&self) -> i32 {
        self.scale.clamp(0, SCALE_MAX)
    }

    /// For White.
    #[inline(always)]
    pub(super) fn total(&self, phase: i32) -> i32 {
        let mg = (i64::from(self.score.mg()) + self.danger_balance()) * i64::from(SCALE_ONE * phase);
        let eg = i64::from(self.score.eg()) * i64::from(self.endgame_factor() * (PHASE_MAX - phase));
        ((mg + eg) / i64::from(SCALE_ONE * PHASE_MAX)) as i32
    }
}

impl Sink for Sum<'_> {
    #[inline(always)]
    fn add(&mut self, side: Color, term: impl Into<Slot<Term>>, count: impl Into<i32>) {
        self.score += self.weight(term.into()) * (side.sign() * count.into());
    }

    #[inline(always)]
    fn danger(&mut self, king: Color, term: impl Into<Slot<Danger>>, count: impl Into<i32>) {
        self.danger[king.index()] += self.weight(term.into()).mg() * count.into();
    }

    #[inline(always)]
    fn scale(&mut self, _leader: Color, term: impl Into<Slot<Scale>>, count: impl Into<i32>) {
        self.scale += self.weight(term.into()).mg() * count.into();
    }

    #[inline(always)]
    fn uses(&self, term: Term) -> bool {
        !self.idle[term as usize]
    }

    #[inline(always)]
    fn wants_scale_of(&self, leader: Color) -> bool {
        (self.score.eg() > 0) == (leader == Color::White)
    }

    #[inline(always)]
    fn cached(&mut self, key: u64, terms: impl FnOnce(&mut Self) -> Bitboard) -> Bitboard {
        let index = key as usize % CACHE_ENTRIES;
        if let Some(entry) = self.cache.as_ref().map(|cache| &cache.0[index]).filter(|entry| entry.key == key)
        {
            self.score += entry.score;
            self.danger = [self.danger[0] + entry.danger[0], self.danger[1] + entry.danger[1]];
            return entry.squares;
        }
        let (score, danger) = (self.score, self.danger);
        let squares = terms(self);
        if let Some(cache) = &mut self.cache {
            let danger = [self.danger[0] - danger[0], self.danger[1] - danger[1]];
            cache.0[index] = CacheEntry { key, score: self.score - score, danger, squares };
        }
        squares
    }
}
