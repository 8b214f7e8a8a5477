//! `tune texel`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args};

use super::cluster::ClusterFlags;
use super::common::{CommonFlags, usage};
use super::data::InputFlags;
use super::game_flags::GameFlags;
use super::gate_flags::GateFlags;
use super::numbers::{fraction, number, scale, share};
use super::value_enum::value_enum;
use crate::data::teach::{MAX_WIDENING, TeacherSpec};
use crate::games::{Backend, Limit};
use crate::gate::Test;
use crate::io;
use crate::run::{Run, ensure_kept};
use crate::subject::Snapshot;
use crate::texel::effort;
use crate::texel::model::loss::Loss;
use crate::texel::options::{DEFAULT_VALIDATION, Optimizer, Options};
use crate::texel::run::Texel;
use crate::texel::settings::{Settings, WeightFiles};
use crate::texel::slow_engine;

const EXAMPLES: &str = "\
By default it makes a few candidates, races them, and writes the best back if it beats the weights on disk on
a clock. --result-weight, --ridge, --loss, --optimizer, --ablate, --validation 0 and --skip-games
each ask for one plain fit on the given labels instead.

Examples:
  tune texel --data quiet.epd                          Make Temper's eval stronger, and say by how much
  tune texel --data quiet.epd --teacher none           The same, from the file's own labels alone
  tune texel --data quiet.epd --verify                 Play enough games to show a smaller gain
  tune texel --data quiet.epd --only 'passer_*'        Fit some terms only
  tune texel --data quiet.epd --ablate                 Rank the terms by what they are worth
  tune init && tune texel --data quiet.epd             Tune the source of your own engine, in its folder
  tune texel --trace my.trace --out weights.json       Fit another engine's eval";

value_enum!(Loss {
    Squared "squared" | "mse": "Squared error",
    CrossEntropy "cross-entropy": "Cross-entropy, which minds confident errors more",
});
value_enum!(Optimizer {
    Newton "newton": "L-BFGS preconditioned by the Gauss-Newton matrix; about ten passes",
    Lbfgs "lbfgs": "L-BFGS preconditioned by its diagonal alone; taken by itself past 2,000 features",
    Adam "adam": "Full-batch Adam at rate 1, as other tuners do it",
});

/// Fit eval weights to positions, and test them in games
#[derive(Args)]
#[command(after_help = EXAMPLES, group(ArgGroup::new("source").required(true).args(["data", "trace", "resume"])))]
pub struct TexelArgs {
    /// Positions to fit the eval to, Temper's or that of a tune.toml; with a teacher they need no labels; - is standard input
    #[arg(long, value_name = "FILE", num_args = 1..)]
    data: Vec<PathBuf>,
    /// Another engine's trace, to fit its eval; Temper's parameters are left alone
    #[arg(long, value_name = "FILE", num_args = 1..)]
    trace: Vec<PathBuf>,
    /// With --trace: start from an earlier result, a file or a run folder
    #[arg(long, value_name = "FILE", conflicts_with_all = ["data", "resume"])]
    start: Option<PathBuf>,
    /// With --trace: write the weights here, as JSON
    #[arg(long, value_name = "FILE", conflicts_with_all = ["data", "resume"])]
    out: Option<PathBuf>,
    /// Continue the run in this folder
    #[arg(long, value_name = "RUN", conflicts_with = "FitFlags")]
    resume: Option<PathBuf>,
    /// The most passes over the data for the final fit; Adam takes them all [default: 5000]
    #[arg(long, value_name = "N")]
    epochs: Option<NonZeroUsize>,
    #[command(flatten)]
    fit: FitFlags,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    gate: GateFlags,
    #[command(flatten)]
    game: GameFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Fit")]
struct FitFlags {
    /// Who labels the widened positions: self, temper, none or a player; add ,@nodes=N for more than 300 [default: self]
    #[arg(long, value_name = "WHO")]
    teacher: Option<TeacherSpec>,
    /// Widened positions for each given one; 0 labels them as they are [default: about 400,000 in all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=MAX_WIDENING))]
    widen: Option<u32>,
    /// With a tune.toml: the most positions to probe on, of the files and of the teacher each [default: 120000]
    #[arg(long, value_name = "N")]
    positions: Option<NonZeroUsize>,
    /// Start from zero instead of the current values
    #[arg(long)]
    from_zero: bool,
    /// Fit only these weights
    #[arg(long, value_name = "GLOB", num_args = 1..)]
    only: Vec<String>,
    /// Leave these weights as they are
    #[arg(long, value_name = "GLOB", num_args = 1..)]
    freeze: Vec<String>,
    /// The share of the data to hold out, in whole games
    #[arg(long, value_name = "FRACTION", default_value_t = DEFAULT_VALIDATION, value_parser = fraction, allow_negative_numbers = true)]
    validation: f64,
    /// Hold out these files instead
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "validation")]
    validation_data: Vec<PathBuf>,
    /// The eval that predicts a score of 73% [default: fitted to the starting weights; from zero, 173.7]
    #[arg(long, value_name = "CP", value_parser = scale, allow_negative_numbers = true)]
    scale: Option<f64>,
    /// The game result's share of each label; the rest comes from the search score [default: 1 in a plain fit]
    #[arg(long, value_name = "W", value_parser = share, allow_negative_numbers = true)]
    result_weight: Option<f64>,
    /// Shrinkage toward the starting values [default: chosen by cross-validation; 0 for adam]
    #[arg(long, value_name = "R", value_parser = ridge, allow_negative_numbers = true)]
    ridge: Option<f64>,
    /// What to minimise; the losses shown are always squared errors [default: squared]
    #[arg(long, value_enum)]
    loss: Option<Loss>,
    /// How to minimise it [default: newton]
    #[arg(long, value_enum)]
    optimizer: Option<Optimizer>,
    /// Refit without each of these terms, and rank them by held-out loss; nothing is written back
    #[arg(long, value_name = "GLOB", num_args = 0..=1, default_missing_value = "*")]
    ablate: Option<String>,
}

