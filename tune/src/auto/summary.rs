//! What a run says: its plan, its rounds and its result, as text, JSON and a page.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::planner::REFERENCE_NODES;
use super::round::{Outcome, Round};
use super::schedule::Schedule;
use super::settings::{Settings, Stage};
use super::{disk, last_test};
use crate::gate::{Decision, Policy};
use crate::io::progress::{count, duration};
use crate::report::{LineChart, Report, table};

const COLUMNS: [&str; 5] = ["round", "stage", "time", "result", "work"];
const SECONDS_PER_MINUTE: f64 = 60.0;

#[derive(Serialize)]
pub struct Summary {
    rounds: Vec<RoundSummary>,
    #[serde(flatten)]
    decision: Decision,
    teacher: String,
    seconds: f64,
    budget_seconds: f64,
    disk_bytes: u64,
    seed: u64,
    run: PathBuf,
}

#[derive(Serialize)]
struct RoundSummary {
    round: usize,
    stage: Stage,
    recipe: String,
    finished: bool,
    began: f64,
    #[serde(flatten)]
    outcome: Outcome,
    run: PathBuf,
    #[serde(skip)]
    gain: f64,
}

fn bytes(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

pub fn plan(settings: &Settings, schedule: &Schedule, gate: &Policy, threads: usize) -> String {
    let next_round = |stage: Stage| match schedule.length(stage) {
        length if schedule.stages.len() > 1 && !schedule.fits(stage, settings.seconds) => {
            format!("{stage} (left out, as a round takes {})", duration(length))
        }
        length => format!("{stage} (about {})", duration(length.min(settings.seconds))),
    };
    let stages: Vec<_> = schedule.in_turn().into_iter().map(next_round).collect();
    let lines = [
        format!(
            "Plan: {} for {}, seed {}",
            duration(settings.seconds),
            settings.subject.place().unwrap_or(Path::new("")).display(),
            settings.seed
        ),
        format!(
            "Speed: {:.1} games a second at {} nodes, on {threads} threads",
            schedule.seconds_per_game.recip(),
            count(REFERENCE_NODES)
        ),
        format!("Rounds: {}. A stage goes on while it gains Elo, in ever longer rounds", stages.join(", ")),
        format!("Teacher: {}", settings.teaching),
        match gate.plays_games() {
            true => format!(
                "Gate: the last {}, for {}",
                duration(settings.seconds * last_test::share(settings)),
                gate.test.describe(settings.stages.contains(&Stage::Spsa))
            ),
            false => "Gate: no games will test the result".to_owned(),
        },
        format!("Disk: at most {}", bytes(settings.disk_bytes)),
    ];
    lines.join("\n  ")
}

pub fn in_words(outcome: &Outcome) -> String {
    if let Some(error) = &outcome.error {
        return format!("failed, so the stage is left out until the run is resumed: {error}");
    }
    let error = outcome.elo_error.map_or(String::new(), |error| format!(" ± {error:.0}"));
    let strength = match outcome.elo {
        Some(elo) => format!("{elo:+.0}{error} Elo in {} games", count(outcome.games)),
        None if outcome.games > 0 => format!("{} games that all went one way", count(outcome.games)),
        None => "no games".to_owned(),
    };
    let detail = outcome.detail.as_ref().map_or(String::new(), |detail| format!(" ({detail})"));
    format!("{}: {strength}{detail}", if outcome.kept { "kept" } else { "not kept" })
}

impl Summary {
    pub fn new(run: &Path, settings: &Settings, rounds: &[Round], seconds: f64, decision: Decision) -> Self {
        let summarise = |round: &Round| RoundSummary {
            round: round.number,
            stage: round.stage(),
            recipe: round.to_string(),
            finished: round.outcome.is_some(),
            began: round.began,
            outcome: round.outcome.clone().unwrap_or(Outcome { ended: seconds, ..Outcome::default() }),
            run: round.tuning_step(run),
            gain: round.gain(),
        };
        Self {
            rounds: rounds.iter().map(summarise).collect(),
            decision,
            teacher: settings.teaching.to_string(),
            seconds,
            budget_seconds: settings.seconds,
            disk_bytes: disk::size(run),
            seed: settings.seed,
            run: run.to_owned(),
        }
    }

    fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        self.rounds.iter().map(|RoundSummary { round, stage, recipe, finished, began, outcome, .. }| {
            let result = if *finished { in_words(outcome) } else { "not finished".to_owned() };
            vec![
                round.to_string(),
                stage.to_string(),
                duration(outcome.ended - began),
                result,
                recipe.clone(),
            ]
        })
    }

    fn effort(&self) -> String {
        format!("{} of {}", duration(self.seconds), duration(self.budget_seconds))
    }

    pub fn page(&self) -> Report {
        let mut page = Report::new("tune auto");
        self.decision.add_to(&mut page);
        page.line_chart(&self.chart()).paragraph(
            "A round is kept only if its games went well, so the sum of the rounds is too high. The gate gives the true result.",
        );
        page.heading("Rounds").table(&COLUMNS, self.rows());
        page.heading("The run").facts([
            ("Time", self.effort()),
            ("Teacher", self.teacher.clone()),
            ("Disk", bytes(self.disk_bytes)),
        ]);
        page
    }

    fn chart(&self) -> LineChart {
        let (mut points, mut sum) = (vec![(0.0, 0.0)], 0.0);
        for round in &self.rounds {
            let minute = round.outcome.ended / SECONDS_PER_MINUTE;
            points.extend([(minute, sum), (minute, sum + round.gain)]);
            sum += round.gain;
        }
        let span = [points[points.len() - 1].0, self.seconds / SECONDS_PER_MINUTE];
        let chart = LineChart::new("Elo over the start", "minutes", "Elo").line("sum of the rounds", points);
        let Some(elo) = self.decision.elo else { return chart };
        let error = self.decision.elo_error.unwrap_or(0.0);
        chart
            .line("the gate", span.map(|x| (x, elo)))
            .band("its error", span.map(|x| (x, elo - error, elo + error)))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // The work was printed as its round began.
        let shown = COLUMNS.len() - 1;
        f.write_str(&table::aligned(&COLUMNS[..shown], self.rows().map(|row| row[..shown].to_vec())))?;
        writeln!(f, "Teacher: {}", self.teacher)?;
        writeln!(
            f,
            "Run: {}, with {} and {} on disk",
            self.run.display(),
            self.effort(),
            bytes(self.disk_bytes)
        )?;
        write!(f, "{}", self.decision)
    }
}
