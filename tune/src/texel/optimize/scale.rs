//! The scale: how many eval units multiply the odds of winning by e.

use std::f64::consts::LN_10;

use argmin::core::{CostFunction, Error, Executor};
use argmin::solver::brent::BrentOpt;
use rayon::prelude::*;

use crate::texel::data::dataset::{Chunk, Dataset};
use crate::texel::model::loss::logistic;

/// The classic K of 1.
pub const DEFAULT_SCALE: f64 = 400.0 / LN_10;
/// The scale is sought within this factor of the evals' size.
const REACH: f64 = 30.0;
/// On the logarithm of the scale.
const TOLERANCE: f64 = 1e-5;
const MAX_STEPS: u64 = 60;

/// What a row should predict, if anything.
pub type Target = fn(&Chunk, usize) -> Option<f32>;

pub const RESULTS: Target = |chunk, row| chunk.notes[row].result;
pub const LABELS: Target = |chunk, row| Some(chunk.label(row) as f32);

/// The scale at which `evals` best predict the targets of the training rows.
/// `None` if there are none, or the evals say nothing about them.
pub fn fit_scale(data: &Dataset, evals: &[Vec<f64>], target: Target) -> Option<f64> {
    let labelled = |(chunk, evals): (&Chunk, &Vec<f64>)| -> Vec<_> {
        let rows = chunk.rows().filter(|&row| chunk.trains(row));
        rows.filter_map(|row| Some((evals[row] as f32, target(chunk, row)?))).collect()
    };
    fit_scale_of(data.chunks.par_iter().zip(evals).map(labelled).collect())
}

/// The same for lists of evals, each with its target.
pub fn fit_scale_of(rows: Vec<Vec<(f32, f32)>>) -> Option<f64> {
    let results = Results(rows);
    let size = (results.sum(|eval, _| eval * eval) / results.sum(|_, _| 1.0)).sqrt();
    if !size.is_normal() {
        return None;
    }
    let (low, high) = ((size / REACH).ln(), (size * REACH).ln());
    let brent = BrentOpt::new(low, high).set_tolerance(f64::EPSILON.sqrt(), TOLERANCE);
    let search = Executor::new(results, brent).configure(|state| state.max_iters(MAX_STEPS));
    let best = search.run().ok()?.state.best_param?;
    let margin = (high - low) / 100.0;
    (low + margin..high - margin).contains(&best).then(|| best.exp())
}

/// Evals and results, chunk by chunk.
struct Results(Vec<Vec<(f32, f32)>>);

impl Results {
    fn sum(&self, term: impl Fn(f64, f64) -> f64 + Sync) -> f64 {
        let sum = |rows: &Vec<(f32, f32)>| rows.iter().map(|row| term(row.0.into(), row.1.into())).sum();
        self.0.par_iter().map(sum).collect::<Vec<f64>>().iter().sum()
    }
}

impl CostFunction for Results {
    type Param = f64;
    type Output = f64;

    fn cost(&self, log_scale: &f64) -> Result<f64, Error> {
        let per_scale = (-log_scale).exp();
        Ok(self.sum(|eval, result| (logistic(eval * per_scale) - result).powi(2)))
    }
}
