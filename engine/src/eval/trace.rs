//! The sink that fits: it records how often each weight counts.

use multiversion::multiversion;

use super::sink::{Sink, Slot};
use super::{all_terms, phase};
use crate::board::{Bitboard, Color, Position};
use crate::params::{Danger, PADDED_SLOTS, Scale, TERMS, Term};

/// A position's eval as a function of the weights. Each list holds slots and counts, none of them zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    /// The middlegame's share, out of `PHASE_MAX`.
    pub phase: i32,
    /// White's counts minus Black's, sorted, each slot once.
    pub linear: Vec<(u16, i16)>,
    /// By the king's colour, sorted, each slot once.
    pub danger: [Vec<(u16, i16)>; 2],
    /// By the side that leads the endgame score.
    pub scale: [Vec<(u16, i16)>; 2],
}

/// Overwrites `trace`, whose buffers are reused.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub fn trace(position: &Position, trace: &mut Trace) {
    trace.phase = phase(position);
    trace.linear.clear();
    trace.danger.iter_mut().chain(&mut trace.scale).for_each(Vec::clear);
    let mut recorder = Recorder { counts: [0; PADDED_SLOTS], touched: [0; PADDED_SLOTS / 64], trace };
    all_terms(&mut recorder, position);
    for (word, &bits) in recorder.touched.iter().enumerate() {
        for slot in Bitboard(bits).into_iter().map(|bit| 64 * word + bit.index()) {
            if recorder.counts[slot] != 0 {
                recorder.trace.linear.push((slot as u16, recorder.counts[slot]));
            }
        }
    }
}

/// By slot: `tempo`, `passer_by_rank[3]`. A linear slot's elements add `.mg` and `.eg`.
pub fn slot_names() -> Vec<String> {
    let name = |term: &crate::params::TermLayout, slot: usize| match term.len {
        Some(_) => format!("{}[{}]", term.name, slot - term.first_slot),
        None => term.name.to_owned(),
    };
    TERMS.iter().flat_map(|term| term.slots().map(move |slot| name(term, slot))).collect()
}

struct Recorder<'a> {
    counts: [i16; PADDED_SLOTS],
    /// A bit for each slot, so that the few in use are found without a scan.
    touched: [u64; PADDED_SLOTS / 64],
    trace: &'a mut Trace,
}

fn merge(list: &mut Vec<(u16, i16)>, slot: usize, count: i32) {
    if count == 0 {
        return;
    }
    match list.binary_search_by_key(&(slot as u16), |&(slot, _)| slot) {
        Ok(at) => list[at].1 += count as i16,
        Err(at) => list.insert(at, (slot as u16, count as i16)),
    }
}

impl Sink for Recorder<'_> {
    #[inline(always)]
    fn add(&mut self, side: Color, term: impl Into<Slot<Term>>, count: impl Into<i32>) {
        let slot = term.into().at % PADDED_SLOTS;
        self.counts[slot] += (side.sign() * count.into()) as i16;
        self.touched[slot / 64] |= 1 << (slot % 64);
    }

    #[inline(always)]
    fn danger(&mut self, king: Color, term: impl Into<Slot<Danger>>, count: impl Into<i32>) {
        merge(&mut self.trace.danger[king.index()], term.into().at, count.into());
    }

    #[inline(always)]
    fn scale(&mut self, leader: Color, term: impl Into<Slot<Scale>>, count: impl Into<i32>) {
        merge(&mut self.trace.scale[leader.index()], term.into().at, count.into());
    }

    fn wants_scale_of(&self, _leader: Color) -> bool {
        true
    }

    #[inline(always)]
    fn cached(&mut self, _key: u64, terms: impl FnOnce(&mut Self) -> Bitboard) -> Bitboard {
        terms(self)
    }
}