fn ridge(text: &str) -> Result<f64, String> {
    number(text, |number| (0.0..=1e18).contains(&number), "from 0 to 1e18")
}

impl FitFlags {
    /// These flags describe one fit, so there is nothing for a race to choose.
    fn name_a_recipe(&self) -> bool {
        self.result_weight.is_some()
            || self.ridge.is_some()
            || self.loss.is_some()
            || self.optimizer.is_some()
            || self.ablate.is_some()
            || self.validation == 0.0
    }

    fn asks_for_teaching(&self) -> bool {
        self.widen.is_some() || self.teacher.as_ref().is_some_and(|teacher| *teacher != TeacherSpec::Nobody)
    }
}

impl TexelArgs {
    pub fn run(self) -> Result<()> {
        self.common.start_rayon()?;
        let backend = self.cluster.backend(&self.common)?;
        let mut run = match &self.resume {
            Some(path) => {
                Run::resume(path, |run, stored, _| Texel::resumed(run, self.amend(stored)?, &backend))?
            }
            None => {
                let (settings, snapshot) = self.settings()?;
                let load = || {
                    Texel::new(
                        self.suited_to_its_speed(settings, snapshot.as_ref(), &backend)?,
                        snapshot,
                        &backend,
                    )
                };
                Run::load(&self.common.runs_dir()?, load)?
            }
        };
        let summary = run.complete()?;
        self.common.print(&summary, &summary.text())
    }

    /// Lowers the defaults that an engine is too slow for, and gives the race a limit that it obeys.
    fn suited_to_its_speed(
        &self,
        mut settings: Settings,
        snapshot: Option<&Snapshot>,
        backend: &Backend,
    ) -> Result<Settings> {
        let Some(snapshot) = snapshot.filter(|_| settings.is_probed()) else { return Ok(settings) };
        let takes_default_amount = self.fit.positions.is_none() && self.fit.widen.is_none();
        if takes_default_amount {
            settings.positions = slow_engine::fewer_positions(&settings, snapshot)?;
        }
        let (usual, is_limit_typed) =
            (settings.usual_positions(), matches!(self.fit.teacher, Some(TeacherSpec::Own(Some(_)))));
        match &mut settings.teacher {
            Some(teacher) if settings.own_games && !is_limit_typed => {
                let deepest = slow_engine::deepest_for_own_games(teacher, usual, snapshot, backend)?;
                settings.stand_in = deepest.is_none();
                teacher.limit = deepest.filter(|_| takes_default_amount).unwrap_or(teacher.limit);
            }
            Some(teacher) if takes_default_amount => {
                settings.labels = slow_engine::fewer_labels(teacher, usual, settings.own_games, backend)?;
            }
            _ => {}
        }
        let typed = [self.game.limits.limit().is_some(), self.gate.confirm_games.is_some()];
        if let Some(race) = settings.race.as_mut().filter(|_| !settings.stand_in) {
            if typed != [true; 2] {
                slow_engine::shorten_race(race, typed, snapshot, backend)?;
            }
            race.conditions.limit = snapshot.first_player(race.conditions.limit)?.limit;
        }
        Ok(settings)
    }

    fn amend(&self, mut settings: Settings) -> Result<Settings> {
        let seed = if settings.gate.skip_games { settings.options.seed } else { settings.gate.test.seed };
        ensure_kept("--seed", &seed, self.common.seed.as_ref())?;
        ensure_kept("--skip-games", &settings.race.is_none(), self.gate.skip_games.then_some(&true))?;
        self.common.ensure_params_kept(settings.subject.as_ref())?;
        settings.options.epochs = self.epochs.map(NonZeroUsize::get).or(settings.options.epochs);
        settings.gate = self.gate.applied_to(settings.gate, &self.game)?;
        self.ensure_games_are_possible(&settings)?;
        Ok(settings)
    }

