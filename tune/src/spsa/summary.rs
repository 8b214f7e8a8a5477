//! What a run found, as JSON and as text.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Map, Value};

use super::optimizer::{Estimate, Schedule, Verdict};
use super::state::State;
use super::{Parameter, Settings};
use crate::gate::Decision;
use crate::io::progress::{count, duration};
use crate::report::table;
use crate::run::RunDir;

/// Significant digits of a parameter's range with which its estimates are shown.
const SHOWN_DIGITS: f64 = 3.0;

#[derive(Serialize)]
pub struct Summary {
    pub iterations: u64,
    pub games: u64,
    pub values: Map<String, Value>,
    #[serde(flatten)]
    pub decision: Decision,
    pub run: PathBuf,
    /// The file with the values, in the format that went in.
    pub result: Option<PathBuf>,
    pub finished: bool,
    pub engine: String,
    pub schedule: Schedule,
    pub seed: u64,
    pub limit: String,
    pub book: Option<PathBuf>,
    pub rules: String,
    pub seconds: f64,
    pub forfeits: u64,
    pub parameters: Vec<Outcome>,
    pub left_out: Vec<String>,
    #[serde(skip)]
    pub(super) result_text: String,
    #[serde(skip)]
    pub(super) forfeits_text: String,
}

#[derive(Serialize)]
pub struct Outcome {
    pub name: String,
    pub start: f64,
    pub min: f64,
    pub max: f64,
    pub value: f64,
    pub found: f64,
    pub noise: f64,
    pub probe: f64,
    pub verdict: Verdict,
}

impl Outcome {
    pub(super) const COLUMNS: [&str; 7] =
        ["parameter", "start", "value", "found", "noise", "probe", "verdict"];

    fn new(parameter: &Parameter, estimate: Estimate) -> Self {
        let Parameter { start, min, max, .. } = *parameter;
        let Estimate { found, noise, probe, .. } = estimate;
        let (value, verdict) = (parameter.round(estimate.value), estimate.verdict(parameter));
        Self { name: parameter.name.clone(), start, min, max, value, found, noise, probe, verdict }
    }

    pub(super) fn cells(&self) -> Vec<String> {
        let Self { name, start, min, max, value, found, noise, probe, verdict } = self;
        let decimals = (SHOWN_DIGITS - (max - min).log10()).ceil().max(0.0) as usize;
        let [found, noise, probe] = [found, noise, probe].map(|number| format!("{number:.decimals$}"));
        let (noise, probe) = (format!("±{noise}"), format!("±{probe}"));
        vec![name.clone(), start.to_string(), value.to_string(), found, noise, probe, verdict.to_string()]
    }
}

impl Summary {
    pub(super) fn new(run: &RunDir, settings: &Settings, state: &State, decision: &Decision) -> Self {
        let optimizer = &state.optimizer;
        let tuned = optimizer.parameters().iter();
        let parameters: Vec<_> =
            tuned.clone().zip(optimizer.estimates()).map(|(p, e)| Outcome::new(p, e)).collect();
        let value = |(parameter, outcome): (&Parameter, &Outcome)| {
            let number = if parameter.integer { (outcome.value as i64).into() } else { outcome.value.into() };
            (outcome.name.clone(), number)
        };
        let finished = optimizer.done() == optimizer.plan().iterations;
        let format = settings.target.format.filter(|_| finished);
        let values: Vec<f64> = parameters.iter().map(|outcome| outcome.value).collect();
        Self {
            iterations: optimizer.done(),
            games: optimizer.done() * optimizer.plan().games_per_iteration(),
            values: tuned.zip(&parameters).map(value).collect(),
            decision: decision.clone(),
            run: run.path().to_owned(),
            result: format.map(|format| run.path().join(format.result_file())),
            finished,
            engine: settings.target.player.name.clone(),
            schedule: settings.schedule,
            seed: settings.seed,
            limit: settings.target.player.limit.to_string(),
            book: settings.games.book.clone(),
            rules: settings.games.rules.to_string(),
            seconds: state.seconds,
            forfeits: state.forfeits.total(),
            parameters,
            left_out: settings.left_out.clone(),
            result_text: format.map(|format| format.write(&settings.target.at(&values))).unwrap_or_default(),
            forfeits_text: state.forfeits.to_string(),
        }
    }

    pub(super) fn effort(&self) -> String {
        let (iterations, games, time) = (count(self.iterations), count(self.games), duration(self.seconds));
        format!("{iterations} iterations, {games} games at {}, {time}", self.limit)
    }

    pub(super) fn verdicts(&self) -> String {
        let tally = |verdict| self.parameters.iter().filter(|outcome| outcome.verdict == verdict).count();
        let (moved, at_bound, noise) =
            (tally(Verdict::Moved), tally(Verdict::AtBound), tally(Verdict::Noise));
        let shrinking = match self.schedule {
            Schedule::Auto => "Each value is the change found, shrunk by the evidence for it.",
            Schedule::Classic => "Each value is the last iterate, noise included.",
        };
        let bounds = if at_bound > 0 { " The best value of one at its bound may lie beyond it." } else { "" };
        format!("Moved beyond noise: {moved}; at a bound: {at_bound}; noise: {noise}. {shrinking}{bounds}")
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", table::aligned(&Outcome::COLUMNS, self.parameters.iter().map(Outcome::cells)))?;
        if let Some(result) = &self.result {
            writeln!(f, "{}\nResult: {}", self.result_text, result.display())?;
        }
        writeln!(f, "{}\n{}", self.effort(), self.verdicts())?;
        if self.forfeits > 0 {
            writeln!(f, "{}", self.forfeits_text)?;
        }
        writeln!(f, "Report: {}\n\n{}", self.run.join("report.html").display(), self.decision)
    }
}
