//! A run in progress: probes out, results in, and the gate at the end.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::optimizer::Probe;
use super::settings::Draws;
use super::state::State;
use super::{Settings, Summary, announce, page, preflight};
use crate::games::{Backend, Book, Job, Player};
use crate::gate::{Decision, Gate};
use crate::io::progress::{Progress, count};
use crate::io::{atomic, interrupt};
use crate::report::Report;
use crate::run::{InputHash, Method, RunDir, Steps};
use crate::subject::{Snapshot, Values};

/// Probes beyond this many games for each thread wait, since a queue of millions would be slow to fill and to drop.
const GAMES_QUEUED_PER_THREAD: u64 = 64;

pub struct Spsa<'a> {
    settings: Settings,
    state: State,
    decision: Decision,
    backend: &'a Backend,
    snapshot: Snapshot,
}

impl<'a> Spsa<'a> {
    pub fn new(settings: Settings, snapshot: Snapshot, backend: &'a Backend) -> Result<Self> {
        let state = State::new(&settings, backend.threads())?;
        Ok(Self { settings, state, decision: Decision::default(), backend, snapshot })
    }

    /// The budget in `settings` may be larger than the one that `state` was saved under.
    pub fn resumed(
        run: &RunDir,
        settings: Settings,
        state: Option<State>,
        backend: &'a Backend,
    ) -> Result<Self> {
        let snapshot = match settings.subject.place() {
            Some(_) => Snapshot::of_run(&settings.subject, run, backend.local_threads)?,
            None => Snapshot::of_player(&settings.target.player, &Values::new())?,
        };
        let Some(mut state) = state else { return Self::new(settings, snapshot, backend) };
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
            preflight::check_book(&settings.book()?, state.optimizer.plan())?;
        }
        log::info!("Resuming after {} iterations", count(state.optimizer.done()));
        Ok(Self { settings, state, decision: Decision::default(), backend, snapshot })
    }

    /// Each iteration has its own openings, so a resumed run repeats none.
    fn job(&self, run: &RunDir, player: &Arc<Player>, book: &Book, probe: &Probe) -> Result<Job> {
        let Settings { target, pairs, games, .. } = &self.settings;
        let mut players = [Arc::clone(player), Arc::clone(player)];
        if target.needs_builds() {
            let [low, high] =
                probe.sides.each_ref().map(|side| self.snapshot.old.with(&target.values_at(side)));
            let (name, folder) = (player.name.as_str(), builds_folder(run, probe.iteration));
            let sides = [(name, &low?, &*folder.join("0")), (name, &high?, &*folder.join("1"))];
            players = self
                .snapshot
                .players(sides, player.limit)?
                .map(|it| Arc::new(Player { options: player.options.clone(), ..it }));
        }
        let seat = |side: usize| target.seat(&players[side], &probe.sides[side]);
        let pairs = u64::from(*pairs);
        let openings =
            ((probe.iteration - 1) * pairs..probe.iteration * pairs).map(|index| book.opening(index));
        Ok(Job::pairs([0, 1].map(seat), openings.collect(), games.rules.clone()))
    }
}

fn builds_folder(run: &RunDir, iteration: u64) -> PathBuf {
    run.path().join("sides").join(iteration.to_string())
}

