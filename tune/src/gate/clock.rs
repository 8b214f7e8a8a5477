//! The clock that games are played on when the user names no limit.

use std::sync::Arc;

use anyhow::{Context, Result};

use crate::games::{Backend, GameEnd, GameRecord, Job, Limit, Player, Rules, Seat};
use crate::io::interrupt::Interrupted;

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
/// After this share of the usual time of a game, little is left on the clocks.
const RUN_DOWN_SHARE: f64 = 0.5;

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
/// If it `may_lengthen`, the clock is doubled while that is so, or while the engine often runs out of time. It is also doubled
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
    let longest = if may_lengthen { MOST_DOUBLINGS } else { 0 };
    let clocks: Vec<_> =
        (0..=longest).map(|doublings| player.limit.stretched(f64::from(1 << doublings))).collect();
    let last = clocks[clocks.len() - 1];
    let trial = |limit| {
        if limit != clocks[0] {
            log::info!("The engine needs a longer clock, so it is tried at {limit}");
        }
        conduct(&Player { limit, ..player.clone() }, limit != last, rules, backend)
    };
    shortest_playable(&clocks, trial)?.with_context(|| {
        format!("{} forfeits on its first move at {last}\n  give a limit that it can play under, with --tc or --movetime", player.name)
    })
}

/// Whether the player moves in time on its clock, and uses it.
pub(super) fn thinks(player: &Player, rules: &Rules, backend: &Backend) -> Result<bool> {
    Ok(matches!(conduct(player, true, rules, backend)?, Conduct::Thinks))
}

/// How an engine does on a clock.
#[derive(Clone, Copy)]
enum Conduct {
    Forfeits,
    /// It moves in time, but was not seen to think.
    Moves,
    Thinks,
}

/// The first clock on which the engine thinks, or else the first on which it moves.
fn shortest_playable(clocks: &[Limit], trial: impl Fn(Limit) -> Result<Conduct>) -> Result<Option<Limit>> {
    let mut fallback = None;
    for &limit in clocks {
        match trial(limit)? {
            Conduct::Forfeits => {}
            Conduct::Moves => fallback = fallback.or(Some(limit)),
            Conduct::Thinks => return Ok(Some(limit)),
        }
    }
    Ok(fallback)
}

/// Without `whole_games`, only the first move is tried.
fn conduct(player: &Player, whole_games: bool, rules: &Rules, backend: &Backend) -> Result<Conduct> {
    let play = |max_moves| trial_games(player, Rules { max_moves, ..rules.clone() }, backend);
    if play(Some(1))?.iter().all(|game| game.ending.is_forfeit()) {
        return Ok(Conduct::Forfeits);
    } else if !whole_games {
        return Ok(Conduct::Moves);
    }
    let games = play(rules.max_moves)?;
    let late = games.iter().filter(|game| game.ending == GameEnd::TimeLoss).count();
    let micros: Vec<_> = games.iter().flat_map(|game| &game.moves).map(|it| it.micros as f64).collect();
    let usual_micros = 1e6 * player.limit.seconds_per_game().unwrap_or(0.0) / USUAL_PLIES;
    Ok(if 2 * late >= games.len() || games.iter().any(|game| has_no_move_in_time(game, player.limit)) {
        Conduct::Forfeits
    } else if micros.iter().sum::<f64>() < LEAST_SHARE_USED * usual_micros * micros.len() as f64 {
        Conduct::Moves
    } else {
        Conduct::Thinks
    })
}

/// With its clock run down, an engine may answer before it has searched any move.
fn has_no_move_in_time(game: &GameRecord, limit: Limit) -> bool {
    let micros: u64 = game.moves.iter().map(|played| played.micros).sum();
    let is_run_down =
        limit.seconds_per_game().is_some_and(|seconds| micros as f64 > 1e6 * seconds * RUN_DOWN_SHARE);
    game.ending == GameEnd::IllegalMove && is_run_down
}

fn trial_games(player: &Player, rules: Rules, backend: &Backend) -> Result<Vec<GameRecord>> {
    let mut executor = backend.executor();
    executor.submit(Job::trial(Seat::new(&Arc::new(player.clone())), TRIAL_GAMES, rules)?);
    Ok(executor.next()?.ok_or(Interrupted)?.games)
}

#[cfg(test)]
mod tests {
    use super::Conduct::{Forfeits, Moves, Thinks};
    use super::*;
    use crate::games::{Book, GameResult, PlayedMove};

    #[test]
    fn an_illegal_move_is_put_down_to_the_clock_only_once_that_has_run_down() {
        let game = |ending, micros| GameRecord {
            opening: Book::open(None, 1).unwrap().opening(0),
            white_seat: 0,
            moves: vec![PlayedMove {
                uci: "e2e4".into(),
                score: None,
                depth: 1,
                nodes: 1,
                micros,
                is_random: false,
            }],
            result: GameResult::WhiteWins,
            ending,
            fault: None,
        };
        assert!(has_no_move_in_time(&game(GameEnd::IllegalMove, 2_000_000), clock_of(1000)));
        assert!(!has_no_move_in_time(&game(GameEnd::IllegalMove, 100_000), clock_of(1000)));
        assert!(!has_no_move_in_time(&game(GameEnd::TimeLoss, 2_000_000), clock_of(1000)));
        assert!(!has_no_move_in_time(&game(GameEnd::IllegalMove, 2_000_000), Limit::Nodes(100)));
    }

    #[test]
    fn a_clock_is_lengthened_only_if_that_makes_the_engine_play_or_think() {
        let clocks = [1000, 2000, 4000].map(clock_of);
        for (conducts, chosen) in [
            ([Thinks, Thinks, Thinks], Some(0)),
            ([Forfeits, Moves, Thinks], Some(2)),
            ([Forfeits, Moves, Moves], Some(1)),
            ([Forfeits, Forfeits, Forfeits], None),
        ] {
            let trial = |limit| Ok(conducts[clocks.iter().position(|&it| it == limit).unwrap()]);
            assert_eq!(shortest_playable(&clocks, trial).unwrap(), chosen.map(|at: usize| clocks[at]));
        }
    }
}
