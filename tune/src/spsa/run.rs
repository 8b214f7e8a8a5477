//! A run in progress: probes out, results in, and the gate at the end.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::optimizer::Probe;
use super::settings::Draws;
use super::state::State;
use super::{Settings, Summary, announce, page, preflight, source};
use crate::games::{Backend, Book, Job, Player, Seat};
use crate::gate::{Decision, Gate, Proposal};
use crate::io::progress::{Progress, count};
use crate::io::{atomic, interrupt};
use crate::report::Report;
use crate::run::{InputHash, Method, RunDir, Steps};
use crate::subject::source::Tuning;
use crate::subject::{Subject, Version};

/// Probes beyond this many games for each thread wait, since a queue of millions would be slow to fill and to drop.
const GAMES_QUEUED_PER_THREAD: u64 = 64;

pub struct Spsa<'a> {
    settings: Settings,
    state: State,
    decision: Decision,
    backend: &'a Backend,
    /// For an engine with a `tune.toml`.
    tuning: Option<Tuning>,
}

impl<'a> Spsa<'a> {
    pub fn new(settings: Settings, backend: &'a Backend) -> Result<Self> {
        let state = State::new(&settings, backend.threads())?;
        Self::with(None, settings, state, backend)
    }

    fn with(run: Option<&RunDir>, settings: Settings, state: State, backend: &'a Backend) -> Result<Self> {
        let tuning =
            settings.project.as_ref().map(|it| Tuning::new(it, run, backend.local_threads)).transpose()?;
        Ok(Self { settings, state, decision: Decision::default(), backend, tuning })
    }

    /// The budget in `settings` may be larger than the one that `state` was saved under.
    pub fn resumed(
        run: &RunDir,
        settings: Settings,
        state: Option<State>,
        backend: &'a Backend,
    ) -> Result<Self> {
        let Some(mut state) = state else {
            let state = State::new(&settings, backend.threads())?;
            return Self::with(Some(run), settings, state, backend);
        };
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
        Self::with(Some(run), settings, state, backend)
    }

    /// Each iteration has its own openings, so a resumed run repeats none.
    fn job(&self, run: &RunDir, player: &Arc<Player>, book: &Book, probe: &Probe) -> Result<Job> {
        let Settings { target, pairs, games, .. } = &self.settings;
        let players = match self.tuning.as_ref().filter(|_| target.needs_builds()) {
            Some(tuning) => source::build_sides(tuning, target, run, probe)?.map(Arc::new),
            None => [Arc::clone(player), Arc::clone(player)],
        };
        let seat = |side: usize| Seat {
            player: Arc::clone(&players[side]),
            values: target.options_at(&probe.sides[side]),
        };
        let pairs = u64::from(*pairs);
        let openings =
            ((probe.iteration - 1) * pairs..probe.iteration * pairs).map(|index| book.opening(index));
        Ok(Job::pairs([0, 1].map(seat), openings.collect(), games.rules.clone()))
    }
}

impl Method for Spsa<'_> {
    const KIND: &'static str = "spsa";
    type Settings = Settings;
    type State = State;
    type Outcome = Summary;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn state(&self) -> &State {
        &self.state
    }

    fn install(&mut self, run: &RunDir) -> Result<Vec<InputHash>> {
        let Settings { target, selection, games, .. } = &mut self.settings;
        target.player = target.player.copied_into(&run.path().join("engine"))?;
        if let Some(set) = target.set() {
            set.save(&run.old_dir())?;
        }
        let mut inputs = InputHash::of_all(selection.config.iter().chain(&games.book))?;
        match &mut self.tuning {
            Some(tuning) => {
                tuning.install(run)?;
                target.player.program =
                    tuning.player("", &HashMap::new(), &run.old_dir(), target.player.limit)?.program;
            }
            None => inputs.extend(target.player.input()),
        }
        Ok(inputs)
    }

    fn take_steps(&mut self, run: &RunDir, steps: &mut Steps) -> Result<()> {
        let (book, player) = (self.settings.book()?, Arc::new(self.settings.target.player.clone()));
        announce::budget(&mut self.settings, &self.state.optimizer, self.backend)?;
        self.backend.warn_if_oversubscribed(std::slice::from_ref(&player));
        log::info!("Run: {}", run.path().display());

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
                if self.tuning.is_some() {
                    source::remove_sides(run, self.state.optimizer.done());
                }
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

    fn conclude(&mut self, run: &RunDir) -> Result<()> {
        let Settings { target, home, project, gate, .. } = &self.settings;
        let summary = Summary::new(run, &self.settings, &self.state, &self.decision);
        if let Some(path) = &summary.result {
            atomic::write(path, &summary.result_text)?;
        }
        let values: Vec<f64> = summary.parameters.iter().map(|outcome| outcome.value).collect();
        let starts: Vec<f64> = target.tuned().map(|parameter| parameter.start).collect();
        // Dropping the scratch copies frees them for the gate's builds.
        let source = self.tuning.take().filter(|_| target.needs_builds()).map(|tuning| tuning.old);
        let (subject, old, new) = match project.clone().zip(source) {
            Some((project, source)) => {
                if !target.options_at(&values).is_empty() {
                    log::info!(
                        "note: only constants are tested and written; the values of options are in the result"
                    );
                }
                let new = source.with(&target.constants_at(&values))?;
                (Subject::Outside(project), source.into(), new.into())
            }
            None => {
                let old = target.set().cloned().map(Version::Set);
                let old = old.map_or_else(|| target.player_at("old", &starts).map(Version::from), Ok)?;
                (
                    home.clone().map_or(Subject::Named, Subject::Temper),
                    old,
                    target.player_at("new", &values)?.into(),
                )
            }
        };
        let mut policy = gate.clone();
        policy.test.seed = self.settings.seed_of(Draws::Openings);
        let needed = summary.games + policy.test.cap();
        if policy.plays_games() && self.settings.book()?.size().is_some_and(|size| 2 * size < needed) {
            log::info!("note: too few of the book's openings are unplayed, so the gate takes built-in ones");
            policy.test.book = None;
        }
        let gate = Gate { run, backend: self.backend, subject: &subject, policy: &policy };
        self.decision = gate.decide(Proposal { old, new, objection: None })?;
        Ok(())
    }

    fn report(&self, run: &RunDir) -> Option<(Summary, Report)> {
        let summary = Summary::new(run, &self.settings, &self.state, &self.decision);
        let page = page::page(&summary, &self.state);
        Some((summary, page))
    }
}
