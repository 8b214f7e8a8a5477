//! `tune init`

use anyhow::{Context, Result};
use clap::Args;

use super::common::CommonFlags;
use crate::io::interrupt;
use crate::subject::source::init::{Given, init};

const EXAMPLES: &str = "\
It builds the engine in a scratch copy, and tries which of its numbers are weights of the eval or constants of the search.
No file of yours is changed. If it is stopped, the same command goes on where it was.

Examples:
  tune init && tune texel --data quiet.epd && git diff
  tune init --build 'make -C src dev'";

/// Write tune.toml for the engine in this folder, so that its source can be tuned
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct InitArgs {
    /// The shell command that builds it, or '' for none [default: guessed from the files]
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,
    /// The UCI program, with any arguments [default: what the build makes]
    #[arg(long, value_name = "COMMAND")]
    engine: Option<String>,
    /// A command that reads FENs and prints one eval a line [default: a command that the engine has, or else a hook]
    #[arg(long, value_name = "COMMAND")]
    eval: Option<String>,
    #[command(flatten)]
    common: CommonFlags,
}

impl InitArgs {
    pub fn run(self) -> Result<()> {
        let Self { build, engine, eval, common } = self;
        interrupt::install();
        let here = std::env::current_dir().context("cannot read the current folder")?;
        let proposal = init(&here, &Given { build, engine, eval }, common.threads())?;
        common.print(&proposal, &proposal.to_string())
    }
}
