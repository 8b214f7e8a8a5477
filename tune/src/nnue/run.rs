//! One run of `tune nnue`: prepare, train, export, validate, play, promote.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use temper_engine::internal::Tunable;
use temper_params::network::Network;
use temper_params::{EvalChoice, ParamSet};

use super::calibrate::calibrate;
use super::model::Model;
use super::options::{DataOptions, Start, Training, WantedShape};
use super::prepared::{Location, Prepared};
use super::summary::Summary;
use super::train::Trainer;
use super::validate::{Export, Validation};
use super::{checkpoint, checks, report, start};
use crate::games::{Backend, Limit};
use crate::gate::{Decision, Forecast, Gate, Policy};
use crate::io::progress::{self, Progress, count};
use crate::io::{atomic, interrupt};
use crate::report::Report;
use crate::run::{InputHash, Method, RunDir, Steps};
use crate::subject::{Snapshot, Subject};

/// The time that training takes on one thread, for each position and hidden unit.
const SECONDS_PER_UNIT: f64 = 1e-8;
const NETWORK_FILE: &str = "network.nnue";
const EXPORT_CHECK_POSITIONS: usize = 20_000;
const CALIBRATION_POSITIONS: usize = 200_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub subject: Subject,
    pub data: DataOptions,
    pub start: Start,
    pub shape: WantedShape,
    pub training: Training,
    /// Otherwise a new run lowers it to the data's share of all that the network will have learnt from. At the
    /// full rate, a little data makes a network forget more than it learns.
    #[serde(skip)]
    pub is_rate_typed: bool,
    pub gate: Policy,
}

#[derive(Serialize, Deserialize)]
pub struct Stored {
    #[serde(flatten)]
    pub settings: Settings,
    prepared: Location,
}

pub struct Nnue<'a> {
    stored: Stored,
    inputs: Vec<InputHash>,
    snapshot: Snapshot,
    trainer: Trainer,
    /// The first checkpoint is large and may fail, so it waits until the settings have made the run resumable.
    has_begun: bool,
    /// Once the training is done: the set that plays the network, and the result.
    result: Option<(ParamSet, Summary)>,
    backend: &'a Backend,
}

impl<'a> Nnue<'a> {
    /// Prepares the data in `runs`, where later runs find it too.
    pub fn new(
        mut settings: Settings,
        snapshot: Snapshot,
        mut model: Model,
        runs: &Path,
        backend: &'a Backend,
    ) -> Result<Self> {
        let Settings { data, training, is_rate_typed, .. } = &mut settings;
        let inputs = InputHash::of_all(data.files.iter().chain(&data.validation_files))?;
        let prepared = Location::new(runs, data, &inputs)?;
        let data = Prepared::open_or_make(&prepared, data)?;
        let (new, known) = (data.training_len, model.learnt_from.unwrap_or(0));
        if !*is_rate_typed && known > 0 {
            training.rate *= new as f32 / (new as f32 + known as f32);
            log::info!(
                "The start has learnt from {} positions, so the rate is {:.1e}",
                count(known),
                training.rate
            );
        }
        // This is the larger of the two and not their sum, since data is often used again.
        model.learnt_from = Some(new.max(known));
        let trainer = Trainer { options: training.clone(), data, model, cursor: Default::default() };
        Ok(Self {
            stored: Stored { settings, prepared },
            inputs,
            snapshot,
            trainer,
            has_begun: false,
            result: None,
            backend,
        })
    }

    pub fn resumed(run: &RunDir, mut stored: Stored, backend: &'a Backend) -> Result<Self> {
        copy_opponents(&mut stored.settings.gate, run)?;
        stored.prepared.follow(run.path());
        let Settings { subject, data, start, shape, training, .. } = &stored.settings;
        let (snapshot, data) = (
            Snapshot::of_run(subject, run, backend.local_threads)?,
            Prepared::open_or_make(&stored.prepared, data)?,
        );
        let (model, cursor) = if checkpoint::exists(run.path()) {
            checkpoint::resume(run.path(), training.epochs)?
        } else {
            log::info!("note: the run has no checkpoint, so its training starts from the beginning");
            let mut model = start::model(start, *shape, snapshot.old.set()?, training.seed)?;
            model.learnt_from = model.learnt_from.max(Some(data.training_len));
            (model, Default::default())
        };
        let trainer = Trainer { options: training.clone(), data, model, cursor };
        Ok(Self { stored, inputs: Vec::new(), snapshot, trainer, has_begun: false, result: None, backend })
    }

