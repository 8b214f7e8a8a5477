//! `tune suite`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::common::CommonFlags;
use super::game_flags::{LimitFlags, ToleranceFlags};
use crate::games::{Limit, Rules};
use crate::matches::{read_suite, run_suite};
use crate::subject::PlayerSpec;

const DEFAULT_LIMIT: Limit = Limit::Nodes(100_000);

const AFTER_HELP: &str = "\
With no limit, each position gets 100000 nodes.

Examples:
  tune suite wac.epd
  tune suite sts.epd --engine stockfish,Hash=64 --movetime 100";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct SuiteArgs {
    /// EPD positions with bm, am or dm, and STS points if it has them
    file: PathBuf,

    /// A parameter folder, git:REV or a UCI program, as for `tune match` [default: the parameters]
    #[arg(long, value_name = "PLAYER")]
    engine: Option<PlayerSpec>,

    #[command(flatten)]
    limits: LimitFlags,

    #[command(flatten)]
    tolerance: ToleranceFlags,

    #[command(flatten)]
    common: CommonFlags,
}

impl SuiteArgs {
    pub fn run(self) -> Result<()> {
        let problems = read_suite(&self.file, self.tolerance.tolerance())?;
        let limit = self.limits.limit().unwrap_or(DEFAULT_LIMIT);
        let player = match &self.engine {
            Some(spec) => spec.resolve(limit)?,
            None => self.common.subject()?.player("Temper", limit)?,
        };
        log::info!("{} ({})", player.name, player.limit);
        let result =
            run_suite(&problems, &player, &self.limits.applied_to(Rules::default()), self.common.threads())?;
        self.common.print(&result, &result.to_string())
    }
}
