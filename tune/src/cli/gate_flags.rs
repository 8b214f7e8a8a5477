//! The flags of every command that tunes values and writes them back.

use anyhow::Result;
use clap::{Args, value_parser};

use super::common::{CommonFlags, usage};
use super::game_flags::GameFlags;
use crate::games::{GameSettings, Limit};
use crate::gate::{Policy, Test};
use crate::stats::{Bounds, Model, Sprt};

#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "The gate")]
pub struct GateFlags {
    /// The most games that the gate plays at each limit; more can show a smaller gain [default: 1500]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(2..))]
    pub confirm_games: Option<u64>,

    /// Test with these bounds, in normalized Elo, and with a larger cap on games [default bounds: 0,10]
    #[arg(long, value_name = "E0,E1", num_args = 0..=1, require_equals = true, default_missing_value = "0,10")]
    pub verify: Option<Bounds>,

    /// The cap of --verify [default: 20000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(2..))]
    pub verify_games: Option<u64>,

    /// Play no games to choose or test the result, and write it if the method's own checks pass
    #[arg(long, conflicts_with_all = ["verify", "verify_games", "confirm_games"])]
    pub skip_games: bool,

    /// Write the result whatever the checks say; only --verify then plays its games
    #[arg(long)]
    pub force: bool,

    /// Leave the result in the run folder
    #[arg(long, conflicts_with = "force")]
    pub no_write: bool,
}

impl GateFlags {
    pub fn asks_for_games(&self) -> bool {
        self.confirm_games.is_some() || self.asks_to_verify()
    }

    pub fn asks_to_verify(&self) -> bool {
        self.verify.is_some() || self.verify_games.is_some()
    }

    /// For a new run.
    pub fn policy(&self, game: &GameFlags, common: &CommonFlags) -> Result<Policy> {
        let test = Test { seed: common.seed_or_fresh(), ..Test::default() };
        self.applied_to(Policy { test, ..Policy::default() }, game)
    }

    /// What is typed replaces what a resumed run has stored.
    pub fn applied_to(&self, mut policy: Policy, game: &GameFlags) -> Result<Policy> {
        if self.no_write || self.force {
            (policy.no_write, policy.force) = (self.no_write, self.force);
        }
        policy.skip_games = self.skip_games || (policy.skip_games && !self.asks_for_games());
        let test = &mut policy.test;
        if self.asks_to_verify() {
            let bounds = self.verify.or(test.bounds).unwrap_or(Test::DEFAULT_VERIFY_BOUNDS);
            Sprt::new(bounds, Sprt::DEFAULT_ERROR_RATE, Sprt::DEFAULT_ERROR_RATE, Model::default()).map_err(
                |_| usage(format!("--verify: the LLR is undefined for {bounds}; use bounds nearer to zero")),
            )?;
            test.max_games = self.verify_games.or(test.max_games.filter(|_| test.bounds.is_some()));
            test.bounds = Some(bounds);
        } else if self.confirm_games.is_some() {
            (test.bounds, test.max_games) = (None, self.confirm_games);
        }
        let stored =
            GameSettings { limit: Limit::Depth(1), book: test.book.take(), rules: test.rules.clone() };
        GameSettings { book: test.book, rules: test.rules, .. } = game.applied_to(&stored)?;
        test.limit = game.limits.limit().or(test.limit);
        Ok(policy)
    }
}
