//! `tune test`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::cluster::ClusterFlags;
use super::common::{CommonFlags, usage};
use super::game_flags::GameFlags;
use super::sprt_flags::SprtFlags;
use crate::games::{Backend, Book, Limit};
use crate::run::Run;
use crate::subject::{Checkout, Subject};
use crate::test::{Plan, Request, Summary, Tests, option_of, queue};

const EXAMPLES: &str = "\
While one is running, another `tune test` adds to its queue. No file or branch of yours is changed.

Examples:
  tune test                                  The working tree against HEAD
  tune test lmr-tweak new-history            Each branch against where it left the main branch
  tune test drop-razoring --preset simplification
  tune test --tc 2+0.02 --sprt 0,10
  tune test --resume runs/test-0001";

/// Test patches against their base: a bench, then an SPRT on a short clock and one on a longer
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct TestArgs {
    /// Branches or commits [default: the working tree]
    #[arg(value_name = "REV")]
    revisions: Vec<String>,

    /// What they play against [default: the merge base with the main branch, or HEAD for the working tree]
    #[arg(long, value_name = "REV")]
    base: Option<String>,

    /// `gain` is [0, 5] and `simplification` is [-5, 0], both at 8+0.08; tune.toml may have others [default: gain]
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,

    /// The most games of each SPRT [default: until it decides]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    games: Option<u64>,

    /// The clock of the second SPRT [default: five times the first]
    #[arg(long, value_name = "[MOVES/]SECONDS[+INC]", value_parser = Limit::parse_clock)]
    long_tc: Option<Limit>,

    /// Play no second SPRT
    #[arg(long, conflicts_with = "long_tc")]
    no_long: bool,

    /// Play even if both sides search alike, as for a change to the time management
    #[arg(long)]
    always_play: bool,

    /// A UCI option for both sides; repeat the flag for more
    #[arg(long, value_name = "NAME=VALUE", value_parser = option_of)]
    option: Vec<(String, String)>,

    /// Continue the queue in this folder; --games may lengthen its tests
    #[arg(
        long,
        value_name = "RUN",
        conflicts_with_all = ["revisions", "base", "preset", "long_tc", "no_long", "always_play", "option", "sprt", "seed"]
    )]
    resume: Option<PathBuf>,

    #[command(flatten)]
    sprt: SprtFlags,
    #[command(flatten)]
    game: GameFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    common: CommonFlags,
}

impl TestArgs {
    pub fn run(self) -> Result<()> {
        let Some(path) = &self.resume else { return self.start_or_join() };
        if self.game.given() {
            return Err(usage(
                "a resumed test keeps its limits, book and rules\n  for others, start a new test",
            ));
        }
        let backend = self.backend()?;
        self.complete(Run::resume(path, |run, subject, _| {
            self.common.ensure_params_kept(Some(&subject))?;
            Tests::resumed(run, subject, self.games, &backend)
        })?)
    }

    fn start_or_join(&self) -> Result<()> {
        let (subject, runs) = (self.common.subject()?, self.common.runs_dir()?);
        let checkout = Checkout::of(&subject)?;
        let requests = Request::all(&checkout, &self.revisions, self.base.as_deref(), &self.plan(&subject)?)?;
        let lock = queue::lock(&runs)?;
        if let Some(run) = queue::open_one(&runs, &subject)? {
            queue::add(&run, &requests, &checkout)?;
            let (summary, page) = (Summary::of(&run)?, run.join("report.html"));
            let text = format!(
                "{}\nAdded to the queue that is running. Live report: {}",
                summary.table(),
                page.display()
            );
            return self.common.print(&summary, &text);
        }
        let backend = self.backend()?;
        let run = Run::start(&runs, Tests::new(subject, requests, &backend)?)?;
        drop(lock);
        self.complete(run)
    }

    fn backend(&self) -> Result<Backend> {
        self.cluster.backend(&self.common)
    }

    fn complete(&self, mut run: Run<Tests>) -> Result<()> {
        let summary = run.complete()?;
        self.common.print(&summary, &summary.to_string())
    }

    /// The preset, changed by the flags that were typed.
    fn plan(&self, subject: &Subject) -> Result<Plan> {
        let preset = Plan::of_preset(self.preset.as_deref(), subject, self.common.seed_or_fresh())?;
        let conditions = self.game.applied_to(&preset.conditions)?;
        Book::open(conditions.book.as_deref(), preset.seed)?;
        let long_limit = self.long_tc.or(self.game.limits.limit().map(Plan::longer)).or(preset.long_limit);
        Ok(Plan {
            conditions,
            long_limit: long_limit.filter(|_| !self.no_long),
            sprt: self.sprt.sprt()?.unwrap_or(preset.sprt),
            games: self.games.or(preset.games),
            options: [preset.options, self.option.clone()].concat(),
            always_plays: self.always_play,
            seed: preset.seed,
        })
    }
}
