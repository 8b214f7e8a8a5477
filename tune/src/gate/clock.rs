//! The clock that games are played on when the user names no limit.

use std::sync::Arc;

use anyhow::{Context, Result};

use crate::games::{Backend, Book, GameEnd, GameRecord, Job, Limit, Player, Rules, Seat};
use crate::io::interrupt::Interrupted;
use crate::io::seeds;

const SHORTEST_IN_PROCESS_MS: u64 = 200;
/// SPSA learns more from twice the games than from games twice as long (docs/measurements.md).
const TUNING_IN_PROCESS_MS: u64 = 100;
/// A program loses some of each move's time to the talk with it, and many keep a fixed reserve.
const SHORTEST_FOR_A_PROGRAM_MS: u64 = 1000;
/// A clock that is too short is doubled at most this often.
const MOST_DOUBLINGS: u32 = 6;
const TRIAL_GAMES: u64 = 4;
const USUAL_PLIES: f64 = 120.0;
/// An engine thinks if its moves take this share of what the clock gives them.
const LEAST_SHARE_USED: f64 = 0.15;

/// So many milliseconds, with a hundredth of them as the increment.
pub fn clock_of(millis: u64) -> Limit {
    let text = format!("{}+{}", millis as f64 / 1e3, (millis / 100) as f64 / 1e3);
    Limit::parse_clock(&text).expect("the time control is valid")
}

pub fn shortest_clock(player: &Player) -> Limit {
    clock_of(if player.is_in_process() { SHORTEST_IN_PROCESS_MS } else { SHORTEST_FOR_A_PROGRAM_MS })
}

/// The clock of games that only suggest values. The gate then judges those on its own clock.
pub fn tuning_clock(player: &Player) -> Limit {
    if player.is_in_process() { clock_of(TUNING_IN_PROCESS_MS) } else { shortest_clock(player) }
}

/// The player's limit, if it can find a move under it. An engine that keeps a fixed reserve cannot on a short clock.
///
/// If it `may_lengthen`, the clock is doubled while that is so, or while the engine often loses on time. It is also doubled
/// if the engine then starts to think, as games of instant moves say nothing about strength on a clock.
pub fn playable_clock(
    player: &Player,
    may_lengthen: bool,
    rules: &Rules,
    backend: &Backend,
) -> Result<Limit> {
    if !player.limit.is_timed() || player.is_in_process() {
        return Ok(player.limit);
    }
    let (mut limit, mut unused) = (player.limit, None);
    for doublings in 0..=if may_lengthen { MOST_DOUBLINGS } else { 0 } {
        limit = player.limit.stretched(f64::from(1 << doublings));
        if doublings > 0 {
            log::info!("The engine needs a longer clock, so it is tried at {limit}");
        }
        let play = |max_moves| {
            trial_games(&Player { limit, ..player.clone() }, Rules { max_moves, ..rules.clone() }, backend)
        };
        if play(Some(1))?.iter().all(|game| game.ending.is_forfeit()) {
            continue;
        } else if !may_lengthen || doublings == MOST_DOUBLINGS {
            return Ok(unused.unwrap_or(limit));
        }
        let games = play(rules.max_moves)?;
        let late = games.iter().filter(|game| game.ending == GameEnd::TimeLoss).count();
        let micros: Vec<_> = games.iter().flat_map(|game| &game.moves).map(|it| it.micros as f64).collect();
        let usual_micros = 1e6 * limit.seconds_per_game().unwrap_or(0.0) / USUAL_PLIES;
        if 2 * late >= games.len() {
            continue;
        } else if micros.iter().sum::<f64>() >= LEAST_SHARE_USED * usual_micros * micros.len() as f64 {
            return Ok(limit);
        }
        unused.get_or_insert(limit);
    }
    unused.with_context(|| {
        format!("{} forfeits on its first move at {limit}\n  give a limit that it can play under, with --tc or --movetime", player.name)
    })
}

fn trial_games(player: &Player, rules: Rules, backend: &Backend) -> Result<Vec<GameRecord>> {
    let (book, seat) = (Book::open(None, seeds::FIXED)?, Seat::new(&Arc::new(player.clone())));
    let mut executor = backend.executor();
    executor.submit(Job::self_play(seat, (0..TRIAL_GAMES).map(|index| book.opening(index)).collect(), rules));
    Ok(executor.next()?.ok_or(Interrupted)?.games)
}
