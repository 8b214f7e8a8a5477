//! The sequential test: its limits, its bounds and its error rates.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::clock::{playable_clock, shortest_clock, thinks};
use crate::games::{Backend, GameSettings, Limit, Player, Rules};
use crate::stats::{Bounds, Model, NELO_PER_DEVIATION, Sprt};
use crate::subject::with_obeyed_limit;

/// Search values can win short games and lose long ones, so they are tested again with this many times the time.
pub const LONG_FACTOR: u64 = 5;
/// The same for a depth limit. Each further ply a little more than doubles a search.
pub const LONG_PLIES: u32 = 2;
/// The chance that the first test of a change accepts it if it gains nothing, and the factor on that chance for each
/// further test of the same change. All of them together stay below 1 in 20.
const FIRST_ALPHA: f64 = 0.035;
const ALPHA_FACTOR: f64 = 0.25;
/// A round of `tune auto` only chooses a candidate, which must pass the strict test later.
const SCREENING_ALPHA: f64 = 0.25;
/// The chance of rejecting a change that gains as much as the upper bound.
const BETA: f64 = 0.1;
/// In normalized Elo. Beyond it, a few lucky pairs would count for more than they should.
const WIDEST_BOUND: f64 = 150.0;
/// A test is replaced once a raised budget can show a gain that is this many times smaller.
const FINER_FACTOR: f64 = 2.0;
/// Tuning an engine that already works seldom gains more Elo than this in one run.
const LARGEST_LIKELY_GAIN: f64 = 50.0;
/// This ratio holds in fast games from the built-in openings.
const NORMALIZED_PER_ELO: f64 = 1.2;
/// In megabytes. It holds the searches of a few moves on the gate's clocks.
const SMALL_HASH: i64 = 4;
/// It is known to be near the edge of its clock, and one trial may miss forfeits that would later stop the test.
const TRIALS_OF_A_SLOW_ENGINE: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Test {
    /// `None` until [`Test::prepare`] has chosen a clock, unless the user typed a limit.
    pub limit: Option<Limit>,
    pub book: Option<PathBuf>,
    pub rules: Rules,
    /// The book of this seed is played from its far end, so a method with the same seed has not met the openings.
    pub seed: u64,
    /// At each limit. `None` takes the default.
    pub max_games: Option<u64>,
    /// Those of `--verify`. Without them, the bounds follow from the cap on games.
    pub bounds: Option<Bounds>,
    /// A lenient test at one limit, for a candidate that is not yet written to the user's files.
    pub is_screening: bool,
    /// Both sides get a small hash table. An engine that is slow on a short clock often spends its time clearing one.
    pub has_small_hash: bool,
}

impl Test {
    /// Enough to accept a gain of 30 Elo at both limits about 9 times in 10.
    pub const DEFAULT_GAMES: u64 = 1500;
    /// Three times the games that [0, 10] takes when the truth lies on a bound.
    pub const DEFAULT_VERIFY_GAMES: u64 = 20_000;
    pub const DEFAULT_VERIFY_BOUNDS: Bounds = Bounds { elo0: 0.0, elo1: 10.0 };

    /// Settles the limit, as one that `player` can play under, and gives that player with it.
    pub fn prepare(&mut self, player: &Player, backend: &Backend) -> Result<Player> {
        let limit = self.limit.unwrap_or_else(|| shortest_clock(player));
        let player = with_obeyed_limit(Player { limit, ..player.clone() })?;
        let may_lengthen = self.limit.is_none();
        if may_lengthen && player.is_built() {
            self.has_small_hash = !thinks(&player, &self.rules, backend)?;
            if !self.has_small_hash {
                self.limit = Some(player.limit);
                return Ok(player);
            }
        }
        let mut player = self.seated(&player, player.limit)?;
        for _ in 0..if self.has_small_hash { TRIALS_OF_A_SLOW_ENGINE } else { 1 } {
            player.limit = playable_clock(&player, may_lengthen, &self.rules, backend)?;
        }
        self.limit = Some(player.limit);
        Ok(player)
    }

    /// The player as it plays in this test.
    pub(super) fn seated(&self, player: &Player, limit: Limit) -> Result<Player> {
        let player = Player { limit, ..player.clone() };
        if self.has_small_hash { with_small_hash(player) } else { Ok(player) }
    }

    /// A whole number of pairs.
    pub fn cap(&self) -> u64 {
        let usual = if self.bounds.is_some() { Self::DEFAULT_VERIFY_GAMES } else { Self::DEFAULT_GAMES };
        self.max_games.unwrap_or(usual).saturating_add(1) & !1
    }

    /// The limit of the second test, if there is one after a first at `limit`.
    pub(super) fn long_limit(&self, limit: Limit, changes_search: bool) -> Option<Limit> {
        (changes_search && !self.is_screening).then(|| limit.lengthened(LONG_FACTOR, LONG_PLIES))
    }

    pub(super) fn conditions(&self, limit: Limit) -> GameSettings {
        GameSettings { limit, book: self.book.clone(), rules: self.rules.clone() }
    }

    /// For a change that this run has tested so many times before.
    pub(super) fn sprt(&self, earlier_tests: usize) -> Sprt {
        let first = if self.is_screening { SCREENING_ALPHA } else { FIRST_ALPHA };
        let alpha = first * ALPHA_FACTOR.powi(earlier_tests as i32);
        // After N games at a lead of t deviations, the LLR is about N b (t - b / 2) for the upper bound b. This b
        // reaches the threshold by the cap with the smallest lead, and that lead is b itself.
        let threshold = ((1.0 - BETA) / alpha).ln();
        let elo1 = NELO_PER_DEVIATION * (2.0 * threshold / self.cap() as f64).sqrt();
        let sized = Bounds { elo0: 0.0, elo1: (10.0 * elo1.min(WIDEST_BOUND)).round().max(1.0) / 10.0 };
        Sprt { bounds: self.bounds.unwrap_or(sized), alpha, beta: BETA, model: Model::Normalized }
    }

    /// Whether more games go to a test that has `begun`. Its bounds then stay, since the error rate holds only for
    /// bounds that were fixed beforehand.
    pub(super) fn continues(&self, begun: &Sprt, has_accepted: bool) -> bool {
        match self.bounds {
            Some(bounds) => bounds == begun.bounds,
            None => has_accepted || FINER_FACTOR * self.sprt(0).bounds.elo1 > begun.bounds.elo1,
        }
    }

    /// Whether it has too few games to show any likely gain.
    pub fn is_blind(&self) -> bool {
        self.smallest_gain() > LARGEST_LIKELY_GAIN
    }

    /// In Elo. A change that gains this much is accepted a little more often than not.
    pub fn smallest_gain(&self) -> f64 {
        let sprt = self.sprt(0);
        let (Bounds { elo0, elo1 }, (_, threshold)) = (sprt.bounds, sprt.thresholds());
        let lead = threshold * NELO_PER_DEVIATION.powi(2) / (self.cap() as f64 * (elo1 - elo0));
        (elo0.midpoint(elo1) + lead).max(elo1) / NORMALIZED_PER_ELO
    }
}

pub fn with_small_hash(player: Player) -> Result<Player> {
    player.with_hash_of(SMALL_HASH)
}
