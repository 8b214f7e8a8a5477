//! The run: rounds until the time is nearly spent, and a last match against the start.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::planner::{NAME, Planner, REFERENCE_NODES};
use super::round::{DATA_FOLDER, Outcome, Round, Work};
use super::schedule::{Networks, Schedule};
use super::settings::{NETWORK_PLAYS, Settings, Stage, Teaching};
use super::steps::Stepper;
use super::summary::{self, Summary};
use super::{disk, last_test};
use crate::games::{Backend, Book, Closing, Limit};
use crate::gate::{Decision, Gate, Policy, shortest_clock, with_small_hash};
use crate::io::interrupt::{self, Interrupted};
use crate::io::progress::{self, Outlook, duration};
use crate::matches::Pace;
use crate::report::Report;
use crate::run::{InputHash, Listing, Method, RunDir, Steps};
use crate::subject::{Snapshot, Subject, Version};

/// This share of the budget is kept for the last games to end and for the write-back.
const MARGIN_SHARE: f64 = 0.01;
/// The rounds work on a copy of the engine in this folder. Only the gate writes to the real one.
const BEST_FOLDER: &str = "best";
/// The test of a round that is out of time still plays these games.
const FEWEST_GAMES_WHEN_LATE: u64 = 100;

#[derive(Serialize, Deserialize)]
pub struct State {
    /// At [`REFERENCE_NODES`].
    pace: Pace,
    /// The time that the run has used, and how much of it came before the present process.
    seconds: f64,
    seconds_before: f64,
    rounds: Vec<Round>,
}

pub struct Auto<'a> {
    settings: Settings,
    state: State,
    snapshot: Snapshot,
    backend: &'a Backend,
    /// When the run's time stood at `state.seconds_before`.
    process_began: Instant,
    /// The stages that have failed since this process began.
    failed: Vec<Stage>,
    /// The policy of the gate, once its size is settled.
    policy: Option<Policy>,
    /// The time of a game of SPSA on the shortest clock, with every thread at work.
    seconds_per_timed_game: f64,
    decision: Decision,
}

impl<'a> Auto<'a> {
    /// Measures the machine. `began` is when the user's wait began. Stages that cannot work are dropped, or refused if
    /// they `are_typed`. The Texel stage of a set that plays a network is always dropped, since its weights would not be used.
    pub fn new(
        mut settings: Settings,
        are_typed: bool,
        began: Instant,
        backend: &'a Backend,
    ) -> Result<Self> {
        let mut snapshot = progress::quietly(|| Snapshot::take(&settings.subject, backend.local_threads))?;
        if settings.is_for_hand_eval {
            snapshot.use_hand_eval();
        }
        for stage in settings.stages.clone() {
            if let Some(reason) = stage.obstacle(&snapshot.old) {
                ensure!(!are_typed || reason == NETWORK_PLAYS, "--stages {stage}: {reason}");
                log::info!("note: there is no {stage} stage, since {reason}");
                settings.stages.retain(|&other| other != stage);
            }
        }
        ensure!(!settings.stages.is_empty(), "there is nothing to tune");
        if let Some((source, builder)) = snapshot.source().filter(|_| settings.stages.contains(&Stage::Nnue))
        {
            log::info!("Proof: {}", source.prove_network(builder)?);
            if !are_typed && !source.plays_network() {
                log::info!(
                    "note: a first network gains far more than the other stages, so it gets all the time"
                );
                settings.stages = vec![Stage::Nnue];
            }
        }
        let player = snapshot.first_player(Limit::Nodes(REFERENCE_NODES))?;
        let book = Book::open(settings.games.book.as_deref(), settings.seed)?;
        player.check_under(&settings.games.rules, book.has_chess960())?;
        let pace = Pace::of(&with_small_hash(player)?, &settings.games.rules, backend)?;
        let state = State { pace, seconds: 0.0, seconds_before: 0.0, rounds: Vec::new() };
        Ok(Self::at(settings, state, snapshot, began, backend))
    }

    pub fn resumed(
        run: &RunDir,
        settings: Settings,
        state: Option<State>,
        backend: &'a Backend,
    ) -> Result<Self> {
        let Some(mut state) = state else { bail!("{} has lost its checkpoint", run.path().display()) };
        // After a kill the checkpoint lacks the time of the last step, but status.json has it.
        state.seconds = state.seconds.max(state.seconds_before + Listing::of(run.path())?.status.seconds);
        let snapshot = Snapshot::of_run(&settings.subject, run, backend.local_threads)?;
        Ok(Self::at(settings, state, snapshot, Instant::now(), backend))
    }

