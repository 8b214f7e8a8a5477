//! `tune spsa`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, value_parser};

use super::cluster::ClusterFlags;
use super::common::{CommonFlags, usage};
use super::game_flags::GameFlags;
use super::gate_flags::GateFlags;
use super::value_enum::value_enum;
use crate::io as input;
use crate::io::interrupt;
use crate::run::Run;
use crate::spsa::optimizer::Schedule;
use crate::spsa::target::Wanted;
use crate::spsa::{Budget, Choices, Settings, Spsa};
use crate::subject::PlayerSpec;

/// Above any real use, and small enough that the games in flight fit in memory.
const MAX_PAIRS: i64 = 1024;
const MAX_IN_FLIGHT: i64 = 4096;
const MAX_HOURS: f64 = 100_000.0;

const EXAMPLES: &str = "\
Examples:
  tune spsa --iterations 2000                       Temper's search, on a clock of 0.1+0.001
  tune spsa --only 'time_*' --tc 4+0.04 --hours 8   Its time management
  tune spsa --engine ./mine --config spsa.txt       Another engine
  tune spsa --engine ./mine --only 'Lmr*'           The same, with the engine's own ranges
  tune spsa --resume runs/spsa-0001";

value_enum!(Schedule {
    Auto "auto": "Finds its own probe sizes and gains, averages, and shrinks each change by its evidence",
    Classic "classic": "The schedule of fishtest and OpenBench, from each parameter's c_end and r_end",
});

/// Tune parameters by self-play games
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct SpsaArgs {
    /// The budget in iterations, each of 2 x --pairs games [default: 2000]
    #[arg(long, value_name = "N", group = "budget", value_parser = value_parser!(u64).range(1..))]
    iterations: Option<u64>,

    /// The budget in games
    #[arg(long, value_name = "N", group = "budget", value_parser = value_parser!(u64).range(1..))]
    games: Option<u64>,

    /// The budget in hours; the result then depends on the machine
    #[arg(long, value_name = "H", group = "budget", value_parser = parse_hours)]
    hours: Option<f64>,

    /// Game pairs in an iteration [default: 2 on Temper's default clock, else 1, or what pays for the builds, if each iteration needs its own]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MAX_PAIRS))]
    pairs: Option<u32>,

    /// Iterations played at once; this, not --threads, is part of the result [default: 32]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MAX_IN_FLIGHT))]
    in_flight: Option<u32>,

    /// How probes and steps are sized [default: auto]
    #[arg(long)]
    schedule: Option<Schedule>,

    /// Tune only what matches, eval weights included [default: the search parameters, or all of --config]
    #[arg(long, value_name = "GLOB", num_args = 1..)]
    only: Vec<String>,

    /// Leave what matches alone
    #[arg(long, value_name = "GLOB", num_args = 1..)]
    freeze: Vec<String>,

    /// Tune this UCI engine, PATH[,Option=Value…], and leave the result in the run folder
    #[arg(long, value_name = "PLAYER")]
    engine: Option<PlayerSpec>,

    /// Names, starts and ranges, in the format of fishtest, OpenBench or weather-factory
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Continue the run in this folder; a budget may be raised
    #[arg(long, value_name = "RUN")]
    resume: Option<PathBuf>,

    #[command(flatten)]
    game: GameFlags,
    #[command(flatten)]
    gate: GateFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    common: CommonFlags,
}

fn parse_hours(text: &str) -> Result<f64, &'static str> {
    let hours = text.parse().ok().filter(|&hours| hours > 0.0 && hours <= MAX_HOURS);
    hours.ok_or("expected hours above 0, such as 8 or 0.5")
}

impl SpsaArgs {
    pub fn run(self) -> Result<()> {
        let (choices, backend) = (self.choices()?, self.cluster.backend(&self.common)?);
        interrupt::install();
        let mut run = match &self.resume {
            Some(path) => Run::resume(path, |run, mut settings: Settings, state| {
                self.common.ensure_params_kept(Some(&settings.subject))?;
                settings.amend(choices, &self.game.applied_to(&settings.games)?)?;
                settings.gate = self.gate.applied_to(settings.gate.clone(), &self.game)?;
                Spsa::resumed(run, settings, state, &backend)
            })?,
            None => {
                let gate = self.gate.policy(&self.game, &self.common)?;
                Run::load(&self.common.runs_dir()?, || {
                    let (settings, snapshot) =
                        Settings::new(&self.common.subject()?, choices, gate, &backend)?;
                    Spsa::new(settings, snapshot, &backend)
                })?
            }
        };
        let summary = run.complete()?;
        self.common.print(&summary, &summary.to_string())
    }

    fn choices(&self) -> Result<Choices> {
        let is_program = self.engine.as_ref().is_some_and(|engine| !Path::new(&engine.path).is_dir());
        if is_program && self.resume.is_none() && self.config.is_none() && self.only.is_empty() {
            return Err(usage(
                "--engine needs --config FILE, or --only GLOB to take ranges from its spin options",
            ));
        }
        let config = self.config.as_deref().map(input::lasting_path).transpose()?;
        let budgets = [
            self.iterations.map(Budget::Iterations),
            self.games.map(Budget::Games),
            self.hours.map(Budget::Hours),
        ];
        Ok(Choices {
            engine: self.engine.clone(),
            selection: Wanted { config, only: self.only.clone(), freeze: self.freeze.clone() },
            schedule: self.schedule,
            budget: budgets.into_iter().flatten().next(),
            pairs: self.pairs,
            in_flight: self.in_flight,
            seed: self.common.seed,
        })
    }
}
