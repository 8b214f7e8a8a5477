//! `--verify`, for the commands that write tuned values back.

use anyhow::Result;
use clap::Args;

use super::common::{CommonFlags, usage};
use super::game_flags::GameFlags;
use crate::matches::{VerifyConfig, VerifySettings};
use crate::stats::{Bounds, Model, Sprt};

/// Three times the games that [0, 10] takes when the truth lies on a bound.
const DEFAULT_MAX_GAMES: u64 = 20_000;
const DEFAULT_BOUNDS: &str = "0,10";
const DEFAULT_NODES: u64 = 5000;

#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Write-back")]
pub struct VerifyFlags {
    /// Write back only if the new values pass an SPRT against the old [default bounds: 0,10]
    #[arg(long, value_name = "E0,E1", num_args = 0..=1, require_equals = true, default_missing_value = DEFAULT_BOUNDS)]
    pub verify: Option<Bounds>,

    /// Leave the test undecided after this many games [default: 20000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(2..))]
    pub verify_games: Option<u64>,
}

impl VerifyFlags {
    /// For a command that verifies without being asked.
    pub fn always(&self, stored: Option<&VerifyConfig>) -> Self {
        let test = stored.map(|stored| stored.test);
        Self {
            verify: self.verify.or(test.map(|test| test.sprt.bounds)).or(DEFAULT_BOUNDS.parse().ok()),
            verify_games: self.verify_games.or(test.map(|test| test.max_games)),
        }
    }

    pub fn settings(&self) -> Result<Option<VerifySettings>> {
        let Some(bounds) = self.verify else {
            return self.verify_games.map_or(Ok(None), |_| Err(usage("--verify-games is for --verify")));
        };
        let sprt = Sprt::new(bounds, Sprt::DEFAULT_ERROR_RATE, Sprt::DEFAULT_ERROR_RATE, Model::default());
        let sprt = sprt.map_err(|_| {
            usage(format!("--verify: the LLR is undefined for {bounds}; use bounds nearer to zero"))
        })?;
        Ok(Some(VerifySettings { sprt, max_games: self.verify_games.unwrap_or(DEFAULT_MAX_GAMES) }))
    }

    /// For a command whose only games are this test's. `stored` is the test of a run being resumed.
    pub fn config(
        &self,
        game: &GameFlags,
        common: &CommonFlags,
        stored: Option<VerifyConfig>,
    ) -> Result<Option<VerifyConfig>> {
        let Some(test) = self.settings()?.or(stored.as_ref().map(|stored| stored.test)) else {
            return if game.given() {
                Err(usage("game limits and books are for --verify"))
            } else {
                Ok(None)
            };
        };
        Ok(Some(match stored {
            Some(stored) => VerifyConfig { test, conditions: game.applied_to(&stored.conditions)?, ..stored },
            None => {
                VerifyConfig { test, conditions: game.settings(DEFAULT_NODES)?, seed: common.seed_or_fresh() }
            }
        }))
    }
}
