//! Test suites: positions with a known answer, put to one player.

mod problem;

use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rayon::ThreadPoolBuilder;
use serde::Serialize;
use temper_engine::internal::board::Game;

pub use problem::{Problem, read_suite};

use super::clock::Clock;
use super::contender::{Berth, Turn};
use super::executor::STACK_BYTES;
use super::play::admit;
use super::{Cancel, Opening, Player, Rules, Score, warn_if_oversubscribed};
use crate::run::interrupt;
use crate::run::progress::{Progress, count};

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

/// Every position starts from cleared tables, so the thread count changes nothing.
pub fn run_suite(
    problems: &[Problem],
    player: &Player,
    rules: &Rules,
    threads: usize,
) -> Result<SuiteResult> {
    player.check_under(rules, problems.iter().any(|problem| problem.position.is_chess960()))?;
    warn_if_oversubscribed(player.limit, threads.saturating_mul(player.threads()));
    interrupt::install();
    let started = Instant::now();
    let progress = Progress::new("positions", Some(problems.len() as u64));
    let (next, attempts) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let pool =
        ThreadPoolBuilder::new().num_threads(threads.min(problems.len())).stack_size(STACK_BYTES).build();
    let outcomes = pool.context("cannot start threads")?.broadcast(|_| -> Result<()> {
        let mut berth = Berth::default();
        loop {
            let at = next.fetch_add(1, Relaxed);
            let Some(problem) = problems.get(at).filter(|_| !interrupt::requested()) else { return Ok(()) };
            let attempt = attempt(problem, player, rules, &mut berth, &progress)?;
            attempts.lock().expect("no thread panics while it holds the lock").push((at, attempt));
            progress.add(1);
        }
    });
    interrupt::check()?;
    outcomes.into_iter().collect::<Result<()>>()?;
    let mut attempts = attempts.into_inner()?;
    attempts.sort_by_key(|&(at, _)| at);
    Ok(SuiteResult::new(
        problems,
        attempts.into_iter().map(|(_, attempt)| attempt).collect(),
        started.elapsed(),
    ))
}

fn attempt(
    problem: &Problem,
    player: &Player,
    rules: &Rules,
    berth: &mut Berth,
    progress: &Progress,
) -> Result<Attempt> {
    let (game, opening) = (Game::new(problem.position), Opening::new(&problem.position, &[]));
    let mut clock = Clock::new(player.limit, rules);
    let reply = berth
        .ready(player, &[], opening.chess960, &Cancel::default())?
        .think(&Turn::alone(&game, &opening, &clock));
    interrupt::check()?;
    let id = problem.id.clone();
    match reply.and_then(|played| Ok((admit(&played, &game, &mut clock)?, played))) {
        Ok((mv, played)) => Ok(Attempt {
            id,
            solved: problem.is_solved_by(mv, played.score),
            points: problem.points_for(mv),
            mate_found: problem.is_mate_found(played.score),
            played: Some(played.uci),
            score: played.score,
            depth: played.depth,
            nodes: played.nodes,
        }),
        Err(fault) => {
            progress.say(&format!("warning: {} forfeits {id}: it {fault}", player.name));
            berth.evict();
            Ok(Attempt { id, ..Attempt::default() })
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
