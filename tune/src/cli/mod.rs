//! The command line: flags in, text or JSON out. Each subcommand has a file, which turns its flags into a method's
//! settings, runs it and prints the result. Start at [`Cli`]. No other folder parses flags or prints; they report
//! through `log`, which `logger` shows.

mod auto;
mod cluster;
pub mod common;
pub mod data;
mod export;
pub mod game_flags;
mod gate_flags;
mod init;
mod log_file;
mod logger;
mod match_;
mod match_flags;
mod nnue;
mod numbers;
mod params;
mod runs;
mod sprt_flags;
mod spsa;
mod stats;
mod suite;
mod test;
mod texel;
mod translate;
mod value_enum;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use encoding_rs::Encoding;

const EXAMPLES: &str = "\
Examples:
  tune init                      Set up your own engine, in its folder
  tune auto --time 8h            Make the engine stronger overnight
  tune texel --data quiet.epd    Fit the eval to labelled positions
  tune spsa --iterations 2000    Tune the search by self-play
  tune test my-branch            Test a patch against its base
  tune params show 'rfp_*'       List parameters";

/// Tunes Temper, or any other UCI chess engine, and measures the result.
#[derive(Parser)]
#[command(name = "tune", version, after_help = EXAMPLES, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,

    /// The encoding of text files that have no byte-order mark, such as latin1 or utf-16le [default: utf-8]
    #[arg(long, global = true, value_name = "NAME", value_parser = encoding, help_heading = "Common options")]
    encoding: Option<&'static Encoding>,
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    let label = name.to_ascii_lowercase().replace("latin-1", "latin1");
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("expected a name such as utf-8, utf-16le, latin1, windows-1251 or shift_jis")
}

#[derive(Subcommand)]
enum Command {
    Init(init::InitArgs),
    Auto(Box<auto::AutoArgs>),
    Texel(Box<texel::TexelArgs>),
    Spsa(Box<spsa::SpsaArgs>),
    Nnue(Box<nnue::NnueArgs>),
    Test(Box<test::TestArgs>),
    /// Check, extract, convert or generate positions
    Data(data::DataArgs),
    /// Play a match, an SPRT or a tournament
    Match(Box<match_::MatchArgs>),
    /// Give Elo, LLR and standings from a PGN or from five counts
    Stats(stats::StatsArgs),
    /// Run a test suite of positions
    Suite(Box<suite::SuiteArgs>),
    Params(params::ParamsArgs),
    /// List the runs, with their state, progress and result
    Runs(runs::RunsArgs),
    /// Print a script that completes `tune` commands in a shell
    #[command(
        after_help = "Example:\n  tune completions bash > ~/.local/share/bash-completion/completions/tune"
    )]
    Completions {
        shell: Shell,
    },
    #[command(hide = true)]
    Worker(cluster::WorkerArgs),
}

impl Cli {
    /// Exits after `--help`, or on flags that we don't have.
    pub fn from_command_line() -> Result<Self> {
        logger::install();
        Ok(Self::parse_from(translate::translated(std::env::args_os().collect())?))
    }

    pub fn run(self) -> Result<()> {
        self.encoding.into_iter().for_each(crate::io::set_encoding);
        if !matches!(self.command, Command::Worker(_)) {
            logger::show_progress();
        }
        let result = self.command.run();
        logger::end_progress();
        result
    }
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Init(args) => args.run(),
            Self::Auto(args) => args.run(),
            Self::Data(args) => args.run(),
            Self::Match(args) => args.run(),
            Self::Stats(args) => args.run(),
            Self::Suite(args) => args.run(),
            Self::Texel(args) => args.run(),
            Self::Spsa(args) => args.run(),
            Self::Test(args) => args.run(),
            Self::Nnue(args) => args.run(),
            Self::Params(args) => args.run(),
            Self::Runs(args) => args.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "tune", &mut script);
                common::print(&String::from_utf8_lossy(&script))
            }
            Self::Worker(args) => args.run(),
        }
    }
}