    fn ensure_games_are_possible(&self, settings: &Settings) -> Result<()> {
        let is_bare_trace = settings.subject.is_none();
        if is_bare_trace && self.gate.asks_to_verify() {
            return Err(usage(
                "--verify cannot rebuild another engine without a tune.toml\n  run `tune init`; or build it with the new weights, then run `tune match NEW OLD --sprt 0,10`",
            ));
        }
        let plays_none = is_bare_trace || settings.gate.skip_games || settings.options.ablate.is_some();
        if plays_none && (self.game.given() || self.gate.asks_for_games()) {
            return Err(usage("this fit plays no games, so it takes no game limits or book"));
        }
        Ok(())
    }

    fn ensure_consistent(&self) -> Result<()> {
        let fit = &self.fit;
        self.out.as_deref().map_or(Ok(()), io::ensure_may_be_output)?;
        let is_out = |path: &PathBuf| self.out.as_ref().is_some_and(|out| io::is_same_file(out, path));
        let faults = [
            (
                fit.ablate.is_some() && fit.validation == 0.0,
                "--ablate ranks terms by held-out loss, so --validation cannot be 0",
            ),
            (self.trace.iter().chain(&fit.validation_data).any(is_out), "--out would overwrite the trace"),
            (
                fit.widen.is_some() && fit.teacher == Some(TeacherSpec::Nobody),
                "--widen needs a teacher to label the new positions",
            ),
            (
                fit.asks_for_teaching() && fit.result_weight.is_some_and(|weight| weight > 0.0),
                "a teacher's labels have no result, so --result-weight cannot blend one in",
            ),
            (
                fit.asks_for_teaching() && !self.trace.is_empty(),
                "a trace holds no positions to widen\n  make them with `tune data convert --widen N --teacher WHO`, and trace those",
            ),
        ];
        faults.into_iter().find(|fault| fault.0).map_or(Ok(()), |fault| Err(usage(fault.1)))
    }

    /// `None` for a trace, unless its weights are in the source of the engine here. One that starts from a file is not.
    fn snapshot(&self) -> Result<Option<Snapshot>> {
        let subject = self.common.subject()?;
        if !self.trace.is_empty() && (self.start.is_some() || !subject.is_another_engine()) {
            return Ok(None);
        }
        let snapshot = Snapshot::take(&subject, self.common.threads())?;
        Ok(Some(snapshot).filter(|it| self.trace.is_empty() || !it.old.weights().is_empty()))
    }

    fn settings(&self) -> Result<(Settings, Option<Snapshot>)> {
        self.ensure_consistent()?;
        let (fit, snapshot, is_trace) = (&self.fit, self.snapshot()?, !self.trace.is_empty());
        let can_play = snapshot.as_ref().is_some_and(Snapshot::can_play);
        let races = can_play && !self.gate.skip_games && !fit.name_a_recipe() && !is_trace;
        let own = || snapshot.as_ref().expect("a trace has no teacher").first_player(Limit::Depth(1));
        let teacher = match races || fit.asks_for_teaching() {
            true => fit.teacher.clone().unwrap_or_default().resolve(None, own)?,
            false => None,
        };
        let is_own = matches!(fit.teacher, None | Some(TeacherSpec::Own(_)));
        let own_games = races
            && is_own
            && fit.widen.is_none()
            && snapshot.as_ref().is_some_and(|it| it.subject.is_another_engine());
        let gate = self.gate.policy(&self.game, &self.common)?;
        let settings = Settings {
            subject: snapshot.as_ref().map(|snapshot| snapshot.subject.clone()),
            trace: is_trace.then(|| WeightFiles { start: self.start.clone(), out: self.out.clone() }),
            positions: fit.positions.map(NonZeroUsize::get),
            files: if is_trace { &self.trace } else { &self.data }.clone(),
            validation_files: fit.validation_data.clone(),
            input: self.input.options(),
            options: Options {
                from_zero: fit.from_zero,
                only: fit.only.clone(),
                freeze: fit.freeze.clone(),
                validation: fit.validation,
                scale: fit.scale,
                result_weight: fit.result_weight.unwrap_or(1.0),
                ridge: fit.ridge,
                loss: fit.loss.unwrap_or_default(),
                optimizer: fit.optimizer.unwrap_or_default(),
                epochs: self.epochs.map(NonZeroUsize::get),
                ablate: fit.ablate.clone(),
                seed: self.common.seed_or_fixed(),
                ..Options::default()
            },
            race: races.then(|| {
                effort::race_before(&gate.test, self.gate.confirm_games.unwrap_or(Test::DEFAULT_GAMES))
            }),
            gate,
            teacher,
            widen: fit.widen,
            labels: None,
            own_games,
            stand_in: false,
        };
        if fit.positions.is_some() && !settings.is_probed() {
            return Err(usage(
                "--positions is for an eval that is probed in its source, and needs a tune.toml",
            ));
        }
        self.ensure_games_are_possible(&settings)?;
        Ok((settings, snapshot))
    }
}
