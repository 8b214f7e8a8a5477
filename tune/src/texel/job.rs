//! One run of `tune texel`: load, fit, report, and write the result where it belongs.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use temper_params::{EvalChoice, ParamSet};

use super::data::{Loaded, own_eval, trace};
use super::fit::{Fit, fit};
use super::optimize::pass::Problem;
use super::options::Options;
use super::report::page::page;
use super::report::summary::Summary;
use crate::formats::ReadOptions;
use crate::formats::weights;
use crate::games::Backend;
use crate::io as input;
use crate::io::atomic;
use crate::matches::VerifyConfig;
use crate::project::{ParamsHome, WritePolicy};
use crate::run::{InputHash, RunDir, interrupt};

pub const COMMAND: &str = "texel";

/// All that a run needs, as its folder stores it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub eval: Eval,
    pub files: Vec<PathBuf>,
    pub validation_files: Vec<PathBuf>,
    pub input: ReadOptions,
    pub options: Options,
    pub write: WritePolicy,
    pub trial: Option<VerifyConfig>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Eval {
    /// Temper's: the files hold positions.
    Own { home: ParamsHome },
    /// Another engine's: the files are traces.
    Trace { start: Option<PathBuf>, out: Option<PathBuf> },
}

pub fn start(settings: &Settings, runs: &Path, backend: &Backend) -> Result<Summary> {
    let old = match &settings.eval {
        Eval::Own { home } => Some(with_hand_eval(home.load_for_tuning()?)),
        Eval::Trace { .. } => None,
    };
    let start = if let Eval::Trace { start, .. } = &settings.eval { start.as_ref() } else { None };
    let started = Instant::now();
    // Bad input is found before there is a folder to leave behind.
    let loaded = load(settings, old.as_ref())?;
    let inputs =
        settings.files.iter().chain(&settings.validation_files).chain(start.filter(|path| path.is_file()));
    let hashes = inputs.map(|path| InputHash::of(path)).collect::<Result<Vec<_>>>()?;
    let run = RunDir::create(runs, COMMAND)?;
    run.save_settings(&settings.with_absolute_paths()?, &hashes)?;
    if let Some(old) = &old {
        old.save(&run.old_dir())?;
    }
    finish(settings, &run, old.as_ref(), loaded, started, backend)
}

/// The run's sets play the eval that it fits, in `--verify` and afterwards.
fn with_hand_eval(mut set: ParamSet) -> ParamSet {
    set.choice = EvalChoice::of(None);
    set
}

/// A fit takes seconds and always gives the same result, so it is simply done again.
pub fn resume(run: &RunDir, settings: &Settings, backend: &Backend) -> Result<Summary> {
    ensure!(
        !settings.files.iter().chain(&settings.validation_files).any(|path| input::is_stdin(path)),
        "cannot resume a run that read standard input"
    );
    let old = match &settings.eval {
        Eval::Own { home } => {
            home.load_for_tuning().and_then(|_| crate::project::load_set(&run.old_dir())).map(Some)?
        }
        Eval::Trace { .. } => None,
    };
    let started = Instant::now();
    let loaded = load(settings, old.as_ref())?;
    finish(settings, run, old.as_ref(), loaded, started, backend)
}

fn load(settings: &Settings, old: Option<&ParamSet>) -> Result<Loaded> {
    let Settings { files, validation_files, input, options, .. } = settings;
    let mut loaded = match (&settings.eval, old) {
        (Eval::Trace { start, .. }, _) => load_traces(settings, start.as_deref())?,
        (_, old) => {
            own_eval::load(old.expect("our eval has parameters"), [files, validation_files], input, options)?
        }
    };
    loaded.check_labels(options.result_weight)?;
    Ok(loaded)
}

fn load_traces(settings: &Settings, start: Option<&Path>) -> Result<Loaded> {
    let read_start = |path: &Path| {
        weights::of_trace_result(path)?.with_context(|| {
            format!("--start {}: this folder has no {}", path.display(), weights::RESULT_FILE)
        })
    };
    let start = start.map(read_start).transpose()?;
    let mut reader = trace::Reader::default();
    for (paths, held_out) in [(&settings.files, false), (&settings.validation_files, true)] {
        for path in paths {
            reader.read_file(path, held_out, settings.input.tolerance)?;
        }
    }
    reader.finish(start.as_deref(), &settings.options)
}

