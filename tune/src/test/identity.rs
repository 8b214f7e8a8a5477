//! For two sides with the same bench: whether they search alike, and which is faster.

use std::fs;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::outcome::Speed;
use crate::games::{Backend, Bench, Executor, Job, Limit, PlayedMove, Player, Rules, Seat, UciProgram};
use crate::io::interrupt::Interrupted;
use crate::io::progress::Progress;
use crate::stats::mean_and_error;
use crate::subject::with_obeyed_limit;

const GAMES: u64 = 6;
const LIMIT: Limit = Limit::Nodes(10_000);
/// Benches are run until there are the most pairs, or the fewest once the time is spent.
const FEWEST_PAIRS: usize = 4;
const MOST_PAIRS: usize = 12;
const ENOUGH_TIME: Duration = Duration::from_secs(60);

/// Whether each side plays the same games against itself, with the same scores and nodes.
pub fn play_alike(sides: &[Player; 2], backend: &Backend) -> Result<bool> {
    let mut executor = Executor::local(backend.local_threads);
    for side in sides {
        let player = with_obeyed_limit(Player { limit: LIMIT, ..side.clone() })?;
        if player.limit.is_timed() {
            return Ok(false);
        }
        // Endings are played out, as a patch may act only there.
        let rules = Rules { resign: None, draw: None, ..Rules::default() };
        executor.submit(Job::trial(Seat::new(&Arc::new(player)), GAMES, rules)?);
    }
    let mut moves = || {
        let games = executor.next()?.ok_or(Interrupted)?.games.into_iter();
        anyhow::Ok(
            games
                .flat_map(|game| game.moves)
                .map(|played| PlayedMove { micros: 0, ..played })
                .collect::<Vec<_>>(),
        )
    };
    let (new, base) = (moves()?, moves()?);
    Ok(new == base && !new.is_empty())
}

/// The sides take turns at going first, so that a drift in the machine's speed favours neither.
pub fn speed(sides: [&UciProgram; 2]) -> Result<Speed> {
    let (started, mut gains) = (Instant::now(), Vec::new());
    let progress = Progress::new("pairs of benches", None);
    while gains.len() < FEWEST_PAIRS || (gains.len() < MOST_PAIRS && started.elapsed() < ENOUGH_TIME) {
        let mut speeds = [0.0; 2];
        for side in [gains.len() % 2, 1 - gains.len() % 2] {
            speeds[side] =
                bench_of_fresh_copy(sides[side])?.context("a second bench gave no count")?.nodes_per_second;
        }
        gains.push((speeds[0] / speeds[1]).ln());
        progress.add(1);
    }
    let (mean, error) = mean_and_error(&gains);
    Ok(Speed { ratio: mean.exp(), error: error * mean.exp(), pairs: gains.len() })
}

/// Where a file lies in memory can cost several percent, in every run of it. With a copy for each run, the error bar
/// includes that.
fn bench_of_fresh_copy(program: &UciProgram) -> Result<Option<Bench>> {
    let own = program.executable();
    if !own.starts_with(&program.dir) {
        return Bench::of(program);
    }
    let copy = own.with_file_name(format!("fresh-{}", own.file_name().unwrap_or_default().display()));
    fs::copy(own, &copy).with_context(|| format!("cannot write {}", copy.display()))?;
    let bench = Bench::of(&UciProgram { copy: Some(copy.clone()), ..program.clone() });
    fs::remove_file(copy).ok();
    bench
}
