//! The parameters as the eval and the search see them: constants in play, values in tuning.
//!
//! build.rs writes the `Params` trait, the `Term`, `Danger` and `Scale` enums and the compiled values.

use temper_params::{Eval, ParamSet};

use crate::tapered::Tapered;

include!(concat!(env!("OUT_DIR"), "/params.rs"));

/// A power of two, so that a mask stands in for the bounds check.
pub(crate) const PADDED_SLOTS: usize = SLOT_COUNT.next_power_of_two();

/// By slot. An untapered weight is kept as the middlegame half.
pub(crate) type Weights = [Tapered; PADDED_SLOTS];

/// At the first slot of each term: whether all its weights are known to be zero.
pub(crate) type IdleTerms = [bool; SLOT_COUNT];

pub(crate) static NONE_IDLE: IdleTerms = [false; SLOT_COUNT];

pub(crate) struct TermLayout {
    pub(crate) name: &'static str,
    first_element: &'static str,
    pub(crate) first_slot: usize,
    /// `None` for a scalar.
    pub(crate) len: Option<usize>,
    pub(crate) tapered: bool,
}

impl TermLayout {
    pub(crate) fn slots(&self) -> std::ops::Range<usize> {
        self.first_slot..self.first_slot + self.len.unwrap_or(1)
    }
}

const fn padded(weights: [Tapered; SLOT_COUNT]) -> Weights {
    let mut all = [Tapered::ZERO; PADDED_SLOTS];
    all.split_at_mut(SLOT_COUNT).0.copy_from_slice(&weights);
    all
}

/// The values that the engine was built with, which the compiler folds into the code.
pub(crate) struct Compiled<const EVAL: usize>;

pub(crate) const FOR_HAND: Compiled<{ Eval::Hand as usize }> = Compiled;
pub(crate) const FOR_NETWORK: Compiled<{ Eval::Network as usize }> = Compiled;

impl<const EVAL: usize> Params for Compiled<EVAL> {
    #[inline(always)]
    fn weights(&self) -> &Weights {
        &WEIGHTS
    }

    #[inline(always)]
    fn idle_terms(&self) -> &'static IdleTerms {
        &IDLE_TERMS
    }

    #[inline(always)]
    fn search_values(&self) -> &SearchValues {
        &SEARCH_VALUES[EVAL]
    }
}

/// Values read at run time.
#[derive(Clone, PartialEq, Eq)]
pub struct Tunable {
    weights: Box<Weights>,
    search: SearchValues,
}

impl Tunable {
    pub fn new(set: &ParamSet) -> Self {
        Self::for_eval(set, set.choice.eval())
    }

    pub(crate) fn for_eval(set: &ParamSet, eval: Eval) -> Self {
        let mut weights = Box::new([Tapered::ZERO; PADDED_SLOTS]);
        for term in TERMS {
            let values = set.elements_from(term.first_element).chunks(if term.tapered { 2 } else { 1 });
            for (weight, halves) in weights[term.slots()].iter_mut().zip(values) {
                *weight = Tapered::new(halves[0].value, halves.get(1).map_or(0, |eg| eg.value));
            }
        }
        let value = |name| set.element_for(eval, name).expect("a set has every parameter").value;
        Self { weights, search: SEARCH_NAMES.map(value) }
    }
}

impl Params for Tunable {
    #[inline(always)]
    fn weights(&self) -> &Weights {
        &self.weights
    }

    #[inline(always)]
    fn search_values(&self) -> &SearchValues {
        &self.search
    }
}
