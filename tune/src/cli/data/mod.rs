//! `tune data`

mod check;
mod input;

use anyhow::Result;
use clap::{Args, Subcommand};

pub use input::InputFlags;

const EXAMPLES: &str = "\
Examples:
  tune data check quiet.epd
  tune data extract games.pgn.zst --out quiet.epd
  tune data convert a.epd b.binpack --dedupe --shuffle --out train.bf
  tune data generate --positions 1000000 --out selfplay.epd.zst";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct DataArgs {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Say what files of positions or games hold, and what is wrong with them
    Check(check::CheckArgs),
}

impl DataArgs {
    pub fn run(self) -> Result<()> {
        match self.command {
            Command::Check(args) => args.run(),
        }
    }
}
