//! What a command says before its work: how long it will take, and the smallest gain that the gate can show.

use std::path::Path;

use anyhow::Result;

use super::policy::Policy;
use super::sequential::{LONG_FACTOR, Test};
use crate::games::{Backend, Player};
use crate::io::progress::{self, count, duration};
use crate::matches::Pace;

/// Even a large gain or loss takes about this share of the games that a test may still play.
const LEAST_SHARE_OF_CAP: f64 = 0.07;
/// About the share of a second test's games that are played, counting the runs that never reach it as none.
const LIKELY_SHARE_OF_LONG_TEST: f64 = 0.15;

pub struct Forecast {
    /// The time that the method's own work will still take.
    pub work_seconds: f64,
    pub changes_search: bool,
}

impl Forecast {
    /// `player` is the engine as it is now, if it can play. This settles the limit of the policy's test, so that a
    /// limit which the engine cannot play under is refused before the work. Gives the seconds that the gate will take.
    pub fn announce(
        &self,
        run: &Path,
        policy: &mut Policy,
        player: Option<&Player>,
        backend: &Backend,
    ) -> Result<f64> {
        let work = self.work_seconds;
        let Some(player) = player.filter(|_| policy.plays_games()) else {
            log::info!("Time: about {}. No games will test the result", duration(work));
            progress::expect_stage(work, 0.0);
            return Ok(0.0);
        };
        let (player, test) = (policy.test.prepare(player, backend)?, &policy.test);
        let seconds_per_game = Pace::seconds_per_game_of(&player, &test.rules, backend)?;
        let [first, long] = test.games_left(run).map(|games| games as f64 * seconds_per_game);
        let long =
            test.long_limit(player.limit, self.changes_search).map_or(0.0, |_| LONG_FACTOR as f64 * long);
        let ladder = policy.ladder.as_ref().map_or(0.0, |it| it.total_games() as f64 * seconds_per_game);
        // A test stops as soon as its result is clear. This mean is off by the same factor from both extremes.
        let least = work + LEAST_SHARE_OF_CAP * if first > 0.0 { first } else { long };
        let likely = (least
            * (work + first + ladder + if first > 0.0 { LIKELY_SHARE_OF_LONG_TEST * long } else { long }))
        .sqrt();
        let most =
            format!(", or up to {} if the gate's games are close", duration(work + first + long + ladder));
        log::info!(
            "Time: about {}{}",
            duration(likely.max(1.0)),
            if first + long > 0.0 { &most } else { "" }
        );
        progress::expect_stage(work, likely - work);
        log::info!("Gate: {}", test.describe(self.changes_search));
        if !player.limit.is_timed() {
            log::info!("note: a gain at {} may not hold on a clock", player.limit);
        }
        if test.is_blind() && !test.is_screening {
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
        Ok(likely - work)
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
