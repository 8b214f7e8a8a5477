//! Defaults that suit an engine's speed. With the usual ones, a slow engine would take hours.

use anyhow::Result;

use super::effort::{RACE_MATCHES, seconds_per_label};
use super::probe::{Cost, weights};
use super::settings::Settings;
use crate::games::{Backend, Limit, Player, Rules};
use crate::io::progress::count;
use crate::matches::{Pace, Race};
use crate::subject::Snapshot;

const MOST_RACE_SECONDS: f64 = 180.0;
const MOST_LABEL_SECONDS: f64 = 180.0;
const MOST_GAME_SECONDS: f64 = 360.0;
const MOST_PROBE_SECONDS: f64 = 360.0;
/// The nodes of a move in an engine's own games, if it has the time.
const OWN_GAME_NODES: [u64; 3] = [800, 2000, 5000];
/// With less, the games would tell nothing and the fit would find nothing, so the time is spent.
const FEWEST_NODES: u64 = 125;
const FEWEST_GAMES: u64 = 60;
const FEWEST_LABELS: usize = 10_000;

/// Lowers the nodes of the race, and then its games. What the user has typed stays.
pub fn shorten_race(
    race: &mut Race,
    [is_limit_typed, are_games_typed]: [bool; 2],
    snapshot: &Snapshot,
    backend: &Backend,
) -> Result<()> {
    let usual = race.clone();
    let excess_at = |limit| {
        let pace =
            Pace::of(&snapshot.first_player(limit)?.with_least_hash()?, &usual.conditions.rules, backend)?;
        anyhow::Ok(RACE_MATCHES * usual.max_games as f64 * pace.seconds_per_game / MOST_RACE_SECONDS)
    };
    let mut excess = excess_at(usual.conditions.limit)?;
    if let (Limit::Nodes(nodes), true) = (usual.conditions.limit, excess > 1.0 && !is_limit_typed) {
        race.conditions.limit = Limit::Nodes(halved(nodes, excess).max(FEWEST_NODES));
        excess = excess_at(race.conditions.limit)?;
    }
    if !are_games_typed {
        race.max_games = halved(usual.max_games, excess).max(FEWEST_GAMES).next_multiple_of(2);
    }
    if *race != usual {
        log::info!(
            "note: the engine is slow, so each match between candidates has at most {} games at {}",
            count(race.max_games),
            race.conditions.limit
        );
    }
    Ok(())
}

/// Fewer labels than `usual`, if the teacher needs that.
pub fn fewer_labels(
    teacher: &Player,
    usual: usize,
    own_games: bool,
    backend: &Backend,
) -> Result<Option<usize>> {
    if teacher.is_in_process() {
        return Ok(None);
    }
    teacher.check_under(&Rules::default(), false)?;
    let labels = (halved(usual as u64, excess_of_labels(teacher, usual, own_games, backend)?) as usize)
        .max(FEWEST_LABELS);
    let fewer = Some(labels).filter(|&labels| labels < usual);
    if fewer.is_some() {
        let labels = count(labels as u64);
        log::info!(
            "note: the teacher is slow, so it labels about {labels} positions; --positions sets your own"
        );
    }
    Ok(fewer)
}

/// How many times as long as they may take so many labels take.
fn excess_of_labels(teacher: &Player, labels: usize, own_games: bool, backend: &Backend) -> Result<f64> {
    let seconds = labels as f64 * seconds_per_label(teacher, own_games, backend)?;
    Ok(seconds / if own_games { MOST_GAME_SECONDS } else { MOST_LABEL_SECONDS })
}

/// The deepest search at which the engine plays the `positions` of its own games in time. A program spends time on each
/// move besides its search, so that is often deeper than a teacher's. `None` if there is none, or if it obeys only
/// limits of time: a few milliseconds are lost in the reserve that most engines keep.
pub fn deepest_for_own_games(
    teacher: &Player,
    positions: usize,
    snapshot: &Snapshot,
    backend: &Backend,
) -> Result<Option<Limit>> {
    if teacher.limit.is_timed() || excess_of_labels(teacher, positions, true, backend)? > 1.0 {
        log::info!("note: the engine cannot play enough short games of its own, so a stand-in plays them");
        return Ok(None);
    }
    let mut best = teacher.limit;
    for nodes in OWN_GAME_NODES {
        let player = snapshot.first_player(Limit::Nodes(nodes))?;
        if excess_of_labels(&player, positions, true, backend)? > 1.0 {
            break;
        }
        best = player.limit;
    }
    Ok(Some(best))
}

/// Fewer positions than the usual ones, if the eval is too slow to probe on them and on as many of a teacher.
pub fn fewer_positions(settings: &Settings, snapshot: &Snapshot) -> Result<Option<usize>> {
    let Some(source) = snapshot.source() else { return Ok(None) };
    let (usual, cost) =
        (settings.usual_positions(), Cost::of(source, &weights::model(source.0, &settings.options)?)?);
    let excess = 2.0 * usual as f64 * cost.each_position / MOST_PROBE_SECONDS;
    Ok(Some((halved(usual as u64, excess) as usize).max(FEWEST_LABELS))
        .filter(|&positions| positions < usual))
}

/// Halves until `excess` is gone. Whole halvings keep the noise of the timing from changing the run.
fn halved(amount: u64, excess: f64) -> u64 {
    amount / (excess.ceil() as u64).next_power_of_two()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_halved_just_until_it_fits() {
        let excesses = [0.0, 1.0, 1.01, 2.0, 3.5, 4.5];
        assert_eq!(excesses.map(|excess| halved(2000, excess)), [2000, 2000, 1000, 1000, 500, 250]);
    }
}
