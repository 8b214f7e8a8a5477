//! The loss with its shrinkage penalty, and the record of every pass.

use std::rc::Rc;
use std::time::Instant;

use serde::Serialize;

use super::pass::{Pass, Problem};
use crate::io::progress::Progress;
use crate::texel::data::split::Split;
use crate::texel::model::prior::Prior;

/// One minimisation.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    /// The weights that may move.
    pub free: &'a [usize],
    /// What they are shrunk toward.
    pub anchor: &'a [f64],
    pub prior: &'a Prior,
    /// The summed loss gains this many times the prior's penalty on (weight - anchor) / scale.
    pub ridge: f64,
    pub left_out: Option<u8>,
    /// Stop when no more than this share of the loss is left to gain.
    pub tolerance: f64,
    pub max_passes: usize,
}

/// Mean squared errors at one pass.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Step {
    /// Since the fit began.
    pub seconds: f64,
    pub train_loss: f64,
    pub validation_loss: Option<f64>,
}

/// Weights, and what a pass found there.
#[derive(Debug)]
pub struct Point {
    pub values: Vec<f64>,
    left_out: Option<u8>,
    pub pass: Pass,
}

pub struct Objective<'a> {
    pub problem: Problem<'a>,
    pub split: &'a Split,
    pub history: Vec<Step>,
    pub progress: Progress,
    counts_passes: bool,
    started: Instant,
    /// Where the last minimisation ended; the next often starts there.
    known: Option<Rc<Point>>,
}

impl<'a> Objective<'a> {
    pub fn new(problem: Problem<'a>, split: &'a Split, started: Instant) -> Self {
        Self {
            problem,
            split,
            history: Vec::new(),
            progress: Progress::new("passes", None),
            counts_passes: true,
            started,
            known: None,
        }
    }

    pub fn visit(&mut self, values: Vec<f64>, left_out: Option<u8>) -> Rc<Point> {
        if let Some(known) =
            self.known.as_ref().filter(|known| known.left_out == left_out && known.values == values)
        {
            return known.clone();
        }
        let pass = self.problem.pass(&values, left_out);
        let step = Step::of(&pass, self.split, self.started.elapsed().as_secs_f64());
        self.history.push(step);
        self.progress.add_with(self.counts_passes.into(), format!("loss {:.7}", step.train_loss), None);
        Rc::new(Point { values, left_out, pass })
    }

    /// From now on the caller advances the progress, once for each term.
    pub fn count_terms(&mut self, terms: usize) {
        (self.progress, self.counts_passes) = (Progress::new("terms", Some(terms as u64)), false);
    }

    pub fn remember(&mut self, point: &Rc<Point>) {
        self.known = Some(point.clone());
    }
}

impl Step {
    pub fn of(pass: &Pass, split: &Split, seconds: f64) -> Self {
        let held_out = split.held_out();
        Self {
            seconds,
            train_loss: pass.errors.training / split.training() as f64,
            validation_loss: (held_out > 0).then(|| pass.errors.held_out / held_out as f64),
        }
    }
}

impl Problem<'_> {
    /// A ridge as a factor on the prior, in the units of the loss's second derivative.
    pub fn penalty_curvature(&self, ridge: f64) -> f64 {
        2.0 * ridge / (self.scale * self.scale)
    }
}

impl Goal<'_> {
    /// The summed loss with the penalty.
    pub fn cost(&self, problem: &Problem, point: &Point) -> f64 {
        let penalty = |&weight: &usize| {
            self.pull(problem, point, weight) * (point.values[weight] - self.anchor[weight]) / 2.0
        };
        point.pass.loss + self.free.iter().map(penalty).sum::<f64>()
    }

    /// The derivative of the cost by one weight.
    pub fn slope(&self, problem: &Problem, point: &Point, weight: usize) -> f64 {
        point.pass.gradient[weight] + self.pull(problem, point, weight)
    }

    fn pull(&self, problem: &Problem, point: &Point, weight: usize) -> f64 {
        let change = |weight: usize| point.values[weight] - self.anchor[weight];
        problem.penalty_curvature(self.ridge) * self.prior.pull(weight, change)
    }
}