    fn at(
        settings: Settings,
        state: State,
        snapshot: Snapshot,
        process_began: Instant,
        backend: &'a Backend,
    ) -> Self {
        Self {
            settings,
            state,
            snapshot,
            backend,
            process_began,
            failed: Vec::new(),
            policy: None,
            seconds_per_timed_game: 0.0,
            decision: Decision::default(),
        }
    }

    fn now(&self) -> f64 {
        self.state.seconds_before + self.process_began.elapsed().as_secs_f64()
    }

    /// The moment at which this share of the budget is left.
    fn moment(&self, share_left: f64) -> Instant {
        let seconds = self.settings.seconds * (1.0 - share_left) - self.state.seconds_before;
        self.process_began + Duration::from_secs_f64(seconds.max(0.0))
    }

    fn has_gained(&self) -> bool {
        self.state.rounds.iter().any(Round::is_kept)
    }

    fn schedule<'b>(&'b self, stages: &'b [Stage]) -> Schedule<'b> {
        let (seconds_per_game, rounds) = (self.state.pace.seconds_per_game, &self.state.rounds);
        let seconds_per_timed_game = self.seconds_per_timed_game;
        let Settings { seconds: budget, subject, .. } = &self.settings;
        let networks = match self.settings.teacher_of_networks() {
            _ if !subject.is_another_engine() || stages != [Stage::Nnue] => Networks::Usual,
            Some(_) => Networks::AloneAndTaught,
            None => Networks::Alone,
        };
        Schedule { budget: *budget, seconds_per_game, seconds_per_timed_game, networks, stages, rounds }
    }

    fn size_last_test(&mut self, best: &Subject) -> Result<Policy> {
        let player = progress::quietly(|| best.player(NAME, Limit::Depth(1)))?;
        if self.settings.tuning_limit.is_none() {
            let seconds = shortest_clock(&player).seconds_per_game().unwrap_or_default();
            self.seconds_per_timed_game = seconds / self.backend.threads() as f64;
        }
        Ok(self.policy.insert(last_test::policy(&self.settings, &player, self.backend)?).clone())
    }

    /// Adds the next round to the state, or says that there is none.
    fn plan_round(&mut self, run: &RunDir, best: &Subject) -> Result<bool> {
        let (version, mut stages) = (best.load()?, self.settings.stages.clone());
        stages.retain(|&stage| stage.obstacle(&version).is_none() && !self.failed.contains(&stage));
        let (schedule, began) = (self.schedule(&stages), self.now());
        let left = |share: f64| self.settings.seconds * (1.0 - share) - began;
        // With nothing to test, the gate's time is spare. It starts a round, which a resume with a larger budget can finish.
        let lengths = schedule.in_turn().into_iter().map(|stage| (stage, schedule.length(stage)));
        let spare = lengths.min_by(|a, b| a.1.total_cmp(&b.1));
        let spare = spare.map(|(stage, length)| (stage, length.min(self.settings.seconds).max(left(0.0))));
        let spare = spare.filter(|_| !self.has_gained() && left(MARGIN_SHARE) > 0.0);
        let Some((stage, planned_seconds)) = schedule.next(left(last_test::share(&self.settings))).or(spare)
        else {
            return Ok(false);
        };
        let probed_weights =
            if best.is_another_engine() && stage == Stage::Texel { version.weights().len() } else { 0 };
        let room = disk::room(run.path(), self.settings.disk_bytes, probed_weights);
        if room == 0 {
            log::warn!("the run has filled its share of the disk; resume it with a larger --disk");
            return Ok(false);
        }
        let (settings, backend, State { pace, rounds, .. }) = (&self.settings, self.backend, &mut self.state);
        let (data, work) =
            Planner { settings, best, backend, pace: *pace, rounds, room }.plan(stage, planned_seconds)?;
        if let (Some(data), Work::Texel { sources, .. } | Work::Nnue { sources, .. }) = (data, &work) {
            disk::make_room(rounds, data.positions, &sources.rounds, room);
        }
        let number = rounds.len() + 1;
        rounds.push(Round { number, planned_seconds, began, data, work, tuning_began: None, outcome: None });
        self.save(run)?;
        disk::tidy(run.path(), &self.state.rounds[..number - 1], best);
        Ok(true)
    }

    /// Takes the steps that the last round has left.
    fn finish_round(&mut self, run: &RunDir, best: &Subject) -> Result<Outcome> {
        if self.stepper(run, best).round.tuning_began.is_none() {
            self.stepper(run, best).play()?;
            let now = self.now();
            self.state.rounds.iter_mut().for_each(|round| _ = round.tuning_began.get_or_insert(now));
            self.save(run)?;
        }
        self.stepper(run, best).tune(|| self.now())
    }

