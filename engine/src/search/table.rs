//! The transposition table, which all threads share without locks.
//!
//! A race can pair one position's check bits with another's data. That is as rare and as harmless as
//! a key collision, since a stored move is checked before it is played.

use std::collections::TryReserveError;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::score::is_decided;
use crate::board::Move;
use crate::memory;

const WAYS: usize = 3;
const CHECK_BITS: usize = 64 / WAYS;
const CHECK_MASK: u64 = (1 << CHECK_BITS) - 1;
const AGES: u8 = 32;
/// A stored depth is raised by this, so that zero means an empty entry.
const DEPTH_OFFSET: i32 = 2;
/// When choosing what to replace, each search of age counts as this many plies less.
const PLIES_PER_AGE: i32 = 4;
/// A result for the same position replaces one that is up to this many plies deeper.
const REPLACE_MARGIN: i32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bound {
    /// Only the eval is known.
    None,
    Upper,
    Lower,
    Exact,
}

impl Bound {
    pub(super) fn of(score: i32, beta: i32, raised_alpha: bool) -> Self {
        match (score >= beta, raised_alpha) {
            (true, _) => Self::Lower,
            (false, true) => Self::Exact,
            (false, false) => Self::Upper,
        }
    }

    /// Whether a `score` with this bound shows on which side of `threshold` the true score lies.
    #[inline(always)]
    pub(super) fn settles(self, score: i32, threshold: i32) -> bool {
        self as u8 & if score >= threshold { Self::Lower as u8 } else { Self::Upper as u8 } != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub(super) mv: Option<Move>,
    pub(super) score: i32,
    /// Before correction.
    pub(super) eval: i32,
    pub(super) depth: i32,
    pub(super) bound: Bound,
    pub(super) was_pv: bool,
}

impl Entry {
    #[inline(always)]
    pub(super) fn eval_only(eval: i32, was_pv: bool) -> Self {
        Self { mv: None, score: 0, eval, depth: -1, bound: Bound::None, was_pv }
    }

    #[inline(always)]
    fn pack(self, age: u8) -> u64 {
        let flags = self.bound as u8 | u8::from(self.was_pv) << 2 | age << 3;
        u64::from(self.mv.map_or(0, Move::bits))
            | u64::from(self.score as u16) << 16
            | u64::from(self.eval as u16) << 32
            | u64::from((self.depth + DEPTH_OFFSET).min(255) as u8) << 48
            | u64::from(flags) << 56
    }

    #[inline(always)]
    fn unpack(bits: u64) -> Self {
        Self {
            mv: Move::from_bits(bits as u16),
            score: i32::from((bits >> 16) as i16),
            eval: i32::from((bits >> 32) as i16),
            depth: i32::from((bits >> 48) as u8) - DEPTH_OFFSET,
            bound: [Bound::None, Bound::Upper, Bound::Lower, Bound::Exact][(bits >> 56) as usize & 3],
            was_pv: bits >> 58 & 1 != 0,
        }
    }

    /// Decided scores count plies from the root in the search, and from the position in the table.
    #[inline(always)]
    fn shifted(self, plies: i32) -> Self {
        if is_decided(self.score) {
            Self { score: self.score + self.score.signum() * plies, ..self }
        } else {
            self
        }
    }
}

#[derive(Default)]
#[repr(align(32))]
struct Cluster {
    entries: [AtomicU64; WAYS],
    checks: AtomicU64,
}

#[inline(always)]
fn way_of(checks: u64, key: u64) -> Option<usize> {
    // One branch on the result mispredicts less than one for each way.
    let matches = |way| u32::from((checks >> (way * CHECK_BITS) ^ key) & CHECK_MASK == 0) << way;
    let ways: u32 = (0..WAYS).map(matches).sum();
    (ways != 0).then(|| ways.trailing_zeros() as usize)
}

pub(super) struct TranspositionTable {
    clusters: Vec<Cluster>,
    age: u8,
}

impl TranspositionTable {
    pub(super) fn new(megabytes: usize) -> Result<Self, TryReserveError> {
        let len = megabytes.max(1).saturating_mul((1 << 20) / size_of::<Cluster>());
        let mut clusters = Vec::new();
        clusters.try_reserve_exact(len)?;
        memory::prefer_huge_pages(clusters.spare_capacity_mut());
        clusters.resize_with(len, Cluster::default);
        Ok(Self { clusters, age: 0 })
    }

