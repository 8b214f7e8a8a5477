//! What is fitted: the weights, and the formula that turns a position's sums into an eval.
//!
//! A *term* is a named scalar or array. Each of its elements is a *slot*, which positions count.
//! A slot has two *lanes*, middlegame and endgame, with a *weight* each or one weight between them.

pub mod loss;
pub mod prior;

use std::ops::Range;

use anyhow::{Result, ensure};
use temper_params::Role;

use crate::formats::decimal;
use crate::formats::weights::Table;
use crate::subject::{Selection, Values};

/// Weights that were not all integers are rounded to this many decimals.
const DECIMALS: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub terms: Vec<Term>,
    pub weights: Vec<Weight>,
    /// For each slot, the weight in each lane.
    pub slots: Vec<[usize; 2]>,
    pub shape: Shape,
    /// Piece values, each with the weights of its table, where probing has looked for them. Such a table keeps its mean.
    pub overlaps: Option<Vec<(usize, Vec<usize>)>>,
}

#[derive(Clone, Debug)]
pub struct Term {
    pub name: String,
    /// `None` for a scalar.
    pub len: Option<usize>,
    pub tapered: bool,
    pub role: Role,
    pub slots: Range<usize>,
    /// The slot that takes this table's mean.
    pub mean_in: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Weight {
    /// As in `passer_by_rank[3].mg`.
    pub name: String,
    pub term: usize,
    pub slot: usize,
    pub lane: usize,
    /// The value before the fit.
    pub value: f64,
    /// The value that `--from-zero` starts from.
    pub neutral: f64,
    pub min: f64,
    pub max: f64,
    /// Chosen for fitting.
    pub selected: bool,
    /// A piece value: it carries the mean of tables.
    pub carrier: bool,
    /// Those of its number in the source, if it has one.
    pub decimals: Option<usize>,
    /// Its mirror image, whose value it takes, and the sign between them.
    pub follows: Option<(usize, f64)>,
}

impl Weight {
    pub fn clamp(&self, value: f64) -> f64 {
        value.clamp(self.min, self.max)
    }

    /// The nearest value that its number in the source can have.
    pub fn nearest(&self, value: f64) -> f64 {
        decimal::nearest(value, self.decimals.unwrap_or(0), [self.min, self.max])
    }
}

impl Model {
    /// Adds a term whose weights are zero, unbounded and selected.
    pub fn add_term(&mut self, name: &str, len: Option<usize>, tapered: bool, role: Role) -> Term {
        let first_slot = self.slots.len();
        for index in 0..len.unwrap_or(1) {
            let element = len.map_or_else(|| name.to_owned(), |_| format!("{name}[{index}]"));
            let first = self.weights.len();
            for (lane, suffix) in if tapered { &[".mg", ".eg"][..] } else { &[""] }.iter().enumerate() {
                self.weights.push(Weight {
                    name: format!("{element}{suffix}"),
                    term: self.terms.len(),
                    slot: self.slots.len(),
                    lane,
                    value: 0.0,
                    neutral: 0.0,
                    min: f64::NEG_INFINITY,
                    max: f64::INFINITY,
                    selected: true,
                    carrier: false,
                    decimals: None,
                    follows: None,
                });
            }
            self.slots.push([first, self.weights.len() - 1]);
        }
        let slots = first_slot..self.slots.len();
        let term = Term { name: name.to_owned(), len, tapered, role, slots, mean_in: None };
        self.terms.push(term.clone());
        term
    }

    pub fn values(&self) -> Vec<f64> {
        self.weights.iter().map(|weight| weight.value).collect()
    }

    pub fn role(&self, weight: usize) -> Role {
        self.terms[self.weights[weight].term].role
    }

    /// The weights of a term in one lane, in the order of its elements.
    pub fn lane(&self, term: &Term, lane: usize) -> Vec<usize> {
        self.slots[term.slots.clone()].iter().map(|weights| weights[lane]).collect()
    }

    /// The weights of each term in each lane.
    pub fn lanes(&self) -> impl Iterator<Item = Vec<usize>> {
        self.terms.iter().flat_map(|term| term.lanes().map(|lane| self.lane(term, lane)))
    }

    pub fn selected(&self) -> impl Iterator<Item = usize> {
        (0..self.weights.len()).filter(|&weight| self.weights[weight].selected)
    }

    /// The slots that have a selected weight.
    pub fn fitted_slots(&self) -> impl Iterator<Item = usize> {
        (0..self.slots.len()).filter(|&slot| self.slots[slot].iter().any(|&it| self.weights[it].selected))
    }

    /// Whether the fit may set it. A mirror image only follows.
    pub fn moves(&self, weight: usize) -> bool {
        self.weights[weight].selected && self.weights[weight].follows.is_none()
    }

    pub fn mirrored(&self, mut values: Vec<f64>) -> Vec<f64> {
        for (weight, (leader, sign)) in
            self.weights.iter().enumerate().filter_map(|(at, it)| Some((at, it.follows?)))
        {
            values[weight] = sign * values[leader] + 0.0;
        }
        values
    }

    pub fn names(&self) -> Vec<&str> {
        self.weights.iter().map(|weight| weight.name.as_str()).collect()
    }