    fn stepper<'b>(&'b self, run: &'b RunDir, best: &'b Subject) -> Stepper<'b> {
        let (round, earlier) = self.state.rounds.split_last().expect("a round is planned");
        Stepper { settings: &self.settings, best, backend: self.backend, run: run.path(), earlier, round }
    }

    /// Plays one round, unless the time is up. A stage that fails is left out, so that the others can use the rest of the time.
    fn take_round(&mut self, run: &RunDir, best: &Subject, steps: &mut Steps) -> Result<bool> {
        let is_begun = self.state.rounds.last().is_some_and(|round| round.outcome.is_none());
        if !is_begun && !self.plan_round(run, best)? {
            return Ok(false);
        }
        let round = self.stepper(run, best).round.clone();
        progress::aloud(|| {
            log::info!("Round {}, about {}: {round}", round.number, duration(round.planned_seconds))
        });
        steps.show(self);
        let outcome = match self.finish_round(run, best) {
            Err(error) if !interrupt::requested() => {
                self.failed.push(round.stage());
                if self.failed.len() == self.settings.stages.len() && !self.has_gained() {
                    return Err(error);
                }
                Outcome { ended: self.now(), error: Some(format!("{error:#}")), ..Outcome::default() }
            }
            outcome => outcome?,
        };
        progress::aloud(|| log::info!("  {}", summary::in_words(&outcome)));
        self.state.rounds[round.number - 1].outcome = Some(outcome);
        self.save(run)?;
        disk::tidy(run.path(), &self.state.rounds, best);
        Ok(true)
    }
}

impl Method for Auto<'_> {
    const KIND: &'static str = "auto";
    type Settings = Settings;
    type State = State;
    type Outcome = Summary;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn install(&mut self, run: &RunDir) -> Result<Vec<InputHash>> {
        self.snapshot.install(run)?;
        self.settings.subject.copy_to(&run.path().join(BEST_FOLDER), &self.snapshot.old)?;
        fs::create_dir_all(run.path().join(DATA_FOLDER))?;
        let mut inputs = InputHash::of_all(&self.settings.games.book)?;
        if let Teaching::Other(teacher) = &mut self.settings.teaching {
            inputs.extend(teacher.copy_into(&run.path().join("teacher"))?);
        }
        Ok(inputs)
    }

    fn take_steps(&mut self, run: &RunDir, steps: &mut Steps) -> Result<()> {
        // status.json counts its seconds from this moment too, so that a resume can add the two.
        (self.state.seconds_before, self.process_began) =
            (self.state.seconds.max(self.now()), Instant::now());
        self.save(run)?;
        progress::expect(Outlook::EndsAt(self.moment(0.0)));
        let best = self.settings.subject.copy_in(&run.path().join(BEST_FOLDER))?;
        let (policy, schedule) = (self.size_last_test(&best)?, self.schedule(&self.settings.stages));
        log::info!("{}", summary::plan(&self.settings, &schedule, &policy, self.backend.threads()));
        last_test::warn_if_blind(&self.settings, &policy);
        let share = last_test::share(&self.settings);
        let at = self.moment(share);
        self.backend.close_matches(Closing { at, least_games: FEWEST_GAMES_WHEN_LATE });
        loop {
            // A round that overruns may take half of the last match's time.
            let end = self.moment(if self.has_gained() { share / 2.0 } else { MARGIN_SHARE });
            match interrupt::until(end, || progress::quietly(|| self.take_round(run, &best, steps))) {
                Ok(true) => interrupt::check()?,
                Err(error) if !error.is::<Interrupted>() => return Err(error),
                _ => return Ok(interrupt::check()?),
            }
        }
    }

    fn save(&mut self, run: &RunDir) -> Result<()> {
        self.state.seconds = self.state.seconds.max(self.now());
        run.save_checkpoint(&self.state)
    }

    fn conclude(&mut self, run: &RunDir) -> Result<()> {
        self.backend.close_matches(Closing { at: self.moment(MARGIN_SHARE), least_games: 2 });
        let policy = self.policy.as_ref().expect("the steps come first");
        let best = Version::read(&run.path().join(BEST_FOLDER))?;
        let decided =
            Gate { run, backend: self.backend, snapshot: &self.snapshot, policy }.decide(&best, None);
        self.save(run)?;
        self.decision = decided?;
        self.decision.more_games = Some(format!("--time {}s", (2.0 * self.settings.seconds).ceil()));
        Ok(())
    }

    fn report(&self, run: &RunDir) -> Option<(Summary, Report)> {
        let State { seconds, rounds, .. } = &self.state;
        let summary = Summary::new(run.path(), &self.settings, rounds, *seconds, self.decision.clone());
        let page = summary.page();
        Some((summary, page))
    }
}