fn finish(
    settings: &Settings,
    run: &RunDir,
    old: Option<&ParamSet>,
    loaded: Loaded,
    started: Instant,
    backend: &Backend,
) -> Result<Summary> {
    let Loaded { mut data, model, mut notes } = loaded;
    let load_seconds = started.elapsed().as_secs_f64();
    interrupt::install();
    let fit = fit(&mut data, &model, &settings.options)
        .map_err(|error| if interrupt::requested() { run.interrupted(COMMAND) } else { error })?;
    notes.extend(fit.notes());
    notes.iter().for_each(|note| log::info!("note: {note}"));

    let mut summary = Summary::new(&model, &fit, load_seconds, run.path().to_owned());
    let problem = Problem { data: &data, model: &model, loss: settings.options.loss, scale: fit.plan.scale };
    let page = page(&problem, &fit, &summary, &notes);
    drop(data);
    // The report is there even if what follows is interrupted or fails.
    run.save_report(&summary, &page)?;
    match (&settings.eval, old) {
        (Eval::Trace { start, out }, _) => {
            let result = weights::to_json(&model.tables(&fit.rounded));
            summary.written =
                write_result(&result, run, start.as_deref(), out.as_deref(), settings.write, &fit)?;
        }
        (Eval::Own { home }, old) => {
            let old = old.expect("our eval has parameters");
            let new = own_eval::with_values(old, &model, &fit.rounded)?;
            let mut objection = fit.objection();
            if settings.options.ablate.is_some() {
                objection = Some("--ablate only reports".to_owned());
            }
            let is_worth_games = objection.is_none() && new != *old;
            if let Some(trial) = settings.trial.as_ref().filter(|_| is_worth_games) {
                run.save_sets(old, &new)?;
                let verification = summary.verify.insert(trial.play(run.path(), &new, old, backend)?);
                if verification.interrupted {
                    return Err(run.interrupted(COMMAND));
                }
                objection = verification.objection();
            }
            summary.written =
                crate::project::write_back(home, run, old, &new, settings.write, objection.as_deref())?;
            note_if_network_plays(home);
        }
    }
    run.save_report(&summary, &page)?;
    Ok(summary)
}

fn note_if_network_plays(home: &ParamsHome) {
    let choice = ParamSet::load(home.dir()).map_or_else(|_| EvalChoice::builtin(), |set| set.choice);
    if choice.network_in_play().is_some() {
        let is_default = ParamsHome::find(None).is_ok_and(|found| found == *home);
        let flag = if is_default { String::new() } else { format!(" --params {}", home.dir().display()) };
        log::info!(
            "note: these are weights of the hand-written eval, and the set plays with its network\n  \
             to put them in play: tune params use hand{flag}"
        );
    }
}

/// The guard protects `out` only where it holds the weights that the fit started from.
fn write_result(
    result: &str,
    run: &RunDir,
    start: Option<&Path>,
    out: Option<&Path>,
    policy: WritePolicy,
    fit: &Fit,
) -> Result<bool> {
    let kept = run.path().join(weights::RESULT_FILE);
    atomic::write(&kept, result)?;
    let objection = fit.objection();
    if let Some(objection) = &objection {
        log::warn!("{objection}");
    }
    let guarded =
        |out: &Path| objection.is_some() && !policy.force && start.is_some_and(|start| same_file(start, out));
    let out = out.filter(|out| !policy.no_write && !guarded(out));
    if let Some(out) = out {
        atomic::write(out, result).with_context(|| format!("the result is safe in {}", kept.display()))?;
    }
    let path = out.unwrap_or(&kept).display();
    log::info!("The weights are in {path}\n  as source code: tune params export --format cpp --from {path}");
    Ok(out.is_some())
}

pub fn same_file(a: &Path, b: &Path) -> bool {
    fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
}

impl Settings {
    /// So that a resumed run finds its files from anywhere.
    fn with_absolute_paths(&self) -> Result<Self> {
        let mut settings = self.clone();
        let own = match &mut settings.eval {
            Eval::Trace { start, out } => [start.as_mut(), out.as_mut()],
            Eval::Own { .. } => [None, None],
        };
        for path in
            settings.files.iter_mut().chain(&mut settings.validation_files).chain(own.into_iter().flatten())
        {
            *path = input::lasting_path(path)?;
        }
        Ok(settings)
    }
}
