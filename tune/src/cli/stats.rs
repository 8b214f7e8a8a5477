//! `tune stats`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};

use super::common::CommonFlags;
use super::game_flags::ToleranceFlags;
use super::sprt_flags::SprtFlags;
use crate::matches::{Summary, summarise_pgn};
use crate::stats::Pentanomial;

const EXAMPLES: &str = "\
Examples:
  tune stats games.pgn --sprt 0,5
  tune stats --pentanomial 34,54,63,64,75 --sprt 0,5";

#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("source").required(true))]
pub struct StatsArgs {
    /// The games of a match or tournament, from any runner
    #[arg(value_name = "PGN", group = "source")]
    pgn: Option<PathBuf>,

    /// How many pairs scored 0, ½, 1, 1½ and 2 points
    #[arg(long, value_name = "A,B,C,D,E", group = "source")]
    pentanomial: Option<Pentanomial>,

    /// Whose side to take [default: the match's first player]
    #[arg(long, value_name = "NAME", conflicts_with = "pentanomial")]
    player: Option<String>,

    #[command(flatten)]
    sprt: SprtFlags,

    #[command(flatten)]
    tolerance: ToleranceFlags,

    #[command(flatten)]
    common: CommonFlags,
}

impl StatsArgs {
    pub fn run(self) -> Result<()> {
        let sprt = self.sprt.sprt()?;
        let mut summary = match &self.pgn {
            Some(path) => summarise_pgn(path, self.player.as_deref(), self.tolerance.tolerance())?,
            None => Summary::of_counts(self.pentanomial.unwrap_or_default()),
        };
        if let Some(sprt) = sprt {
            ensure!(
                !summary.is_tournament,
                "no player is in every game; choose the one to test with --player"
            );
            summary.test(sprt)?;
        }
        summary.warn_of_copies();
        self.common.print(&summary, &summary.to_string())
    }
}