    /// Writes the network, and judges the file as the engine reads it.
    fn export(&mut self, run: &RunDir, positions_per_second: Option<f64>) -> Result<(ParamSet, Summary)> {
        let Trainer { options, data, model, cursor } = &mut self.trainer;
        let old = self.snapshot.old.set()?;
        model.reading.rounded = true;
        let mut samples = data.window(options.seed, 0)?;
        samples.truncate(CALIBRATION_POSITIONS);
        let calibration =
            options.calibrate_output.then(|| calibrate(model, &samples, &options.loss)).transpose()?;
        let path = run.path().join(NETWORK_FILE);
        atomic::write(&path, model.export().to_bytes())?;
        let network = Arc::new(Network::read(&path)?);
        samples.truncate(EXPORT_CHECK_POSITIONS);
        let export = Export::check(&samples, model, &network, &options.loss);
        let validation = Validation::new(&data.held_out, old, &network, &options.loss, export);
        let mut new = old.clone();
        new.choice = EvalChoice::of(Some(network));
        let summary = Summary {
            run: run.path().to_owned(),
            network: path,
            promoted: false,
            candidate: new.choice.describe(),
            current: old.choice.describe(),
            positions: data.training_len,
            positions_per_second,
            calibration,
            stages: cursor.history.clone(),
            checks: checks::of_validation(&validation),
            validation,
            decision: Decision::default(),
        };
        Ok((new, summary))
    }
}

impl Method for Nnue<'_> {
    const KIND: &'static str = "nnue";
    type Settings = Stored;
    /// The weights are too many for JSON, so the trainer has a checkpoint of its own.
    type State = ();
    type Outcome = Summary;

    fn settings(&self) -> &Stored {
        &self.stored
    }

    fn install(&mut self, run: &RunDir) -> Result<Vec<InputHash>> {
        copy_opponents(&mut self.stored.settings.gate, run)?;
        self.snapshot.install(run)?;
        Ok(self.inputs.clone())
    }

    fn take_steps(&mut self, run: &RunDir, steps: &mut Steps) -> Result<()> {
        self.has_begun = true;
        if !checkpoint::exists(run.path()) {
            self.save(run)?;
        }
        log::info!("Training {} in {}", self.trainer.model.shape, run.path().display());
        let (hand_eval, before) = (Tunable::new(self.snapshot.old.set()?), self.trainer.cursor.positions);
        let units = self.trainer.total_positions().saturating_sub(before) as f64
            * self.trainer.model.shape.width as f64;
        let work_seconds = units * SECONDS_PER_UNIT / self.backend.local_threads as f64;
        let player = self.snapshot.first_player(Limit::Depth(1))?;
        let gate_seconds = Forecast { work_seconds, changes_search: false }.announce(
            run.path(),
            &mut self.stored.settings.gate,
            Some(&player),
            self.backend,
        )?;
        progress::expect_stage(0.0, gate_seconds);
        let progress = Progress::resumed("positions", Some(self.trainer.total_positions()), before);
        let started = std::time::Instant::now();
        while let Some(stage) = self.trainer.stage() {
            self.trainer.learn_window(run.path(), stage, &hand_eval, &progress, interrupt::requested)?;
            steps.completed(self)?;
        }
        let learnt = self.trainer.cursor.positions - before;
        let speed = (learnt > 0).then(|| learnt as f64 / started.elapsed().as_secs_f64());
        self.result = Some(self.export(run, speed)?);
        Ok(())
    }

    fn save(&mut self, run: &RunDir) -> Result<()> {
        if !self.has_begun {
            return Ok(());
        }
        checkpoint::save(run.path(), &mut self.trainer.model, &self.trainer.cursor)
    }

    fn conclude(&mut self, run: &RunDir) -> Result<()> {
        let Some((new, summary)) = &mut self.result else { return Ok(()) };
        let gate =
            Gate { run, backend: self.backend, snapshot: &self.snapshot, policy: &self.stored.settings.gate };
        summary.decision = gate.decide(&new.clone().into(), checks::objection(&summary.checks))?;
        summary.checks.extend(checks::of_matches(&summary.decision));
        summary.promoted = summary.decision.written;
        Ok(())
    }

    fn report(&self, _: &RunDir) -> Option<(Summary, Report)> {
        self.result.as_ref().map(|(_, summary)| (summary.clone(), report::page(summary)))
    }

    fn preview(&self, _: &RunDir) -> Option<(serde_json::Value, Report)> {
        Some(super::preview::preview(&self.trainer.cursor))
    }
}

fn copy_opponents(gate: &mut Policy, run: &RunDir) -> Result<()> {
    gate.ladder.iter_mut().try_for_each(|ladder| ladder.copy_players(run))
}
