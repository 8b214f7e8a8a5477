//! How many games choose among a run's candidates, and about how long its work takes.

use anyhow::Result;

use super::own_games::{self, MOVES_PER_POSITION};
use super::settings::Settings;
use super::stand_in;
use crate::games::{Backend, GameSettings, Limit, Player, Rules};
use crate::gate::Test;
use crate::matches::{Pace, Race};

/// A full race has this many matches, and each has this share of the gate's games.
pub const RACE_MATCHES: f64 = 3.0;
const RACE_SHARE: f64 = 0.2;
/// Evals rank much alike at any speed, so a race is fast. Only its winner meets the clock.
const RACE_NODES: u64 = 1000;
/// The time that a fit takes on one thread, for each position.
pub const FIT_SECONDS_PER_POSITION: f64 = 4e-5;
const USUAL_PROBED_FITS: f64 = 2.0;
/// Most races have fewer candidates, or matches that end early.
const USUAL_SHARE_OF_RACE: f64 = 0.6;
/// A guess at the time of one label on one thread, for a teacher that we did not build.
const USUAL_LABEL_SECONDS: f64 = 1e-3;

/// For a gate with this `test` and a cap of so many `games`. The user's book is kept fresh for the gate.
pub fn race_before(test: &Test, games: u64) -> Race {
    let limit = match test.limit {
        Some(Limit::Nodes(nodes)) => Limit::Nodes(nodes.div_ceil(2)),
        limit => limit.unwrap_or(Limit::Nodes(RACE_NODES)),
    };
    Race {
        max_games: 2 * (RACE_SHARE * games as f64 / 2.0).ceil() as u64,
        conditions: GameSettings { limit, book: None, rules: test.rules.clone() },
        seed: test.seed,
    }
}

/// The cost of a game of the race, counted in games of a gate at `limit`.
pub fn cost_of_race_game(limit: Limit) -> f64 {
    if matches!(limit, Limit::Nodes(_)) { 0.5 } else { 1.0 }
}

/// The cost of the gate and a full race, as a multiple of the gate's.
pub fn cost_of_all_games(limit: Limit) -> f64 {
    1.0 + RACE_MATCHES * RACE_SHARE * cost_of_race_game(limit)
}

/// A probed eval is fitted again each time that its model is corrected.
pub fn fitting_seconds(positions: usize, is_probed: bool, backend: &Backend) -> f64 {
    let fits = if is_probed { USUAL_PROBED_FITS } else { 1.0 };
    fits * positions as f64 * FIT_SECONDS_PER_POSITION / backend.local_threads as f64
}

pub fn labelling_seconds(settings: &Settings, labels: usize, backend: &Backend) -> Result<f64> {
    let each = match &settings.teacher {
        _ if settings.stand_in => {
            stand_in::PLAYED_PER_FITTED as f64 * seconds_per_label(&stand_in::look_alike(), true, backend)?
        }
        Some(teacher) if teacher.is_in_process() || teacher.is_built() => {
            seconds_per_label(teacher, settings.own_games, backend)?
        }
        _ => USUAL_LABEL_SECONDS / backend.threads() as f64,
    };
    Ok(labels as f64 * each)
}

/// With every thread at work.
pub fn seconds_per_label(teacher: &Player, own_games: bool, backend: &Backend) -> Result<f64> {
    if !own_games {
        return Ok(Pace::of(teacher, &Rules::default(), backend)?.seconds_per_search());
    }
    Ok(MOVES_PER_POSITION
        * Pace::of(&teacher.clone().with_least_hash()?, &own_games::rules(), backend)?.seconds_per_search())
}

pub fn racing_seconds(race: &Race, player: &Player, backend: &Backend) -> Result<f64> {
    let player = Player { limit: race.conditions.limit, ..player.clone() }.with_least_hash()?;
    let games = USUAL_SHARE_OF_RACE * RACE_MATCHES * race.max_games as f64;
    Ok(games * Pace::seconds_per_game_of(&player, &race.conditions.rules, backend)?)
}
