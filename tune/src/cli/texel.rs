//! `tune texel`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args};

use super::cluster::ClusterFlags;
use super::common::{CommonFlags, WriteFlags, usage};
use super::data::InputFlags;
use super::game_flags::GameFlags;
use super::numbers::{fraction, number, scale, share};
use super::verify::VerifyFlags;
use crate::games::Backend;
use crate::matches::VerifyConfig;
use crate::project::WritePolicy;
use crate::run::RunDir;
use crate::texel::job::{self, Eval, Settings};
use crate::texel::model::loss::Loss;
use crate::texel::options::{DEFAULT_VALIDATION, Optimizer, Options};
use crate::texel::report::summary::Summary;

const EXAMPLES: &str = "\
Examples:
  tune texel --data quiet.epd                          Fit Temper's eval and write it back
  tune texel --data quiet.epd --verify                 The same, if the new weights win an SPRT
  tune texel --data quiet.epd --only 'passer_*'        Fit some terms only
  tune texel --data quiet.epd --ablate                 Rank the terms by what they are worth
  tune texel --trace my.trace --out weights.json       Fit another engine's eval";

/// Fit eval weights to labelled positions
#[derive(Args)]
#[command(after_help = EXAMPLES, group(ArgGroup::new("source").required(true).args(["data", "trace", "resume"])))]
pub struct TexelArgs {
    /// Labelled positions, to fit Temper's eval to; - is standard input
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
    /// Do the run in this folder again, with its settings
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
    write: WriteFlags,
    #[command(flatten)]
    verify: VerifyFlags,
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
    /// Start from zero instead of the current values
    #[arg(long)]
    from_zero: bool,
    /// Fit only these weights
    #[arg(long, value_name = "GLOB", num_args = 1..)]
    only: Vec<String>,
    /// Leave these weights as they are
    #[arg(long, value_name = "GLOB", num_args = 1..)]
    freeze: Vec<String>,
    /// The share of the data to hold out, in whole games; with 0 there is no guard
    #[arg(long, value_name = "FRACTION", default_value_t = DEFAULT_VALIDATION, value_parser = fraction, allow_negative_numbers = true)]
    validation: f64,
    /// Hold out these files instead
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "validation")]
    validation_data: Vec<PathBuf>,
    /// The eval that predicts a score of 73% [default: fitted to the starting weights; from zero, 173.7]
    #[arg(long, value_name = "CP", value_parser = scale, allow_negative_numbers = true)]
    scale: Option<f64>,
    /// The game result's share of each label; the rest comes from the search score
    #[arg(long, value_name = "W", default_value_t = 1.0, value_parser = share, allow_negative_numbers = true)]
    result_weight: f64,
    /// Shrinkage toward the starting values [default: chosen by cross-validation; 0 for adam]
    #[arg(long, value_name = "R", value_parser = ridge, allow_negative_numbers = true)]
    ridge: Option<f64>,
    /// What to minimise; the losses shown are always squared errors
    #[arg(long, value_enum, default_value_t)]
    loss: Loss,
    /// How to minimise it
    #[arg(long, value_enum, default_value_t)]
    optimizer: Optimizer,
    /// Refit without each of these terms, and rank them by held-out loss; nothing is written back
    #[arg(long, value_name = "GLOB", num_args = 0..=1, default_missing_value = "*")]
    ablate: Option<String>,
}

fn ridge(text: &str) -> Result<f64, String> {
    number(text, |number| (0.0..=1e18).contains(&number), "from 0 to 1e18")
}

impl TexelArgs {
    pub fn run(self) -> Result<()> {
        self.common.start_rayon()?;
        let backend = self.cluster.backend(&self.common)?;
        let summary = match &self.resume {
            Some(path) => self.resume(&RunDir::open(path, job::COMMAND)?, &backend)?,
            None => job::start(&self.settings()?, &self.common.runs_dir()?, &backend)?,
        };
        self.common.print(&summary, &summary.text())
    }

    fn resume(&self, run: &RunDir, backend: &Backend) -> Result<Summary> {
        let mut settings: Settings = run.settings()?;
        if self.common.seed.is_some_and(|seed| seed != settings.options.seed) {
            return Err(usage("--resume keeps the run's seed"));
        }
        settings.options.epochs = self.epochs.map(NonZeroUsize::get).or(settings.options.epochs);
        if self.write.policy() != WritePolicy::default() {
            settings.write = self.write.policy();
        }
        settings.trial = self.trial(&settings.eval, settings.trial.take())?;
        run.update_settings(&settings)?;
        job::resume(run, &settings, backend)
    }

    fn trial(&self, eval: &Eval, stored: Option<VerifyConfig>) -> Result<Option<VerifyConfig>> {
        let trial = self.verify.trial(&self.game, &self.common, stored)?;
        if trial.is_some() && matches!(eval, Eval::Trace { .. }) {
            return Err(usage(
                "--verify cannot rebuild another engine\n  build it with the new weights, then run `tune match NEW OLD --sprt 0,10`",
            ));
        }
        Ok(trial)
    }

    fn settings(&self) -> Result<Settings> {
        let fit = &self.fit;
        if fit.ablate.is_some() && fit.validation == 0.0 {
            return Err(usage("--ablate ranks terms by held-out loss, so --validation cannot be 0"));
        }
        let is_out = |path: &PathBuf| self.out.as_ref().is_some_and(|out| job::same_file(out, path));
        if self.trace.iter().chain(&fit.validation_data).any(is_out) {
            return Err(usage("--out would overwrite the trace"));
        }
        let (eval, files) = if self.trace.is_empty() {
            (Eval::Own { home: self.common.params_home()? }, &self.data)
        } else {
            (Eval::Trace { start: self.start.clone(), out: self.out.clone() }, &self.trace)
        };
        Ok(Settings {
            trial: self.trial(&eval, None)?,
            eval,
            files: files.clone(),
            validation_files: fit.validation_data.clone(),
            input: self.input.options(),
            options: Options {
                from_zero: fit.from_zero,
                only: fit.only.clone(),
                freeze: fit.freeze.clone(),
                validation: fit.validation,
                scale: fit.scale,
                result_weight: fit.result_weight,
                ridge: fit.ridge,
                loss: fit.loss,
                optimizer: fit.optimizer,
                epochs: self.epochs.map(NonZeroUsize::get),
                ablate: fit.ablate.clone(),
                seed: self.common.seed_or_fixed(),
            },
            write: self.write.policy(),
        })
    }
}
