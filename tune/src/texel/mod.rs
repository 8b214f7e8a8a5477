//! Fits eval weights to labelled positions. `docs/texel.md` describes the method.
//!
//! [`own_eval`] or [`trace`] loads a [`model`] and a [`dataset`]; [`fit`] does the rest, and [`job`] makes
//! a run of it.

mod ablate;
mod adam;
mod centre;
mod cholesky;
mod compare;
mod curvature;
pub mod dataset;
mod descent;
mod diagram;
pub mod export;
pub mod fit;
mod gram;
pub mod job;
pub mod loss;
pub mod model;
mod objective;
pub mod options;
pub mod own_eval;
mod pass;
mod plan;
mod report;
mod scale;
mod shrinkage;
mod solver;
mod sparse;
mod split;
pub mod summary;
mod survey;
pub mod tables;
#[cfg(test)]
mod tests;
pub mod trace;
mod uncertainty;

use anyhow::{Result, ensure};

use crate::run::progress::count;

/// How far an engine's integer arithmetic may take its eval from the model's.
const ROUNDING: f64 = 3.0;

/// An eval, and positions to fit it to.
pub struct Loaded {
    pub data: dataset::Dataset,
    pub model: model::Model,
    /// For the user.
    pub notes: Vec<String>,
}

impl Loaded {
    /// Notes the positions whose label cannot be the blend that was asked for.
    fn check_labels(&mut self, result_weight: f64) -> Result<()> {
        let notes = || self.data.chunks.iter().flat_map(|chunk| &chunk.notes);
        let no_result = notes().filter(|note| note.result.is_none()).count();
        let no_score = notes().filter(|note| note.score.is_none()).count();
        ensure!(
            result_weight == 1.0 || no_score < self.data.positions(),
            "--result-weight {result_weight} blends in search scores, but the data has none"
        );
        if no_result > 0 && result_weight > 0.0 {
            self.notes.push(format!(
                "{} positions have no result, so their score alone is their label",
                count(no_result as u64)
            ));
        }
        if no_score > 0 && result_weight < 1.0 {
            self.notes.push(format!(
                "{} positions have no score, so their result alone is their label",
                count(no_score as u64)
            ));
        }
        Ok(())
    }
}
