//! Smaller defaults for an engine so slow that the usual ones would take hours.

use anyhow::Result;

use super::effort::RACE_MATCHES;
use crate::games::{Backend, Limit, Player, Rules};
use crate::io::progress::count;
use crate::matches::{Pace, Race};
use crate::subject::Snapshot;

const MOST_RACE_SECONDS: f64 = 180.0;
const MOST_LABEL_SECONDS: f64 = 180.0;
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
        let pace = Pace::of(&snapshot.first_player(limit)?, &usual.conditions.rules, backend)?;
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
pub fn fewer_labels(teacher: &Player, usual: usize, backend: &Backend) -> Result<Option<usize>> {
    if teacher.is_in_process() {
        return Ok(None);
    }
    teacher.check_under(&Rules::default(), false)?;
    let seconds = usual as f64 * Pace::of(teacher, &Rules::default(), backend)?.seconds_per_search();
    let labels = (halved(usual as u64, seconds / MOST_LABEL_SECONDS) as usize).max(FEWEST_LABELS);
    let fewer = Some(labels).filter(|&labels| labels < usual);
    if fewer.is_some() {
        let labels = count(labels as u64);
        log::info!(
            "note: the teacher is slow, so it labels about {labels} positions; --positions sets your own"
        );
    }
    Ok(fewer)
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
