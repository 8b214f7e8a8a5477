//! Flags and output that the subcommands share.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use serde::Serialize;

use crate::io::seeds;
use crate::io::system::RealPath;
use crate::run::ensure_kept;
use crate::subject::Subject;

/// Far above any machine, and below what would exhaust one.
const MAX_THREADS: i64 = 4096;

/// Flags that contradict each other or make no sense. The command ends with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(String);

pub fn usage(message: impl Into<String>) -> anyhow::Error {
    UsageError(message.into()).into()
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Common options")]
pub struct CommonFlags {
    /// The parameter folder [default: params/ here or in a parent folder, or the engine of a tune.toml there]
    #[arg(long, value_name = "DIR")]
    pub params: Option<PathBuf>,

    /// Where run folders go [default: runs/ beside the parameters]
    #[arg(long, value_name = "DIR")]
    pub runs: Option<PathBuf>,

    /// Threads to use [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS))]
    pub threads: Option<u16>,

    /// Seed for every random draw [default: fresh for games, fixed for fitting and sampling]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,

    /// Print one JSON object on stdout and nothing else
    #[arg(long)]
    pub json: bool,
}

impl CommonFlags {
    pub fn threads(&self) -> usize {
        self.threads
            .map_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get), usize::from)
    }

    /// Sizes rayon's global pool. Call it once, before any parallel work.
    pub fn start_rayon(&self) -> Result<()> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads())
            .build_global()
            .context("cannot start threads")
    }

    /// For commands that play games, which then print and store the seed.
    pub fn seed_or_fresh(&self) -> u64 {
        self.seed.unwrap_or_else(seeds::fresh)
    }

    /// For fitting and sampling.
    pub fn seed_or_fixed(&self) -> u64 {
        self.seed.unwrap_or(seeds::FIXED)
    }

    pub fn subject(&self) -> Result<Subject> {
        Subject::find(self.params.as_deref())
    }

    /// For what only Temper can do.
    pub fn temper(&self) -> Result<Subject> {
        match self.subject()? {
            Subject::Outside(project) => Err(usage(format!(
                "this works only on Temper, and {} holds another engine's tune.toml\n  name Temper's parameters with --params",
                project.root().display()
            ))),
            temper => Ok(temper),
        }
    }

    /// Refuses a `--params` that is not the folder of the run being resumed.
    pub fn ensure_params_kept(&self, stored: Option<&Subject>) -> Result<()> {
        let resolved = |dir: &Path| dir.real_path().unwrap_or_else(|_| dir.to_owned());
        let typed = self.params.as_deref().map(|dir| Some(resolved(dir)));
        ensure_kept("--params", &stored.and_then(Subject::place).map(resolved), typed.as_ref())
    }

    pub fn runs_dir(&self) -> Result<PathBuf> {
        self.runs.clone().map_or_else(|| self.subject()?.runs_dir(), Ok)
    }

    /// Prints a command's result: `json` with `--json`, else `text`.
    pub fn print(&self, json: &impl Serialize, text: &str) -> Result<()> {
        if self.json { print(&serde_json::to_string(json)?) } else { print(text) }
    }
}

/// Prints lines on stdout. A reader that has left, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    super::logger::end_progress();
    if text.is_empty() {
        return Ok(());
    }
    match writeln!(io::stdout().lock(), "{}", text.strip_suffix('\n').unwrap_or(text)) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to stdout"),
    }
}