impl Method for Spsa<'_> {
    const KIND: &'static str = "spsa";
    type Settings = Settings;
    type State = State;
    type Outcome = Summary;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn install(&mut self, run: &RunDir) -> Result<Vec<InputHash>> {
        let Settings { target, selection, games, .. } = &mut self.settings;
        self.snapshot.install(run)?;
        target.player.program = match &target.dials {
            Some(dials) => self.snapshot.program_with(dials, Some(&run.path().join("tuning")))?,
            None => {
                self.snapshot.player("", &self.snapshot.old, &run.old_dir(), target.player.limit)?.program
            }
        };
        let mut inputs = InputHash::of_all(selection.config.iter().chain(&games.book))?;
        inputs.extend(
            target.player.copy_into(&run.path().join("engine"))?.filter(|_| !target.player.is_built()),
        );
        Ok(inputs)
    }

    fn take_steps(&mut self, run: &RunDir, steps: &mut Steps) -> Result<()> {
        let (book, player) = (self.settings.book()?, Arc::new(self.settings.target.player.clone()));
        let weights = self.snapshot.old.weights();
        let changes_search = self.settings.target.tuned().any(|it| !weights.contains(&it.name));
        announce::budget(&mut self.settings, changes_search, run.path(), &self.state, self.backend)?;
        self.backend.warn_if_oversubscribed(std::slice::from_ref(&player));

        let mut executor = self.backend.executor();
        let (plan, done) = (*self.state.optimizer.plan(), self.state.optimizer.done());
        let games = plan.games_per_iteration();
        let progress = Progress::resumed("games", Some(plan.games()), done * games);
        let (started, seconds_before) = (Instant::now(), self.state.seconds);
        while self.state.optimizer.done() < self.state.optimizer.plan().iterations {
            while self.state.optimizer.ask().is_some() {}
            let queued = 1 + (GAMES_QUEUED_PER_THREAD * executor.workers() as u64).div_ceil(games) as usize;
            let unsent = self.state.optimizer.pending().take(queued).skip(executor.in_flight());
            for probe in unsent.take_while(|_| !interrupt::requested()) {
                executor.submit(self.job(run, &player, &book, probe)?);
            }
            if let Some(result) = executor.next()?.filter(|_| !interrupt::requested()) {
                self.state.record(&player.name, &result)?;
                std::fs::remove_dir_all(builds_folder(run, self.state.optimizer.done())).ok();
                self.state.seconds = seconds_before + started.elapsed().as_secs_f64();
                if let Some(seconds) = self.settings.budget.seconds() {
                    self.state.fit_to(seconds);
                    progress.set_total(self.state.optimizer.plan().games());
                }
                progress.add(games);
            }
            steps.completed(self)?;
        }
        Ok(())
    }

    fn save(&mut self, run: &RunDir) -> Result<()> {
        run.save_checkpoint(&self.state)
    }

    fn conclude(&mut self, run: &RunDir) -> Result<()> {
        let Settings { target, gate, .. } = &self.settings;
        let summary = Summary::new(run, &self.settings, &self.state, &self.decision);
        if let Some(path) = &summary.result {
            atomic::write(path, &summary.result_text)?;
        }
        let values: Vec<f64> = summary.parameters.iter().map(|outcome| outcome.value).collect();
        if target.tunes_constants() && !target.options_at(&values).is_empty() {
            log::info!(
                "note: only constants are tested and written; the values of options are in the result"
            );
        } else if !target.tunes_constants() && !target.player.is_in_process() {
            let starts: Vec<f64> = target.tuned().map(|parameter| parameter.start).collect();
            self.snapshot = Snapshot::of_player(&target.player, &target.values_at(&starts))?;
        }
        let mut policy = gate.clone();
        policy.test.seed = self.settings.seed_of(Draws::Openings);
        let needed = summary.games + policy.test.cap();
        if policy.plays_games() && self.settings.book()?.size().is_some_and(|size| 2 * size < needed) {
            log::info!("note: too few of the book's openings are unplayed, so the gate takes built-in ones");
            policy.test.book = None;
        }
        let gate = Gate { run, backend: self.backend, snapshot: &self.snapshot, policy: &policy };
        self.decision = gate.decide(&self.snapshot.old.with(&target.values_at(&values))?, None)?;
        Ok(())
    }

    fn report(&self, run: &RunDir) -> Option<(Summary, Report)> {
        let summary = Summary::new(run, &self.settings, &self.state, &self.decision);
        let page = page::page(&summary, &self.state);
        Some((summary, page))
    }
}
