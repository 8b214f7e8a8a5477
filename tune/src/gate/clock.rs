//! The clock that games are played on when the user names no limit.

use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::games::{Backend, Book, GameEnd, Job, Limit, Player, Rules, Seat};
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

/// The player's limit, if it can find a move under it. An engine that keeps a fixed reserve cannot on a short clock,
/// which is then doubled if it `may_lengthen`. So is one on which it often loses on time.
pub fn playable_clock(
    player: &Player,
    may_lengthen: bool,
    rules: &Rules,
    backend: &Backend,
) -> Result<Limit> {
    let (mut player, mut doublings) = (player.clone(), 0);
    while player.limit.is_timed()
        && !player.is_in_process()
        && !can_play(&player, may_lengthen && doublings < MOST_DOUBLINGS, rules, backend)?
    {
        ensure!(
            may_lengthen && doublings < MOST_DOUBLINGS,
            "{} forfeits on its first move at {}\n  give a limit that it can play under, with --tc or --movetime",
            player.name,
            player.limit
        );
        (player.limit, doublings) = (player.limit.stretched(2.0), doublings + 1);
    }
    Ok(player.limit)
}

/// Whether it makes its first move in some trial game, and with `whole_games`, whether it finishes most of them in time.
fn can_play(player: &Player, whole_games: bool, rules: &Rules, backend: &Backend) -> Result<bool> {
    let (book, seat) = (Book::open(None, seeds::FIXED)?, Seat::new(&Arc::new(player.clone())));
    let endings = |max_moves| {
        let (mut executor, openings) =
            (backend.executor(), (0..TRIAL_GAMES).map(|index| book.opening(index)).collect());
        executor.submit(Job::self_play(seat.clone(), openings, Rules { max_moves, ..rules.clone() }));
        anyhow::Ok(
            executor.next()?.ok_or(Interrupted)?.games.iter().map(|game| game.ending).collect::<Vec<_>>(),
        )
    };
    let is_often_late = |endings: Vec<GameEnd>| {
        2 * endings.iter().filter(|&&it| it == GameEnd::TimeLoss).count() >= endings.len()
    };
    Ok(endings(Some(1))?.iter().any(|it| !it.is_forfeit())
        && !(whole_games && is_often_late(endings(rules.max_moves)?)))
}
