//! Test suites: positions with a known answer, put to one player. `problem` reads an EPD line and judges a move, and
//! this file runs them all and counts the solved ones.

mod problem;

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;

pub use problem::{Problem, read_suite};

use crate::games::{Analyser, Answer, Player, Rules, Score};
use crate::io::interrupt;
use crate::io::progress::{Progress, count};

/// Unsolved positions named in the text; the JSON has them all.
const MAX_LISTED: usize = 20;

#[derive(Debug, Serialize)]
pub struct SuiteResult {
    pub solved: usize,
    pub total: usize,
    pub nodes: u64,
    /// For a suite that grades its moves, as STS does.
    pub points: Option<u64>,
    pub max_points: Option<u64>,
    /// For a mate suite: how often the player announced a mate that was short enough.
    pub mates_found: Option<usize>,
    /// Positions on which the engine crashed, hung or answered illegally. They are unsolved.
    pub forfeits: usize,
    pub seconds: f64,
    pub positions: Vec<Attempt>,
}

#[derive(Debug, Default, Serialize)]
pub struct Attempt {
    pub id: String,
    pub solved: bool,
    /// `None` after a forfeit.
    #[serde(rename = "move")]
    pub played: Option<String>,
    pub score: Option<Score>,
    pub depth: u32,
    pub nodes: u64,
    #[serde(skip)]
    points: u64,
    #[serde(skip)]
    mate_found: bool,
}

pub fn run_suite(
    problems: &[Problem],
    player: &Player,
    rules: &Rules,
    threads: usize,
) -> Result<SuiteResult> {
    let analyser = Analyser::start(player, rules, threads.min(problems.len()))?;
    interrupt::install();
    let started = Instant::now();
    let positions: Vec<_> = problems.iter().map(|problem| problem.position).collect();
    let answers = analyser.analyse(&positions, &Progress::new("positions", Some(problems.len() as u64)))?;
    let attempts = problems.iter().zip(answers).map(|(problem, answer)| attempt(problem, answer, player));
    Ok(SuiteResult::new(problems, attempts.collect(), started.elapsed()))
}

fn attempt(problem: &Problem, answer: Answer, player: &Player) -> Attempt {
    let id = problem.id.clone();
    match answer {
        Ok((mv, played)) => Attempt {
            id,
            solved: problem.is_solved_by(mv, played.score),
            points: problem.points_for(mv),
            mate_found: problem.is_mate_found(played.score),
            played: Some(played.uci),
            score: played.score,
            depth: played.depth,
            nodes: played.nodes,
        },
        Err(fault) => {
            log::warn!("{} forfeits {id}: it {fault}", player.name);
            Attempt { id, ..Attempt::default() }
        }
    }
}

impl SuiteResult {
    fn new(problems: &[Problem], positions: Vec<Attempt>, time: Duration) -> Self {
        let how_many =
            |counts: fn(&Attempt) -> bool| positions.iter().filter(|attempt| counts(attempt)).count();
        let max_points = Some(problems.iter().map(Problem::max_points).sum()).filter(|&points| points > 0);
        let has_mates = problems.iter().any(|problem| problem.mate_in.is_some());
        Self {
            solved: how_many(|attempt| attempt.solved),
            total: positions.len(),
            nodes: positions.iter().fold(0, |sum, attempt| attempt.nodes.saturating_add(sum)),
            points: max_points.map(|_| positions.iter().map(|attempt| attempt.points).sum()),
            max_points,
            mates_found: has_mates.then(|| how_many(|attempt| attempt.mate_found)),
            forfeits: how_many(|attempt| attempt.played.is_none()),
            seconds: time.as_secs_f64(),
            positions,
        }
    }
}

impl fmt::Display for SuiteResult {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let share = |part: f64, whole: f64| format!("{part} of {whole} ({:.1}%)", 100.0 * part / whole);
        writeln!(f, "Solved: {}", share(self.solved as f64, self.total as f64))?;
        if let Some((points, max)) = self.points.zip(self.max_points) {
            writeln!(f, "Points: {}", share(points as f64, max as f64))?;
        }
        if let Some(mates) = self.mates_found {
            writeln!(f, "Mates announced: {mates}")?;
        }
        writeln!(f, "Nodes: {} in {:.1} s", count(self.nodes), self.seconds)?;
        if self.forfeits > 0 {
            writeln!(f, "Forfeits: {}", self.forfeits)?;
        }
        let unsolved: Vec<_> = self
            .positions
            .iter()
            .filter(|attempt| !attempt.solved)
            .map(|attempt| attempt.id.as_str())
            .collect();
        match unsolved.split_at_checked(MAX_LISTED) {
            Some((shown, rest @ [_, ..])) => {
                writeln!(f, "Unsolved: {} and {} more (see --json)", shown.join(", "), rest.len())
            }
            _ if unsolved.is_empty() => Ok(()),
            _ => writeln!(f, "Unsolved: {}", unsolved.join(", ")),
        }
    }
}
