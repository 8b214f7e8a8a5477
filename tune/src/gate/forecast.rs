//! What a command says before its work: how long it will take, and the smallest gain that the gate can show.

use anyhow::Result;

use super::policy::Policy;
use super::sequential::{LONG_FACTOR, Test};
use crate::games::{Backend, Player};
use crate::io::progress::{count, duration};
use crate::matches::Pace;

/// A test of a change that gains nothing uses about this share of its cap, and one of a clear gain less.
const USUAL_SHARE_OF_CAP: f64 = 0.7;

pub struct Forecast {
    /// Of the method's own work.
    pub work_seconds: f64,
    pub changes_search: bool,
}

impl Forecast {
    /// `player` is the engine as it is now, if it can play. This settles the limit of the policy's test, so that a
    /// limit which the engine cannot play under is refused before the work.
    pub fn announce(&self, policy: &mut Policy, player: Option<&Player>, backend: &Backend) -> Result<()> {
        let Some(player) = player.filter(|_| policy.plays_games()) else {
            log::info!("Time: about {}. No games will test the result", duration(self.work_seconds));
            return Ok(());
        };
        let (player, test) = (policy.test.prepare(player, backend)?, &policy.test);
        let seconds_per_game = Pace::seconds_per_game_of(&player, &test.rules, backend)?;
        let first = test.cap() as f64 * seconds_per_game;
        let long = test.long_limit(player.limit, self.changes_search);
        let ladder =
            policy.ladder.as_ref().map_or(0.0, |ladder| ladder.total_games() as f64 * seconds_per_game);
        log::info!(
            "Time: about {}, gate included, and at most {}",
            duration(self.work_seconds + USUAL_SHARE_OF_CAP * first + ladder),
            duration(self.work_seconds + first + long.map_or(0.0, |_| LONG_FACTOR as f64 * first) + ladder)
        );
        log::info!("Gate: {}", test.describe(self.changes_search));
        if !player.limit.is_timed() {
            log::info!("note: a gain at {} may not hold on a clock", player.limit);
        }
        if test.is_blind() {
            let (usual, flag) = match test.bounds {
                Some(_) => (
                    Test { max_games: None, bounds: Some(Test::DEFAULT_VERIFY_BOUNDS), ..test.clone() },
                    "--verify",
                ),
                None => (Test { max_games: None, ..test.clone() }, "--confirm-games"),
            };
            log::warn!(
                "this budget is too small to show any likely gain\n  {flag}{} {} can show about {:.0} Elo, in at most {}",
                if test.bounds.is_some() { " --verify-games" } else { "" },
                usual.cap(),
                usual.smallest_gain(),
                duration(usual.cap() as f64 * seconds_per_game)
            );
        }
        Ok(())
    }
}

impl Test {
    /// For a test whose limit is settled.
    pub fn describe(&self, changes_search: bool) -> String {
        let Some(limit) = self.limit else { return String::new() };
        let long = self.long_limit(limit, changes_search);
        format!(
            "at most {} games at {limit}{}. The smallest gain that it can show is about {:.0} Elo",
            count(self.cap()),
            long.map_or(String::new(), |long| format!(", and if they show a gain, as many at {long}")),
            self.smallest_gain()
        )
    }
}
