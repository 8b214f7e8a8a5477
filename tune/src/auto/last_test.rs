//! The gate at the end of a run: its share of the budget, its clock and its games.

use anyhow::Result;

use super::planner::rounded;
use super::settings::{Settings, Stage};
use crate::games::{Backend, Player};
use crate::gate::{LONG_FACTOR, Policy, Test, clock_of, playable_clock, shortest_clock};
use crate::io::seeds;

/// The gate's share of the budget. Search values are tested twice, the second time in much longer games.
const SHARE: f64 = 0.1;
const SHARE_WITH_SPSA: f64 = 0.2;
/// A test that accepts usually ends before this share of its cap, so the cap may be that much larger than the time.
const USUAL_SHARE_OF_CAP: f64 = 0.5;
const LONGEST_CLOCK_MS: u64 = 60_000;
const FEWEST_GAMES: u64 = 20;

pub fn share(settings: &Settings) -> f64 {
    if tests_twice(settings) { SHARE_WITH_SPSA } else { SHARE }
}

fn tests_twice(settings: &Settings) -> bool {
    settings.stages.contains(&Stage::Spsa)
}

/// The user's policy, with a clock and a cap that suit the budget unless they were typed. A large budget gets the
/// gate's usual games on a longer clock.
pub fn policy(settings: &Settings, player: &Player, backend: &Backend) -> Result<Policy> {
    let mut policy = settings.gate.clone();
    let test = &mut policy.test;
    let cost = if tests_twice(settings) { (1 + LONG_FACTOR) as f64 * USUAL_SHARE_OF_CAP } else { 1.0 };
    let seconds = settings.seconds * share(settings) * backend.threads() as f64 / cost;
    let games_at = |player: &Player| seconds / player.limit.seconds_per_game().expect("the test is timed");
    let mut player = Player { limit: test.limit.unwrap_or_else(|| shortest_clock(player)), ..player.clone() };
    if test.limit.is_none() && games_at(&player) > Test::DEFAULT_GAMES as f64 {
        let games_at_a_second = games_at(&Player { limit: clock_of(1000), ..player.clone() });
        player.limit =
            clock_of(rounded(1e3 * games_at_a_second / Test::DEFAULT_GAMES as f64).min(LONGEST_CLOCK_MS));
        player.limit = playable_clock(&player, true, &test.rules, backend)?;
    } else {
        player = test.prepare(&player, backend)?;
    }
    test.limit = Some(player.limit);
    if test.bounds.is_none() {
        test.max_games.get_or_insert(rounded(games_at(&player)).max(FEWEST_GAMES));
    }
    // Rounds are numbered from 1, so no round has this seed.
    test.seed = seeds::derive(settings.seed, 0);
    Ok(policy)
}

pub fn warn_if_blind(settings: &Settings, policy: &Policy) {
    let usual = Test { max_games: None, ..policy.test.clone() };
    if policy.plays_games() && policy.test.is_blind() && settings.gate.test.max_games.is_none() {
        let seconds = settings.seconds * usual.cap() as f64 / policy.test.cap() as f64;
        log::warn!(
            "this budget is too small to show any likely gain\n  --time {}m can show about {:.0} Elo",
            (seconds / 60.0).ceil(),
            usual.smallest_gain()
        );
    }
}
