//! One run of `tune nnue`: prepare, train, export, validate, play, promote.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use temper_engine::internal::Tunable;
use temper_params::network::Network;
use temper_params::{EvalChoice, ParamSet};

use super::checkpoint::{self, Cursor};
use super::options::{DataOptions, Start, Training, WantedShape};
use super::prepared::{Location, Prepared};
use super::summary::Summary;
use super::train::Trainer;
use super::validate::{Export, Validation};
use super::{gate, report, start};
use crate::games::{Backend, Player};
use crate::io as input;
use crate::io::atomic;
use crate::matches::{Test, VerifyConfig};
use crate::project::{ParamsHome, WritePolicy};
use crate::run::{InputHash, RunDir, interrupt};

pub const COMMAND: &str = "nnue";
const NETWORK_FILE: &str = "network.nnue";
const EXPORT_CHECK_POSITIONS: usize = 20_000;

/// All that a run needs, as its folder stores it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub home: ParamsHome,
    pub data: DataOptions,
    pub start: Start,
    pub shape: WantedShape,
    pub training: Training,
    pub promotion: Promotion,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Promotion {
    pub write: WritePolicy,
    /// `None` skips the games.
    pub trial: Option<VerifyConfig>,
    pub opponent: Option<Player>,
    pub without_games: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    settings: Settings,
    prepared: Location,
}

pub fn start(mut settings: Settings, runs: &Path, backend: &Backend) -> Result<Summary> {
    let old = settings.home.load_for_tuning()?;
    let mut model = start::model(&settings.start, settings.shape, &old, settings.training.seed)?;
    let DataOptions { files, validation_files, .. } = &mut settings.data;
    let paths = files.iter_mut().chain(validation_files);
    let inputs = paths.map(lasting_hash).collect::<Result<Vec<_>>>()?;
    let prepared = Location::new(runs, &settings.data, &inputs)?;
    // Bad input is found before there is a folder to leave behind.
    let data = Prepared::open_or_make(&prepared, &settings.data)?;
    let run = RunDir::create(runs, COMMAND)?;
    settings.promotion.secure_opponent(&run)?;
    old.save(&run.old_dir())?;
    checkpoint::save(run.path(), &mut model, &Cursor::default())?;
    let stored = Stored { settings, prepared };
    run.save_settings(&stored, &inputs)?;
    finish(&run, &stored.settings, &data, backend)
}

/// `amend` may raise the budget, and change how the result is promoted.
pub fn resume(
    path: &Path,
    amend: impl FnOnce(&mut Settings) -> Result<()>,
    backend: &Backend,
) -> Result<Summary> {
    let run = RunDir::open(path, COMMAND)?;
    let mut stored: Stored = run.settings()?;
    let opponent = stored.settings.promotion.opponent.clone();
    amend(&mut stored.settings)?;
    if stored.settings.promotion.opponent != opponent {
        stored.settings.promotion.secure_opponent(&run)?;
    }
    stored.settings.home.load_for_tuning()?;
    run.update_settings(&stored)?;
    let data = Prepared::open_or_make(&stored.prepared, &stored.settings.data)?;
    finish(&run, &stored.settings, &data, backend)
}

/// Also makes the path one that a resumed run finds from anywhere.
fn lasting_hash(path: &mut PathBuf) -> Result<InputHash> {
    let hash = InputHash::of(path)?;
    if !input::is_stdin(path) {
        path.clone_from(&hash.path);
    }
    Ok(hash)
}

fn finish(run: &RunDir, settings: &Settings, data: &Prepared, backend: &Backend) -> Result<Summary> {
    interrupt::install();
    let (old, options) = (crate::project::load_set(&run.old_dir())?, &settings.training);
    let (mut model, mut cursor) = checkpoint::resume(run.path(), options.epochs)?;
    log::info!("Training {} in {}", model.shape, run.path().display());
    let trainer = Trainer { run, options, data, hand_eval: &Tunable::new(&old) };
    let positions_per_second = trainer.train(&mut model, &mut cursor)?;

    let path = run.path().join(NETWORK_FILE);
    atomic::write(&path, model.to_network().to_bytes())?;
    let network = Arc::new(Network::read(&path)?);
    let mut samples = data.window(options.seed, 0)?;
    samples.truncate(EXPORT_CHECK_POSITIONS);
    let export = Export::check(&samples, &mut model, &network, &options.loss);
    let validation = Validation::new(&data.held_out, &old, &network, &options.loss, export);
    let mut new = old.clone();
    new.choice = EvalChoice::of(Some(network));
    let mut summary = Summary {
        run: run.path().to_owned(),
        network: path,
        promoted: false,
        candidate: new.choice.describe(),
        current: old.choice.describe(),
        positions: data.training_len,
        positions_per_second,
        stages: cursor.history,
        checks: gate::of_validation(&validation),
        validation,
        verify: None,
        opponent: None,
    };
    run.save_sets(&old, &new)?;
    // The report is there even if what follows is interrupted or fails.
    run.save_report(&summary, &report::page(&summary))?;
    settings.promotion.play(run, [&new, &old], &mut summary, backend)?;
    let (policy, objection) = settings.promotion.verdict(&summary);
    summary.promoted =
        crate::project::write_back(&settings.home, run, &old, &new, policy, objection.as_deref())?;
    run.save_report(&summary, &report::page(&summary))?;
    Ok(summary)
}

impl Promotion {
    fn secure_opponent(&mut self, run: &RunDir) -> Result<()> {
        if let Some(opponent) = &mut self.opponent {
            opponent.check(false)?;
            *opponent = opponent.copied_into(&run.path().join("opponent").join("player"))?;
        }
        Ok(())
    }

    /// Games are spent only on a candidate that can still be promoted.
    fn play(
        &self,
        run: &RunDir,
        [new, old]: [&ParamSet; 2],
        summary: &mut Summary,
        backend: &Backend,
    ) -> Result<()> {
        let can_pass = |summary: &Summary| self.write.force || gate::objection(&summary.checks).is_none();
        let Some(trial) = self.trial.as_ref().filter(|_| can_pass(summary)) else { return Ok(()) };
        let verification = trial.play(run.path(), new, old, backend)?;
        summary.checks.push(gate::of_match("match", &verification));
        summary.verify = Some(verification);
        if let Some(opponent) = self.opponent.clone().filter(|_| can_pass(summary)) {
            let ours = Player::temper("new", new.clone(), trial.conditions.limit);
            let verification =
                Test::Verify(trial.clone()).play(&run.path().join("opponent"), ours, opponent, backend)?;
            summary.checks.push(gate::of_match("opponent", &verification));
            summary.opponent = Some(verification);
        }
        Ok(())
    }

    /// `--force` overrides failed checks, but is no leave to do without games.
    fn verdict(&self, summary: &Summary) -> (WritePolicy, Option<String>) {
        if self.trial.is_none() && !self.without_games {
            let reason = gate::objection(&summary.checks).unwrap_or("no games were played".to_owned());
            return (WritePolicy { force: false, ..self.write }, Some(reason));
        }
        (self.write, gate::objection(&summary.checks))
    }
}