    pub(super) fn clear(&mut self) {
        self.clusters.fill_with(Cluster::default);
        self.age = 0;
    }

    pub(super) fn begin_search(&mut self) {
        self.age = (self.age + 1) % AGES;
    }

    #[inline(always)]
    fn cluster(&self, key: u64) -> &Cluster {
        &self.clusters[((u128::from(key) * self.clusters.len() as u128) >> 64) as usize]
    }

    #[inline(always)]
    fn searches_since(&self, bits: u64) -> i32 {
        i32::from(self.age.wrapping_sub((bits >> 59) as u8) % AGES)
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, key: u64) {
        memory::prefetch(self.cluster(key));
    }

    #[inline(always)]
    pub(super) fn probe(&self, key: u64, ply: usize) -> Option<Entry> {
        let cluster = self.cluster(key);
        let bits = cluster.entries[way_of(cluster.checks.load(Relaxed), key)?].load(Relaxed);
        (bits != 0).then(|| Entry::unpack(bits).shifted(-(ply as i32)))
    }

    #[inline(always)]
    pub(super) fn store(&self, key: u64, ply: usize, mut entry: Entry) {
        let cluster = self.cluster(key);
        let checks = cluster.checks.load(Relaxed);
        let way = if let Some(way) = way_of(checks, key) {
            let old_bits = cluster.entries[way].load(Relaxed);
            let old = Entry::unpack(old_bits);
            entry.mv = entry.mv.or(old.mv);
            let is_much_shallower = entry.depth + REPLACE_MARGIN + 2 * i32::from(entry.was_pv) < old.depth;
            if is_much_shallower && entry.bound != Bound::Exact && self.searches_since(old_bits) == 0 {
                cluster.entries[way].store(Entry { mv: entry.mv, ..old }.pack(self.age), Relaxed);
                return;
            }
            way
        } else {
            let worth = |way: usize| {
                let bits = cluster.entries[way].load(Relaxed);
                Entry::unpack(bits).depth - PLIES_PER_AGE * self.searches_since(bits)
            };
            let way =
                (0..WAYS).fold(i32::MAX, |least, way| least.min(worth(way) << 2 | way as i32)) as usize & 3;
            let shift = way * CHECK_BITS;
            cluster.checks.store(checks & !(CHECK_MASK << shift) | (key & CHECK_MASK) << shift, Relaxed);
            way
        };
        cluster.entries[way].store(entry.shifted(ply as i32).pack(self.age), Relaxed);
    }

    /// Thousandths of a sample that this search has written.
    pub(super) fn permille_full(&self) -> usize {
        let sample = self.clusters.iter().flat_map(|cluster| &cluster.entries).take(1000);
        sample
            .map(|entry| entry.load(Relaxed))
            .filter(|&bits| bits != 0 && self.searches_since(bits) == 0)
            .count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::score::mated_at;

    #[test]
    fn a_mate_keeps_its_distance_from_the_position() {
        let table = TranspositionTable::new(1).unwrap();
        let entry =
            Entry { mv: None, score: mated_at(9), eval: -5, depth: 7, bound: Bound::Upper, was_pv: true };
        table.store(0xdead_beef_1234_5678, 4, entry);
        assert_eq!(table.probe(0xdead_beef_1234_5678, 2), Some(Entry { score: mated_at(7), ..entry }));
        assert_eq!(table.probe(0xdead_beef_1234_5679, 2), None);
    }
}