    pub fn by_name(&self, values: &[f64]) -> Values {
        self.weights.iter().map(|weight| weight.name.clone()).zip(values.iter().copied()).collect()
    }

    /// Applies `--only` and `--freeze`. Without `--only`, the weights that are selected now stay so.
    pub fn select(&mut self, only: &[String], freeze: &[String]) -> Result<()> {
        let chosen = Selection { only, freeze, ignores_case: false }
            .choose(&self.names(), |it| self.weights[it].selected)?;
        self.weights.iter_mut().zip(chosen).for_each(|(weight, is_chosen)| weight.selected = is_chosen);
        Ok(())
    }

    pub fn ensure_some_selected(&self) -> Result<()> {
        let is_any = self.weights.iter().any(|weight| weight.selected);
        ensure!(is_any, "there is no eval weight to fit\n  check --only and --freeze");
        Ok(())
    }

    /// Rounds one weight: to an integer if the old values all are. A value that has not changed stays as it is.
    pub fn rounder(&self) -> impl Fn(usize, f64) -> f64 {
        let decimals =
            if self.weights.iter().all(|weight| weight.value.fract() == 0.0) { 0 } else { DECIMALS };
        move |weight, value| match &self.weights[weight] {
            weight if value == weight.value => value,
            weight => decimal::nearest(value, weight.decimals.unwrap_or(decimals), [weight.min, weight.max]),
        }
    }

    /// Each weight on its own.
    pub fn round(&self, values: &[f64]) -> Vec<f64> {
        let round = self.rounder();
        self.mirrored(values.iter().enumerate().map(|(weight, &value)| round(weight, value)).collect())
    }

    pub fn tables(&self, values: &[f64]) -> Vec<Table> {
        let table = |term: &Term| Table {
            name: term.name.clone(),
            about: String::new(),
            is_array: term.len.is_some(),
            lanes: term
                .lanes()
                .map(|lane| self.lane(term, lane).iter().map(|&weight| values[weight]).collect())
                .collect(),
        };
        self.terms.iter().map(table).collect()
    }

    pub fn by_slot(&self, values: &[f64]) -> Vec<[f64; 2]> {
        self.slots.iter().map(|lanes| lanes.map(|weight| values[weight])).collect()
    }

    /// Sums each lane into its weight.
    pub fn by_weight(&self, slots: &[[f64; 2]]) -> Vec<f64> {
        let mut sums = vec![0.0; self.weights.len()];
        for (weights, lanes) in self.slots.iter().zip(slots) {
            sums[weights[0]] += lanes[0];
            sums[weights[1]] += lanes[1];
        }
        sums
    }
}

impl Term {
    pub fn lanes(&self) -> Range<usize> {
        0..if self.tapered { 2 } else { 1 }
    }
}

pub fn first_few(names: &[String]) -> String {
    const NAMES_SHOWN: usize = 6;
    let more = if names.len() > NAMES_SHOWN { ", …" } else { "" };
    names[..names.len().min(NAMES_SHOWN)].join(", ") + more
}

/// A position's counts come in three parts, each with two sums: linear (middlegame, endgame),
/// danger (to White's king, to Black's) and scale (if White leads, if Black does).
pub const PARTS: usize = 3;
pub const LINEAR: usize = 0;
pub type Sums = [[f64; 2]; PARTS];

/// How one position mixes the middlegame and endgame scores.
#[derive(Clone, Copy, Debug)]
pub struct Taper {
    pub mg: f32,
    pub eg: f32,
    pub offset: f32,
}

/// The constants of the non-linear terms. They have no effect on a position without such counts.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub danger_divisor: f64,
    pub scale_one: f64,
    pub scale_max: f64,
}

impl Default for Shape {
    fn default() -> Self {
        Self { danger_divisor: 1.0, scale_one: 1.0, scale_max: 1.0 }
    }
}

impl Shape {
    /// The eval, and its derivative by each sum. Free of branches, so that it vectorises.
    #[inline(always)]
    pub fn eval(&self, sums: Sums, taper: Taper) -> (f64, Sums) {
        let [[mg, eg], danger, scale] = sums;
        let (mg_share, eg_share) = (f64::from(taper.mg), f64::from(taper.eg));
        let (per_danger, per_scale) = (1.0 / self.danger_divisor, 1.0 / self.scale_one);
        let only_if = |condition: bool, value: f64| if condition { value } else { 0.0 };

        let (white, black) = (only_if(danger[0] > 0.0, danger[0]), only_if(danger[1] > 0.0, danger[1]));
        let mg = mg + (black * black - white * white) * per_danger;
        let by_danger = 2.0 * mg_share * per_danger;

        let white_leads = eg > 0.0;
        let factor = self.scale_one + if white_leads { scale[0] } else { scale[1] };
        let clamped = if factor > self.scale_max { self.scale_max } else { only_if(factor > 0.0, factor) };
        let by_eg = eg_share * clamped * per_scale;
        let by_scale = only_if(clamped == factor, eg_share * eg * per_scale);

        let slopes = [
            [mg_share, by_eg],
            [-by_danger * white, by_danger * black],
            [only_if(white_leads, by_scale), only_if(!white_leads, by_scale)],
        ];
        (f64::from(taper.offset) + mg * mg_share + eg * by_eg, slopes)
    }
}
