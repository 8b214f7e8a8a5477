//! `tune data` and its subcommands, with a file for each. `input` has the flags of every command that reads positions,
//! and `output` and `teacher` those of the commands that write them.

mod check;
mod convert;
mod extract;
mod generate;
mod input;
mod output;
mod teacher;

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
    /// Take quiet, labelled positions from games
    Extract(Box<extract::ExtractArgs>),
    /// Filter, de-duplicate, sample, shuffle, relabel or change the format
    Convert(Box<convert::ConvertArgs>),
    /// Make labelled positions by self-play
    Generate(Box<generate::GenerateArgs>),
}

impl DataArgs {
    pub fn run(self) -> Result<()> {
        match self.command {
            Command::Check(args) => args.run(),
            Command::Extract(args) => args.run(),
            Command::Convert(args) => args.run(),
            Command::Generate(args) => args.run(),
        }
    }
}
