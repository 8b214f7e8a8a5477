//! A run in progress: probes out, results in, and a checkpoint now and then.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::optimizer::{Optimizer, Probe};
use super::{Choices, Settings, Summary, advice, finish};
use crate::games::{Backend, Book, Forfeits, GameSettings, Job, JobResult, Player, Seat};
use crate::run::progress::{Progress, count};
use crate::run::{InputHash, RunDir, interrupt};

pub(super) const COMMAND: &str = "spsa";
/// A checkpoint is saved after a share of the time so far, kept between these.
const CHECKPOINT_GAP: (Duration, Duration) = (Duration::from_millis(50), Duration::from_secs(10));
const CHECKPOINT_SHARE: u32 = 10;
/// The history keeps between half this many snapshots and all of them.
const MAX_SNAPSHOTS: usize = 128;

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    pub optimizer: Optimizer,
    pub forfeits: Forfeits,
    /// Spent on games, over all sittings.
    pub seconds: f64,
    pub history: Vec<Snapshot>,
    snapshot_gap: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Snapshot {
    pub iteration: u64,
    /// Each parameter's iterate, found value and noise.
    pub values: Vec<[f32; 3]>,
}

pub struct Session {
    run: RunDir,
    settings: Settings,
    state: State,
    backend: Backend,
}

impl State {
    fn new(settings: &Settings, threads: usize) -> Result<Self> {
        let parameters = settings.target.tuned().cloned().collect();
        let optimizer = Optimizer::new(parameters, settings.schedule, settings.plan(threads)?);
        let mut state = Self {
            optimizer,
            forfeits: Forfeits::default(),
            seconds: 0.0,
            history: Vec::new(),
            snapshot_gap: 1,
        };
        state.history.push(state.snapshot());
        Ok(state)
    }

    pub fn snapshot(&self) -> Snapshot {
        let estimates = self.optimizer.estimates().into_iter();
        let values =
            estimates.map(|one| [one.iterate, one.found, one.noise].map(|value| value as f32)).collect();
        Snapshot { iteration: self.optimizer.done(), values }
    }

    fn record(&mut self, name: &str, result: &JobResult) -> Result<()> {
        self.forfeits.record([name; 2], result)?;
        self.optimizer.tell(result.wins_minus_losses() as f64);
        if self.optimizer.done().is_multiple_of(self.snapshot_gap) {
            self.history.push(self.snapshot());
        }
        if self.history.len() > MAX_SNAPSHOTS {
            self.snapshot_gap *= 2;
            self.history.retain(|snapshot| snapshot.iteration.is_multiple_of(self.snapshot_gap));
        }
        Ok(())
    }

    /// Fits the iterations to the time that is left, at the pace so far.
    fn fit_to(&mut self, budget_seconds: f64) {
        let done = self.optimizer.done();
        if self.seconds >= budget_seconds {
            self.optimizer.stop();
        } else if done > 0 {
            self.optimizer.set_iterations((done as f64 * budget_seconds / self.seconds).ceil() as u64);
        }
    }
}

impl Session {
    pub fn start(mut settings: Settings, runs: &Path, backend: Backend) -> Result<Self> {
        let state = State::new(&settings, backend.threads())?;
        let run = RunDir::create(runs, COMMAND)?;
        settings.target.player = settings.target.player.copied_into(&run.path().join("engine"))?;
        let files = settings.selection.config.iter().chain(&settings.games.book);
        let mut inputs = files.map(|path| InputHash::of(path)).collect::<Result<Vec<_>>>()?;
        inputs.extend(settings.target.player.input());
        if let Some(set) = settings.target.set() {
            set.save(&run.old_dir())?;
        }
        run.save_settings(&settings, &inputs)?;
        Ok(Self { run, settings, state, backend })
    }

