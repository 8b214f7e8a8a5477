//! Positions as the fitter holds them: for each, how often it counts each weight. Read `dataset` first. Its rows come
//! from Temper's eval (`own_eval`) or from a `trace`. `sample` keeps positions for a teacher or for probing, `split`
//! holds out games, and `labels` sets what each row is fitted to.

pub mod dataset;
pub mod diagram;
pub mod evals;
pub mod labels;
mod memory;
pub mod own_eval;
pub mod positions;
pub mod sample;
pub mod sparse;
pub mod split;
pub mod support;
pub mod trace;

use anyhow::{Result, ensure};

use self::dataset::Note;
pub use super::model::first_few;
use crate::io::progress::count;

/// How far an engine's integer arithmetic may take its eval from the model's.
const ROUNDING: f64 = 3.0;

/// Notes the positions whose label cannot be the blend that was asked for.
pub fn check_labels(notes: impl Iterator<Item = Note> + Clone, result_weight: f64) -> Result<Vec<String>> {
    let no_result = notes.clone().filter(|note| note.result.is_none()).count() as u64;
    let no_score = notes.clone().filter(|note| note.score.is_none()).count() as u64;
    ensure!(
        result_weight == 1.0 || no_score < notes.count() as u64,
        "--result-weight {result_weight} blends in search scores, but the data has none"
    );
    let lacks = [
        (no_result, result_weight > 0.0, "result", "score"),
        (no_score, result_weight < 1.0, "score", "result"),
    ];
    let note = |(positions, is_wanted, missing, other): (u64, bool, &str, &str)| {
        (positions > 0 && is_wanted).then(|| {
            format!("{} positions have no {missing}, so their {other} alone is their label", count(positions))
        })
    };
    Ok(lacks.into_iter().filter_map(note).collect())
}
