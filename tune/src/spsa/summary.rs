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

const LIVE_PATHS: usize = 6;

type Numbered<'a> = Vec<(usize, &'a Outcome)>;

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

    /// Those that changed or left their noise, with the clearest first, and the others. Each comes with its index.
    pub(super) fn moved_and_others(&self) -> (Numbered<'_>, Numbered<'_>) {
        let clarity = |it: &Outcome| (it.found - it.start).abs() / it.noise.max(f64::MIN_POSITIVE);
        let mut outcomes: Vec<_> = self.parameters.iter().enumerate().collect();
        outcomes.sort_by(|a, b| clarity(b.1).total_cmp(&clarity(a.1)));
        // A live page always has some paths to watch.
        let watched: Vec<_> =
            outcomes.iter().take(if self.finished { 0 } else { LIVE_PATHS }).map(|it| it.0).collect();
        outcomes.into_iter().partition(|(index, it)| {
            it.value != it.start || it.verdict == Verdict::Moved || watched.contains(index)
        })
    }

    pub(super) fn verdicts(&self) -> String {
        let tally = |test: fn(&Outcome) -> bool| self.parameters.iter().filter(|it| test(it)).count();
        let (changed, clear) = (tally(|it| it.value != it.start), tally(|it| it.verdict == Verdict::Moved));
        let shrinking = match self.schedule {
            Schedule::Auto => "A change is made smaller where the games are less sure of it.",
            Schedule::Classic => "Each value is that of the last iteration, noise included.",
        };
        let bounds = match tally(|it| it.verdict == Verdict::AtBound) {
            0 => String::new(),
            at_bound => format!(" {at_bound} ended at a bound, and may do better beyond it."),
        };
        let all = self.parameters.len();
        format!(
            "{changed} of {all} values changed, and {clear} moved by more than noise. {shrinking}{bounds}"
        )
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let moved = self.moved_and_others().0.into_iter().map(|(_, outcome)| outcome.cells());
        writeln!(f, "{}", table::unless_empty(&Outcome::COLUMNS, moved))?;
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
