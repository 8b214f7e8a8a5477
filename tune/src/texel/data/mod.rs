//! Positions as rows of counts, from our own eval or from another engine's trace.

pub mod dataset;
pub mod diagram;
pub mod evals;
pub mod own_eval;
pub mod sparse;
pub mod split;
pub mod support;
pub mod trace;

use anyhow::{Result, ensure};

use self::dataset::Dataset;
use super::model::Model;
use crate::run::progress::count;

/// How far an engine's integer arithmetic may take its eval from the model's.
const ROUNDING: f64 = 3.0;

/// An eval, and positions to fit it to.
pub struct Loaded {
    pub data: Dataset,
    pub model: Model,
    /// For the user.
    pub notes: Vec<String>,
}

impl Loaded {
    /// Notes the positions whose label cannot be the blend that was asked for.
    pub fn check_labels(&mut self, result_weight: f64) -> Result<()> {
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

pub fn first_few(names: &[String]) -> String {
    const NAMES_SHOWN: usize = 6;
    let more = if names.len() > NAMES_SHOWN { ", …" } else { "" };
    names[..names.len().min(NAMES_SHOWN)].join(", ") + more
}
