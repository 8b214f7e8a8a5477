//! One run of `tune nnue`: prepare, train, export, validate, play, promote.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use temper_engine::internal::Tunable;
use temper_params::{Eval, ParamSet};

use super::calibrate::calibrate;
use super::candidate::{Candidate, Trained};
use super::model::Model;
use super::options::{DataOptions, Start, Training, WantedShape};
use super::outside::Outside;
use super::prepared::{Location, Prepared};
use super::summary::Summary;
use super::teacher::Teacher;
use super::train::Trainer;
use super::trained_start::Chosen;
use super::{checkpoint, checks, report, start};
use crate::games::{Backend, Limit};
use crate::gate::{Decision, Forecast, Gate, Policy};
use crate::io::interrupt;
use crate::io::progress::{self, Progress};
use crate::report::Report;
use crate::run::{InputHash, Method, RunDir, Steps};
use crate::subject::{Snapshot, Subject, Version};

/// The time that training takes on one thread, for each position and hidden unit.
const SECONDS_PER_UNIT: f64 = 1e-8;
const EXPORT_CHECK_POSITIONS: usize = 20_000;
const CALIBRATION_POSITIONS: usize = 200_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub subject: Subject,
    pub data: DataOptions,
    pub start: Start,
    pub shape: WantedShape,
    pub training: Training,
    /// A new run suits the rest of `training` to its start.
    #[serde(skip)]
    pub chosen: Chosen,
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
    /// Once the training is done: the version that plays the network, and the result.
    result: Option<(Version, Summary)>,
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
        if let Some(Outside { source, builder }) = outside(&snapshot) {
            log::info!("Proof: {}", source.prove_network(builder)?);
        }
        let Settings { data, training, chosen, shape, .. } = &mut settings;
        let inputs = InputHash::of_all(data.files.iter().chain(&data.validation_files))?;
        let prepared = Location::new(runs, data, &inputs)?;
        let data = Prepared::open_or_make(&prepared, data)?;
        training.suit_start(&model, data.training_len, *chosen);
        // This is the larger of the two and not their sum, since data is often used again.
        model.learnt_from = model.learnt_from.max(Some(data.training_len));
        let trainer = Trainer { options: training.clone(), data, model, cursor: Default::default() };
        let trainer = suited_to_engine(trainer, &snapshot, *shape)?;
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
        let options = training.clone();
        let trainer = if checkpoint::exists(run.path()) {
            let (model, cursor) = checkpoint::resume(run.path(), training.epochs)?;
            Trainer { options, data, model, cursor }
        } else {
            log::info!("note: the run has no checkpoint, so its training starts from the beginning");
            let mut model = start::model(start, *shape, &snapshot.old, training.seed)?;
            model.learnt_from = model.learnt_from.max(Some(data.training_len));
            suited_to_engine(Trainer { options, data, model, cursor: Default::default() }, &snapshot, *shape)?
        };
        Ok(Self { stored, inputs: Vec::new(), snapshot, trainer, has_begun: false, result: None, backend })
    }

    /// Writes the network, and judges the file as the engine reads it.
    fn export(&mut self, run: &RunDir, positions_per_second: Option<f64>) -> Result<(Version, Summary)> {
        let Trainer { options, data, model, cursor } = &mut self.trainer;
        model.reading.rounded = true;
        let mut samples = data.window(options.seed, 0)?;
        samples.truncate(CALIBRATION_POSITIONS);
        let calibration =
            options.calibrate_output.then(|| calibrate(model, &samples, &options.loss)).transpose()?;
        samples.truncate(EXPORT_CHECK_POSITIONS);
        let trained = Trained { model, loss: &options.loss, samples: &samples, held_out: &data.held_out };
        let Candidate { version: new, file, validation, proof } = match outside(&self.snapshot) {
            Some(engine) => trained.for_outside(&engine, run.path())?,
            None => trained.for_temper(self.snapshot.old.set()?, run.path())?,
        };
        let summary = Summary {
            run: run.path().to_owned(),
            network: file,
            promoted: false,
            candidate: new.describe_eval().unwrap_or_default(),
            current: self.snapshot.old.describe_eval().unwrap_or_default(),
            teacher: options.copies_temper.then(|| "Temper's network".to_owned()),
            positions: data.training_len,
            positions_per_second,
            calibration,
            stages: cursor.history.clone(),
            checks: checks::of_validation(&validation),
            proof,
            validation,
            decision: Decision::default(),
        };
        Ok((new, summary))
    }

    /// Another engine gets no lessons unless it copies Temper.
    fn teacher(&self) -> Result<Teacher> {
        let builtin = ParamSet::builtin();
        if self.trainer.options.copies_temper {
            let choice = builtin.choice.switched_to(Eval::Network);
            return Ok(Teacher::Network(
                choice.network().context("tune was built without a network")?.clone(),
            ));
        }
        Ok(Teacher::Hand(Tunable::new(self.snapshot.old.set().unwrap_or(&builtin)).into()))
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
        log::info!("Training {} in {}", self.trainer.model.describe(), run.path().display());
        let (teacher, before) = (self.teacher()?, self.trainer.cursor.positions);
        let units = self.trainer.total_positions().saturating_sub(before) as f64
            * self.trainer.model.shape.width as f64;
        let work_seconds = units * SECONDS_PER_UNIT / self.backend.local_threads as f64;
        let player =
            self.snapshot.can_play().then(|| self.snapshot.first_player(Limit::Depth(1))).transpose()?;
        let gate_seconds = Forecast { work_seconds, changes_search: false }.announce(
            run.path(),
            &mut self.stored.settings.gate,
            player.as_ref(),
            self.backend,
        )?;
        progress::expect_stage(0.0, gate_seconds);
        let progress = Progress::resumed("positions", Some(self.trainer.total_positions()), before);
        let started = std::time::Instant::now();
        while let Some(stage) = self.trainer.stage() {
            self.trainer.learn_window(run.path(), stage, &teacher, &progress, interrupt::requested)?;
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
        summary.decision = gate.decide(new, checks::objection(&summary.checks))?;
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

fn outside(snapshot: &Snapshot) -> Option<Outside<'_>> {
    snapshot.source().map(|(source, builder)| Outside { source, builder })
}

/// For another engine, the width and the unit depend on the data.
fn suited_to_engine(mut trainer: Trainer, snapshot: &Snapshot, wanted: WantedShape) -> Result<Trainer> {
    let Some(engine) = outside(snapshot) else { return Ok(trainer) };
    let positions =
        if trainer.options.copies_temper { trainer.total_positions() } else { trainer.data.training_len };
    trainer.model = engine.sized(trainer.model, wanted, positions, trainer.options.seed)?;
    engine.match_unit(&mut trainer.model, &trainer.data.held_out, &trainer.options.loss)?;
    Ok(trainer)
}
