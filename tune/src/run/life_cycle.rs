//! Starting, checkpointing, stopping, resuming and reporting a run, whatever its method.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::interrupt::{self, Interrupted};
use super::{InputHash, RunDir};
use crate::report::Report;

/// Checkpoints are a tenth of the time so far apart, within these bounds.
const CHECKPOINT_GAP: (Duration, Duration) = (Duration::from_millis(50), Duration::from_secs(10));
const GAPS_IN_TIME_SO_FAR: u32 = 10;
/// Large checkpoints come less often, so that saving takes about a fiftieth of the time at most.
const MIN_GAP_IN_SAVES: u32 = 50;

/// A kind of run. Its constructor loads and checks the input, so bad input leaves no folder behind.
/// Only the settings and the state are stored; whatever else it holds is loaded again on a resume.
pub trait Method {
    /// The start of its folders' names.
    const KIND: &'static str;
    /// As typed after `tune`.
    const COMMAND: &'static str = Self::KIND;

    /// Its paths must be absolute. They follow the run folder when that is moved or copied.
    type Settings: Serialize + DeserializeOwned;
    /// The checkpoint.
    type State: Serialize + DeserializeOwned;
    /// What `--json` prints and `report.json` holds.
    type Outcome: Serialize;

    fn settings(&self) -> &Self::Settings;

    fn state(&self) -> &Self::State;

    /// Fills a new folder with copies of the players and the starting values. Returns the files
    /// that must not change while the run lasts.
    fn install(&mut self, run: &RunDir) -> Result<Vec<InputHash>>;

    /// Does the work that the state says is left, and calls [`Steps::completed`] after each step.
    /// The state is also saved after an error, so it must be fit to resume from whenever this returns.
    fn take_steps(&mut self, run: &RunDir, steps: &mut Steps) -> Result<()>;

    /// Writes a checkpoint. A method with files of its own brings them in step here.
    fn save(&mut self, run: &RunDir) -> Result<()> {
        run.save_checkpoint(self.state())
    }

    /// Tests the result and writes it back, once the steps are done and a first report is safe.
    fn conclude(&mut self, _run: &RunDir) -> Result<()> {
        Ok(())
    }

    /// The result so far and its page, or `None` while there is nothing to show.
    fn report(&self, run: &RunDir) -> Option<(Self::Outcome, Report)>;
}

/// A method in its folder.
pub struct Run<M> {
    dir: RunDir,
    method: M,
}

impl<M: Method> Run<M> {
    /// Gives the method the next free folder in `runs`.
    pub fn start(runs: &Path, method: M) -> Result<Self> {
        Self::install(RunDir::create(runs, M::KIND)?, method)
    }

    /// Starts a run that is a part of another, in a folder that its parent names.
    pub fn start_at(path: &Path, method: M) -> Result<Self> {
        Self::install(RunDir::create_at(path, M::KIND)?, method)
    }

    fn install(dir: RunDir, mut method: M) -> Result<Self> {
        interrupt::install();
        let inputs = method.install(&dir)?;
        method.save(&dir)?;
        // The settings come last, because they mark the folder as a run that can be resumed.
        dir.save_settings(method.settings(), &inputs)?;
        Ok(Self { dir, method })
    }

    /// `revive` amends the stored settings by the flags that were typed, and builds the method.
    /// The state is `None` if the run has no checkpoint. A refusal changes nothing in the folder.
    pub fn resume(
        path: &Path,
        revive: impl FnOnce(&RunDir, M::Settings, Option<M::State>) -> Result<M>,
    ) -> Result<Self> {
        let dir = RunDir::open(path, M::KIND)?;
        let mut method = revive(&dir, dir.settings()?, dir.checkpoint()?)?;
        interrupt::install();
        dir.update_settings(method.settings())?;
        method.save(&dir)?;
        Ok(Self { dir, method })
    }

    /// Works to the end. After Ctrl-C or an error the run is saved, and its report shows how far it came.
    pub fn complete(&mut self) -> Result<M::Outcome> {
        let folder = self.dir.path().display().to_string();
        let resume = format!("continue with `tune {} --resume {folder}`", M::COMMAND);
        let _running = interrupt::running(format!("the last checkpoint is in {folder}; {resume}"));

        let stepped = self.method.take_steps(&self.dir, &mut Steps::new(&self.dir));
        if let Err(unsaved) = self.method.save(&self.dir) {
            return Err(stepped.err().filter(|error| !error.is::<Interrupted>()).unwrap_or(unsaved));
        }
        let stepped = stepped.with_context(|| format!("the run stopped, and is saved in {folder}"));
        let reported = self.write_report();
        let concluded = stepped.and(reported).and_then(|_| self.method.conclude(&self.dir));
        match concluded {
            Ok(()) => self.write_report()?.context("the run ended without a result"),
            Err(error) if error.is::<Interrupted>() || interrupt::requested() => {
                Err(Interrupted).context(format!("saved; {resume}"))
            }
            Err(error) => Err(error),
        }
    }

    /// The result so far, for a run that did not complete.
    pub fn outcome(&self) -> Option<M::Outcome> {
        self.method.report(&self.dir).map(|(outcome, _)| outcome)
    }

    fn write_report(&self) -> Result<Option<M::Outcome>> {
        let Some((outcome, page)) = self.method.report(&self.dir) else { return Ok(None) };
        self.dir.save_report(&outcome, &page)?;
        Ok(Some(outcome))
    }
}

/// Decides when a checkpoint is due.
pub struct Steps<'a> {
    run: &'a RunDir,
    started: Instant,
    due: Instant,
}

impl<'a> Steps<'a> {
    fn new(run: &'a RunDir) -> Self {
        let started = Instant::now();
        Self { run, started, due: started + CHECKPOINT_GAP.0 }
    }

    /// Saves a checkpoint if one is due. After Ctrl-C it saves, and fails as interrupted.
    pub fn completed(&mut self, method: &mut impl Method) -> Result<()> {
        let now = Instant::now();
        if now >= self.due || interrupt::requested() {
            method.save(self.run)?;
            let gap = ((now - self.started) / GAPS_IN_TIME_SO_FAR).clamp(CHECKPOINT_GAP.0, CHECKPOINT_GAP.1);
            self.due = now + gap.max(now.elapsed() * MIN_GAP_IN_SAVES);
        }
        Ok(interrupt::check()?)
    }
}

/// Refuses a flag that contradicts a resumed run. `typed` is `None` if the flag was not given.
pub fn ensure_kept<T: PartialEq + Serialize>(what: &str, stored: &T, typed: Option<&T>) -> Result<()> {
    let Some(typed) = typed.filter(|&typed| typed != stored) else { return Ok(()) };
    let shown = |value| serde_json::to_string(value).unwrap_or_default().replace('"', "");
    bail!(
        "cannot resume: {what} was {}, and is now {}\n  \
         --resume needs no other flag; for other settings, start a new run",
        shown(stored),
        shown(typed)
    )
}
