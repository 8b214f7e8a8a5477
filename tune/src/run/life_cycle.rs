//! Starting, checkpointing, stopping, resuming and reporting a run, whatever its method.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::dir::{PAGE, is_run};
use super::live::Live;
use super::status::resume_command;
use super::{InputHash, RunDir};
use crate::io::interrupt::{self, Interrupted};
use crate::io::progress::Observer;
use crate::report::Report;

/// Checkpoints are a tenth of the time so far apart, within these bounds.
const CHECKPOINT_GAP: (Duration, Duration) = (Duration::from_millis(50), Duration::from_secs(10));
const GAPS_IN_TIME_SO_FAR: u32 = 10;
/// Large checkpoints come less often, so that saving takes about a fiftieth of the time at most.
const MIN_GAP_IN_SAVES: u32 = 50;
/// Input that takes longer than this to load gets the run its folder and its page at once.
const SLOW_LOAD: Duration = Duration::from_secs(5);
const DRAWING_GAP: Duration = Duration::from_secs(1);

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

    /// Fills a new folder with copies of the players and the starting values. Returns the files
    /// that must not change while the run lasts.
    fn install(&mut self, run: &RunDir) -> Result<Vec<InputHash>>;

    /// Does the work that the state says is left, and calls [`Steps::completed`] after each step.
    /// The state is also saved after an error, so it must be fit to resume from whenever this returns.
    fn take_steps(&mut self, run: &RunDir, steps: &mut Steps) -> Result<()>;

    /// Writes the checkpoint, if it has one. A method with files of its own brings them in step here.
    fn save(&mut self, _run: &RunDir) -> Result<()> {
        Ok(())
    }

    /// Tests the result and writes it back, once the steps are done and a first report is safe.
    fn conclude(&mut self, _run: &RunDir) -> Result<()> {
        Ok(())
    }

    /// The result so far and its page, or `None` while there is nothing to show.
    fn report(&self, run: &RunDir) -> Option<(Self::Outcome, Report)>;

    /// The same between two steps, for a method that has something to show before it has a result.
    fn preview(&self, run: &RunDir) -> Option<(Value, Report)> {
        self.report(run).map(|(outcome, page)| (serde_json::to_value(outcome).unwrap_or_default(), page))
    }
}

/// A method in its folder.
pub struct Run<M> {
    dir: RunDir,
    method: M,
    was_resumed: bool,
    /// From the moment that the folder can be resumed, so that even the earliest signals name it.
    running: Option<interrupt::Running>,
}

impl<M: Method> Run<M> {
    /// Gives the method the next free folder in `runs`.
    pub fn start(runs: &Path, method: M) -> Result<Self> {
        Self::install(RunDir::create(runs, M::KIND)?, method)
    }

    /// As [`Self::start`], for a method that may take long to load. If that fails, no folder is left.
    pub fn load(runs: &Path, load: impl FnOnce() -> Result<M>) -> Result<Self> {
        let (observer, (loading, loaded)) = (Observer::of_this_thread(), mpsc::channel::<()>());
        let open_if_slow = move || {
            let is_slow = loaded.recv_timeout(SLOW_LOAD) == Err(RecvTimeoutError::Timeout);
            let dir = is_slow.then(|| RunDir::create(runs, M::KIND).ok())??;
            Some((Live::start(dir.path(), M::KIND, M::COMMAND, Arc::clone(&observer), None), dir))
        };
        let (method, opened) = thread::scope(|scope| {
            let (loading, opening) = (loading, scope.spawn(open_if_slow));
            let method = load();
            drop(loading);
            (method, opening.join().ok().flatten())
        });
        match (method, opened.map(|(_, dir)| dir)) {
            (Ok(method), Some(dir)) => Self::install(dir, method),
            (Ok(method), None) => Self::start(runs, method),
            (Err(error), dir) => {
                let _ = dir.map(|dir| std::fs::remove_dir_all(dir.path()));
                Err(error)
            }
        }
    }

    /// Starts a run that is a part of another, in a folder that its parent names.
    pub fn start_at(path: &Path, method: M) -> Result<Self> {
        Self::install(RunDir::create_at(path, M::KIND)?, method)
    }

    /// Brings a part of another run to its end. Resuming a finished one repeats no game, and gives its result again.
    pub fn part(
        path: &Path,
        new: impl FnOnce() -> Result<M>,
        revive: impl FnOnce(&RunDir, M::Settings, Option<M::State>) -> Result<M>,
    ) -> Result<M::Outcome> {
        if is_run(path) { Self::resume(path, revive)? } else { Self::start_at(path, new()?)? }.complete()
    }

    fn install(dir: RunDir, mut method: M) -> Result<Self> {
        interrupt::install();
        let inputs = method.install(&dir)?;
        method.save(&dir)?;
        let running = Some(Self::mark_running(&dir));
        // The settings come last, because they mark the folder as a run that can be resumed.
        dir.save_settings(method.settings(), &inputs)?;
        Ok(Self { dir, method, was_resumed: false, running })
    }

    /// `revive` amends the stored settings by the flags that were typed, and builds the method.
    /// The state is `None` if the run has no checkpoint. A refusal changes nothing in the folder.
    pub fn resume(
        path: &Path,
        revive: impl FnOnce(&RunDir, M::Settings, Option<M::State>) -> Result<M>,
    ) -> Result<Self> {
        let dir = RunDir::open(path, M::KIND)?;
        let mut method = revive(&dir, dir.settings()?, dir.checkpoint()?)?;
        let running = Some(Self::mark_running(&dir));
        interrupt::install();
        dir.update_settings(method.settings())?;
        method.save(&dir)?;
        Ok(Self { dir, method, was_resumed: true, running })
    }

