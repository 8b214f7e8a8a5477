//! The result of a run, as JSON and as text.

use std::path::PathBuf;

use serde::Serialize;

use super::checkpoint::StageResult;
use super::checks::Check;
use super::validate::{Errors, Validation};
use crate::gate::Decision;
use crate::io::progress::count;
use crate::report::table;

pub(super) const ERRORS_HEADER: [&str; 6] =
    ["held out", "positions", "zero", "current", "candidate", "ratio"];
pub(super) const CHECKS_HEADER: [&str; 3] = ["check", "passed", "detail"];

#[derive(Clone, Serialize)]
pub struct Summary {
    pub run: PathBuf,
    pub network: PathBuf,
    pub promoted: bool,
    /// The two evals, in words.
    pub candidate: String,
    pub current: String,
    /// Whose eval it learnt, if not the labels of the data.
    pub teacher: Option<String>,
    pub positions: u64,
    pub positions_per_second: Option<f64>,
    /// The factor on the output, with `--calibrate-output`.
    pub calibration: Option<f32>,
    pub stages: Vec<StageResult>,
    pub validation: Validation,
    pub checks: Vec<Check>,
    /// How near the evals of another engine, once built, are to ours.
    pub proof: Option<String>,
    #[serde(flatten)]
    pub decision: Decision,
}

impl Summary {
    pub(super) fn facts(&self) -> Vec<(&'static str, String)> {
        let Validation { spread, export, .. } = &self.validation;
        let speed = self
            .positions_per_second
            .map_or(String::new(), |rate| format!(", {} a second", count(rate as u64)));
        let labels = spread.labels.map_or(String::new(), |labels| format!(", labels {labels:.0}"));
        let mut facts = vec![
            ("Candidate", self.candidate.clone()),
            ("Current", self.current.clone()),
            ("Positions", count(self.positions) + &speed),
            (
                "Spread, cp",
                format!("candidate {:.0}, current {:.0}{labels}", spread.candidate, spread.current),
            ),
            (
                "Training error",
                format!("{:.6} in the trainer, {:.6} from the file", export.trainer_loss, export.file_loss),
            ),
            ("Network", self.network.display().to_string()),
            ("Promoted", yes_or_no(self.promoted)),
        ];
        facts.splice(2..2, self.calibration.map(|factor| ("Output scale", format!("times {factor:.3}"))));
        facts.splice(2..2, self.teacher.clone().map(|teacher| ("Teacher", teacher)));
        facts.splice(2..2, self.proof.clone().map(|proof| ("Proof", proof)));
        facts
    }

    pub(super) fn error_rows(&self) -> Vec<Vec<String>> {
        let row = |name: String, errors: &Errors| {
            let &Errors { positions, zero, current, candidate } = errors;
            let figures = [zero, current, candidate].map(|error| format!("{error:.6}"));
            [name, count(positions as u64)]
                .into_iter()
                .chain(figures)
                .chain([format!("{:.2}", errors.ratio())])
                .collect()
        };
        let buckets = self.validation.buckets.iter().map(|bucket| row(bucket.name(), &bucket.errors));
        [row("all".to_owned(), &self.validation.overall)].into_iter().chain(buckets).collect()
    }

    pub(super) fn check_rows(&self) -> Vec<Vec<String>> {
        self.checks
            .iter()
            .map(|check| vec![check.name.to_owned(), yes_or_no(check.passed), check.detail.clone()])
            .collect()
    }

    pub fn text(&self) -> String {
        let tables = [
            table::aligned(&ERRORS_HEADER, self.error_rows()),
            table::aligned(&CHECKS_HEADER, self.check_rows()),
        ];
        let facts = table::facts(self.facts());
        tables.into_iter().chain([facts, self.decision.to_string()]).collect::<Vec<String>>().join("\n")
    }
}

fn yes_or_no(holds: bool) -> String {
    if holds { "yes" } else { "no" }.to_owned()
}
