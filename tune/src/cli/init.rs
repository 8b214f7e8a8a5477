//! `tune init`

use anyhow::{Context, Result};
use clap::Args;
use serde::Serialize;

use super::common::CommonFlags;
use crate::io::interrupt;
use crate::subject::source::CONFIG_FILE;
use crate::subject::source::init::{
    Given, NetworkSetup, Proposal, add_network, ensure_network_can_pay, init,
};

const EXAMPLES: &str = "\
It builds the engine in a scratch copy, and tries which of its numbers are weights of the eval or constants of the search.
No file of yours is changed. If it is stopped, the same command goes on where it was.

Examples:
  tune init && tune texel --data quiet.epd && git diff
  tune init --build 'make -C src dev'
  tune init --network && tune auto --time 30m --teacher temper";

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
    /// Also make the engine ready for `tune nnue`: write code for a network in two new files, or check the layout of its own
    #[arg(long)]
    network: bool,
    #[command(flatten)]
    common: CommonFlags,
}

impl InitArgs {
    pub fn run(self) -> Result<()> {
        let Self { build, engine, eval, network, common } = self;
        interrupt::install();
        let here = std::env::current_dir().context("cannot read the current folder")?;
        let is_given = build.is_some() || engine.is_some() || eval.is_some();
        let given = Given { build, engine, eval };
        if !network {
            let proposal = init(&here, &given, common.threads())?;
            return common.print(&proposal, &proposal.to_string());
        }
        ensure_network_can_pay(&here)?;
        let is_new = is_given || !here.join(CONFIG_FILE).exists();
        let proposal = is_new.then(|| init(&here, &given, common.threads())).transpose()?;
        proposal.iter().for_each(|proposal| log::info!("{}", proposal.findings()));
        let ready = ReadyForNetwork { proposal, network_setup: add_network(&here)? };
        common.print(&ready, &ready.network_setup.to_string())
    }
}

#[derive(Serialize)]
struct ReadyForNetwork {
    /// Unless there was a `tune.toml` already.
    #[serde(flatten)]
    proposal: Option<Proposal>,
    network_setup: NetworkSetup,
}