    fn mark_running(dir: &RunDir) -> interrupt::Running {
        let folder = dir.path().display();
        interrupt::running(format!("the last checkpoint is in {folder}; {}", Self::how_to_resume(dir)))
    }

    fn how_to_resume(dir: &RunDir) -> String {
        format!("continue with `{}`", resume_command(M::COMMAND, dir.path()))
    }

    /// Works to the end. After Ctrl-C or an error the run is saved, and its report shows how far it came.
    pub fn complete(&mut self) -> Result<M::Outcome> {
        let _running = self.running.take();
        let so_far: &dyn Fn() -> _ = &|| self.method.preview(&self.dir);
        let first_page = self.was_resumed.then_some(so_far);
        let mut live =
            Live::start(self.dir.path(), M::KIND, M::COMMAND, Observer::of_this_thread(), first_page);
        if interrupt::is_outermost() {
            log::info!("Live report: {}", self.dir.path().join(PAGE).display());
        }
        match self.work(&mut live) {
            Ok(outcome) => live.end(Ok(&serde_json::to_value(&outcome)?)).map(|()| outcome),
            Err(error) if error.is::<Interrupted>() => {
                let _ = live.end(Err(None));
                Err(Interrupted).context(format!("saved; {}", Self::how_to_resume(&self.dir)))
            }
            Err(error) => {
                let cause = format!("{error:#}").replace(&format!("{}: ", self.stopped_but_saved()), "");
                let _ = live.end(Err(Some(cause)));
                Err(error)
            }
        }
    }

    fn stopped_but_saved(&self) -> String {
        format!("the run stopped, and is saved in {}", self.dir.path().display())
    }

    fn work(&mut self, live: &mut Live) -> Result<M::Outcome> {
        let stepped = self.method.take_steps(&self.dir, &mut Steps::new(&self.dir, live));
        if let Err(unsaved) = self.method.save(&self.dir) {
            return Err(stepped.err().filter(|error| !error.is::<Interrupted>()).unwrap_or(unsaved));
        }
        let stepped = stepped.with_context(|| self.stopped_but_saved());
        let reported = self.write_report(live);
        match stepped.and(reported).and_then(|_| self.method.conclude(&self.dir)) {
            Ok(()) => self.write_report(live)?.context("the run ended without a result"),
            Err(_) if interrupt::requested() => Err(Interrupted.into()),
            Err(error) => Err(error),
        }
    }

    /// The result so far, for a run that did not complete.
    pub fn outcome(&self) -> Option<M::Outcome> {
        self.method.report(&self.dir).map(|(outcome, _)| outcome)
    }

    fn write_report(&self, live: &mut Live) -> Result<Option<M::Outcome>> {
        let mut outcome = None;
        live.show(|| {
            let Some((result, page)) = self.method.report(&self.dir) else {
                return self.method.preview(&self.dir);
            };
            Some((serde_json::to_value(outcome.insert(result)).unwrap_or_default(), page))
        });
        outcome.iter().try_for_each(|outcome| self.dir.save_report(outcome))?;
        Ok(outcome)
    }
}

/// Decides when a checkpoint is due, and when a new page.
pub struct Steps<'a> {
    run: &'a RunDir,
    live: &'a mut Live,
    started: Instant,
    due: Instant,
}

impl<'a> Steps<'a> {
    fn new(run: &'a RunDir, live: &'a mut Live) -> Self {
        let started = Instant::now();
        Self { run, live, started, due: started + CHECKPOINT_GAP.0 }
    }

    /// Saves a checkpoint if one is due. After Ctrl-C it saves, and fails as interrupted.
    pub fn completed(&mut self, method: &mut impl Method) -> Result<()> {
        let now = Instant::now();
        if now >= self.due || interrupt::requested() {
            method.save(self.run)?;
            let gap = ((now - self.started) / GAPS_IN_TIME_SO_FAR).clamp(CHECKPOINT_GAP.0, CHECKPOINT_GAP.1);
            self.due = now + gap.max(now.elapsed() * MIN_GAP_IN_SAVES);
        }
        if self.live.wants_drawing() {
            self.show(method);
        }
        Ok(interrupt::check()?)
    }

    /// Keeps the page current during `work`, for a method that can draw it from its files alone.
    pub fn while_showing<T>(
        &mut self,
        draw: impl Fn() -> Option<(Value, Report)> + Send,
        work: impl FnOnce() -> T,
    ) -> T {
        let ((working, done), live) = (mpsc::channel::<()>(), &mut *self.live);
        let keep_drawing = move || {
            live.show(&draw);
            while done.recv_timeout(DRAWING_GAP) == Err(RecvTimeoutError::Timeout) {
                if live.wants_drawing() {
                    live.show(&draw);
                }
            }
        };
        thread::scope(|scope| {
            let (_working, _) = (working, scope.spawn(keep_drawing));
            work()
        })
    }

    /// Draws a new page now, as before a long step.
    pub fn show(&mut self, method: &impl Method) {
        self.live.show(|| method.preview(self.run));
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
