//! `tune auto`

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Args;
use jiff::{Span, SpanRelativeTo};

use super::cluster::ClusterFlags;
use super::common::{CommonFlags, usage};
use super::game_flags::GameFlags;
use super::gate_flags::GateFlags;
use super::numbers::number;
use super::value_enum::value_enum;
use crate::auto::{Auto, Settings, Stage, Teaching};
use crate::data::teach::TeacherSpec;
use crate::games::{Limit, LimitParts};
use crate::io::progress::duration;
use crate::run::{Run, ensure_kept};

const DEFAULT_GIGABYTES: f64 = 10.0;
const BYTES_PER_GIGABYTE: f64 = 1e9;
const SECONDS: std::ops::RangeInclusive<f64> = 1.0..=365.0 * 86_400.0;
const EXAMPLES: &str = "\
It needs no data and no book. Here --nodes or --depth fixes the limit of SPSA and of the matches that test a
round, and --tc or --movetime that of the gate.

Examples:
  tune auto --time 8h                         Temper, or the engine of a tune.toml
  tune auto --time 30m --stages texel         The eval alone
  tune auto --time 30m --teacher temper       A first network, after tune init --network
  tune auto --resume runs/auto-0001           Go on after a stop
  tune auto --resume runs/auto-0001 --time 2d Go on to a larger budget";

value_enum!(Stage {
    Texel "texel": "Play games, and fit the hand-written eval to them",
    Spsa "spsa": "Tune the search",
    Nnue "nnue": "Play games, and train the network on them",
});

/// Make the engine stronger within a budget of time, by all the methods in turn
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct AutoArgs {
    /// The budget, such as 15m, 8h or 1d12h; with --resume, it includes the time already used
    #[arg(long = "time", value_name = "DURATION", value_parser = seconds, required_unless_present = "resume")]
    budget: Option<f64>,
    /// What to tune [default: all that the engine has]
    #[arg(long, value_name = "STAGE", value_delimiter = ',', num_args = 1.., ignore_case = true)]
    stages: Vec<Stage>,
    /// Who labels the widened positions, and teaches another engine's network: self, temper, none or a player; add ,@nodes=N to set its limit [default: self]
    #[arg(long, value_name = "WHO")]
    teacher: Option<TeacherSpec>,
    /// The most that the run's folder may hold, in gigabytes; the oldest games make room [default: 10]
    #[arg(long, value_name = "GB", value_parser = gigabytes)]
    disk: Option<f64>,
    /// Continue the run in this folder; --time, --disk and --stages may change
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

fn seconds(text: &str) -> Result<f64, &'static str> {
    let span = text.trim().to_ascii_lowercase().parse::<Span>();
    let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let seconds = length.ok().map(|length| length.as_secs_f64()).filter(|it| SECONDS.contains(it));
    seconds.ok_or("expected a time with its unit, from 1s to 365d, such as 15m, 8h or 1d12h")
}

fn gigabytes(text: &str) -> Result<f64, String> {
    number(text, |number| (0.1..=1e6).contains(&number), "from 0.1 to 1,000,000")
}

impl AutoArgs {
    pub fn run(self) -> Result<()> {
        let began = Instant::now();
        self.common.start_rayon()?;
        let backend = self.cluster.backend(&self.common)?;
        let mut run = match &self.resume {
            Some(path) => Run::resume(path, |run, stored, state| {
                Auto::resumed(run, self.amend(stored)?, state, &backend)
            })?,
            None => Run::load(&self.common.runs_dir()?, || {
                Auto::new(self.settings()?, !self.stages.is_empty(), began, &backend)
            })?,
        };
        let summary = run.complete()?;
        self.common.print(&summary, &summary.to_string())
    }

    fn settings(&self) -> Result<Settings> {
        let subject = self.common.subject()?;
        let ((tuning_limit, clock), mut gate) = (self.limits(), self.gate.policy(&self.game, &self.common)?);
        gate.test.limit = clock;
        Ok(Settings {
            subject,
            seconds: self.budget.context("--time is needed")?,
            stages: self.stages().unwrap_or(Stage::ALL.to_vec()),
            is_for_hand_eval: self.stages.contains(&Stage::Texel) && !self.stages.contains(&Stage::Nnue),
            teaching: self.teaching()?.unwrap_or(Teaching::Own(None)),
            games: self.game.settings(1)?,
            tuning_limit,
            disk_bytes: (self.disk.unwrap_or(DEFAULT_GIGABYTES) * BYTES_PER_GIGABYTE) as u64,
            seed: gate.test.seed,
            gate,
        })
    }

    fn amend(&self, stored: Settings) -> Result<Settings> {
        if self.budget.is_some_and(|seconds| seconds < stored.seconds) {
            return Err(usage(format!(
                "--time includes the time already used, and can only be raised; the run has {}",
                duration(stored.seconds)
            )));
        }
        let games = self.game.applied_to(&stored.games)?;
        self.common.ensure_params_kept(Some(&stored.subject))?;
        ensure_kept("--seed", &stored.seed, self.common.seed.as_ref())?;
        ensure_kept("--book", &stored.games.book, Some(&games.book))?;
        ensure_kept("adjudication", &stored.games.rules.to_string(), Some(&games.rules.to_string()))?;
        let teacher = self.teaching()?.map(|teaching| teaching.to_string());
        ensure_kept("--teacher", &stored.teaching.to_string(), teacher.as_ref())?;
        let (tuning_limit, clock) = self.limits();
        let mut gate = self.gate.applied_to(stored.gate.clone(), &self.game)?;
        gate.test.limit = clock.or(stored.gate.test.limit);
        Ok(Settings {
            seconds: self.budget.unwrap_or(stored.seconds),
            stages: self.stages().unwrap_or(stored.stages),
            tuning_limit: tuning_limit.or(stored.tuning_limit),
            disk_bytes: self.disk.map_or(stored.disk_bytes, |it| (it * BYTES_PER_GIGABYTE) as u64),
            gate,
            ..stored
        })
    }

    fn stages(&self) -> Option<Vec<Stage>> {
        let typed = Stage::ALL.into_iter().filter(|stage| self.stages.contains(stage));
        (!self.stages.is_empty()).then(|| typed.collect())
    }

    /// The counted part of the typed limit, and the timed part.
    fn limits(&self) -> (Option<Limit>, Option<Limit>) {
        let parts = self.game.limits.limit().map(Limit::parts).unwrap_or_default();
        let counted = LimitParts { move_time: None, clock: None, ..parts };
        (counted.limit(), LimitParts { nodes: None, depth: None, ..parts }.limit())
    }

    fn teaching(&self) -> Result<Option<Teaching>> {
        let Some(spec) = &self.teacher else { return Ok(None) };
        if let TeacherSpec::Own(limit) = spec {
            return Ok(Some(Teaching::Own(*limit)));
        }
        let teacher = spec.resolve(None, || unreachable!("only self is the tuned engine"))?;
        teacher.iter().try_for_each(|teacher| teacher.check_as_labeller(&Default::default(), false))?;
        Ok(Some(teacher.map_or(Teaching::Nobody, |teacher| Teaching::Other(teacher.into()))))
    }
}