    /// `games` applies the game flags that were typed to the stored ones.
    pub fn resume(
        path: &Path,
        choices: Choices,
        games: impl FnOnce(&GameSettings) -> Result<GameSettings>,
        backend: Backend,
    ) -> Result<Self> {
        let run = RunDir::open(path, COMMAND)?;
        let mut settings: Settings = run.settings()?;
        settings.amend(choices, &games(&settings.games)?)?;
        let mut state = run.checkpoint()?.map_or_else(|| State::new(&settings, backend.threads()), Ok)?;
        let planned = state.optimizer.plan().iterations;
        if let Some(seconds) = settings.budget.seconds() {
            state.fit_to(seconds);
        } else {
            let iterations = settings.plan(backend.threads())?.iterations;
            ensure!(
                iterations >= planned,
                "cannot resume: a budget can only be raised, and it is {planned} iterations"
            );
            state.optimizer.set_iterations(iterations);
        }
        if state.optimizer.plan().iterations > planned {
            advice::check_book(&settings.book()?, state.optimizer.plan())?;
        }
        run.update_settings(&settings)?;
        log::info!("Resuming after {} iterations", count(state.optimizer.done()));
        Ok(Self { run, settings, state, backend })
    }

    /// Plays out the budget, then verifies and writes the result.
    pub fn run(mut self) -> Result<Summary> {
        let player = &self.settings.target.player;
        advice::announce(&self.settings, &self.state.optimizer, self.backend.threads());
        self.backend.warn_if_oversubscribed(std::slice::from_ref(player));
        log::info!("Run: {}", self.run.path().display());
        let played = self.play();
        self.run.save_checkpoint(&self.state)?;
        if !played
            .with_context(|| format!("the run stopped, and is saved in {}", self.run.path().display()))?
        {
            finish::save_report(
                &self.run,
                &Summary::new(&self.run, &self.settings, &self.state),
                &self.state,
            )?;
            return Err(self.run.interrupted(COMMAND));
        }
        finish::finish(&self.run, &self.settings, &self.state, &self.backend)
    }

    /// Returns whether it reached the end of the budget.
    fn play(&mut self) -> Result<bool> {
        let Self { run, settings, state, backend } = self;
        let mut executor = backend.executor();
        let (book, player) = (settings.book()?, Arc::new(settings.target.player.clone()));
        let games = state.optimizer.plan().games_per_iteration();
        let progress =
            Progress::resumed("games", Some(state.optimizer.plan().games()), state.optimizer.done() * games);
        let (started, seconds_before) = (Instant::now(), state.seconds);
        let mut saved = started;
        for probe in state.optimizer.pending() {
            executor.submit(job(settings, &player, &book, probe));
        }
        while state.optimizer.done() < state.optimizer.plan().iterations {
            while let Some(probe) = state.optimizer.ask() {
                executor.submit(job(settings, &player, &book, probe));
            }
            let Some(result) = executor.next()?.filter(|_| !interrupt::requested()) else { return Ok(false) };
            state.record(&player.name, &result)?;
            state.seconds = seconds_before + started.elapsed().as_secs_f64();
            if let Some(seconds) = settings.budget.seconds() {
                state.fit_to(seconds);
                progress.set_total(state.optimizer.plan().games());
            }
            progress.add(games);
            if saved.elapsed()
                > (started.elapsed() / CHECKPOINT_SHARE).clamp(CHECKPOINT_GAP.0, CHECKPOINT_GAP.1)
            {
                run.save_checkpoint(state)?;
                saved = Instant::now();
            }
        }
        Ok(true)
    }
}

/// Each iteration has its own openings, so a resumed run repeats none.
fn job(settings: &Settings, player: &Arc<Player>, book: &Book, probe: &Probe) -> Job {
    let seat =
        |values: &Vec<f64>| Seat { player: Arc::clone(player), values: settings.target.options_at(values) };
    let pairs = u64::from(settings.pairs);
    let openings = ((probe.iteration - 1) * pairs..probe.iteration * pairs).map(|index| book.opening(index));
    Job::pairs(probe.sides.each_ref().map(seat), openings.collect(), settings.games.rules)
}
