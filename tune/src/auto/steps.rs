//! A round's steps, each a child run of one method on the best version so far.
//!
//! A child writes back to that version if a lenient test accepts its result. The strict one comes at the end of the run.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::planner::{NAME, player_for_network};
use super::round::{Data, Games, Labels, Outcome, Round, STEPS_FOLDER, Sources, Work, data_file};
use super::settings::{Settings, Stage, Teaching};
use crate::data::generate::{self, EXPLORATION, Generation};
use crate::data::teach::TeacherSpec;
use crate::formats::ReadOptions;
use crate::formats::output::OutputFormat;
use crate::games::{Backend, GameSettings, Limit, Player, Rules};
use crate::gate::{Decision, Policy, Test};
use crate::io::progress::count;
use crate::io::seeds;
use crate::matches::Pace;
use crate::nnue::options::{DataOptions, Start, Training, WantedShape};
use crate::nnue::run::Nnue;
use crate::nnue::trained_start::Chosen;
use crate::run::Run;
use crate::spsa::target::Wanted;
use crate::spsa::{Budget, Choices, Spsa};
use crate::subject::{Snapshot, Subject};
use crate::texel::effort::{cost_of_race_game, race_before};
use crate::texel::run::Texel;
use crate::{nnue, spsa, texel};

/// The rest of an SPSA round confirms its result.
const SPSA_TUNING_SHARE: f64 = 0.8;
const SECONDS_PER_HOUR: f64 = 3600.0;
/// A new network first learns the hand-written eval, on this many positions for each that was played.
const TAUGHT_PER_POSITION: u64 = 2;
const FEWEST_FINISH_EPOCHS: u32 = 2;
/// At least so many positions are held out, since the usual share of a small round might be no game at all.
const FEWEST_HELD_OUT: f64 = 2000.0;

/// The separate streams of random numbers that come from a round's seed.
enum Draws {
    Data,
    Tuning,
}

pub struct Stepper<'a> {
    pub settings: &'a Settings,
    pub best: &'a Subject,
    pub backend: &'a Backend,
    pub run: &'a Path,
    pub earlier: &'a [Round],
    pub round: &'a Round,
}

impl Stepper<'_> {
    pub fn play(&self) -> Result<()> {
        let Some(Data { positions, limit, .. }) = self.round.data else { return Ok(()) };
        let exploration = if self.explores() { EXPLORATION } else { 0.0 };
        let rules = Rules { exploration, ..self.settings.games.rules.clone() };
        let new = || {
            let settings = generate::Settings {
                player: match self.round.stage() {
                    Stage::Nnue => player_for_network(self.settings, self.best, limit)?,
                    _ => self.best.hurried_player(NAME, limit)?,
                },
                games: GameSettings { limit, book: None, rules },
                start: generate::Start::Standard,
                random_plies: None,
                positions,
                out: data_file(self.run, self.round.number),
                format: OutputFormat::Viriformat,
                seed: self.seed(Draws::Data),
                teacher: None,
                widen: 0,
            };
            Generation::new(settings, self.backend)
        };
        let resumed = |run: &_, settings, state| Generation::resumed(run, settings, state, self.backend);
        Run::part(&self.round.data_step(self.run), new, resumed).map(drop)
    }

    /// `now` gives the seconds of the run.
    pub fn tune(&self, now: impl Fn() -> f64) -> Result<Outcome> {
        let (folder, backend) = (self.round.tuning_step(self.run), self.backend);
        let (decision, detail, seconds_per_position) = match &self.round.work {
            Work::Texel { sources, labels, confirm } => {
                let new =
                    || Texel::new(self.fit(sources, *labels, *confirm)?, Some(self.snapshot()?), backend);
                let fit = Run::part(&folder, new, |run, settings, _| Texel::resumed(run, settings, backend))?;
                let raced = fit.course.race.iter().map(|duel| duel.games).sum::<u64>() as f64
                    * cost_of_race_game(confirm.limit);
                let games = raced + fit.course.decision.games() as f64;
                let (labels, each) = labels.map_or((0, 0.0), |labels| (labels.count, labels.seconds_each));
                let searching = games * confirm.seconds_each + labels as f64 * each;
                let fitting =
                    self.round.tuning_began.map(|began| now() - began - searching).filter(|&it| it > 0.0);
                (
                    fit.course.decision,
                    Some(fit.recipe),
                    fitting.map(|it| it / (sources.positions + labels) as f64),
                )
            }
            Work::Spsa { limit } => {
                let resumed = |run: &_, settings, state| Spsa::resumed(run, settings, state, backend);
                let tuned = Run::part(&folder, || self.spsa(*limit, &now), resumed)?;
                (tuned.decision, Some(format!("{} games", count(tuned.games))), None)
            }
            Work::Nnue { sources, epochs, refines, confirm } => {
                let new = || self.training(sources, *epochs, *refines, *confirm);
                let trained = Run::part(&folder, new, |run, stored, _| Nnue::resumed(run, stored, backend))?;
                let objection =
                    nnue::checks::objection(&trained.checks).filter(|_| trained.decision.games() == 0);
                (trained.decision, objection, trained.positions_per_second.map(f64::recip))
            }
        };
        let (games, Decision { elo, elo_error, written: kept, .. }) = (decision.games(), decision);
        Ok(Outcome { ended: now(), elo, elo_error, games, kept, detail, seconds_per_position, error: None })
    }

    fn snapshot(&self) -> Result<Snapshot> {
        Snapshot::take(self.best, self.backend.local_threads)
    }

    fn fit(
        &self,
        sources: &Sources,
        labels: Option<Labels>,
        confirm: Games,
    ) -> Result<texel::settings::Settings> {
        let limit = labels.map(|labels| labels.limit);
        let teacher = match &self.settings.teaching {
            Teaching::Own(_) => {
                TeacherSpec::Own(limit).resolve(None, || self.best.player(NAME, confirm.limit))?
            }
            Teaching::Other(teacher) => Some(Player::clone(teacher)),
            Teaching::Nobody => None,
        };
        let gate = self.screening(confirm.limit, confirm.most);
        Ok(texel::settings::Settings {
            subject: Some(self.best.clone()),
            trace: None,
            positions: Some(sources.positions as usize),
            files: self.files(sources),
            validation_files: Vec::new(),
            input: self.reading(),
            options: texel::options::Options { seed: self.seed(Draws::Tuning), ..Default::default() },
            race: (!gate.skip_games).then(|| race_before(&gate.test, confirm.most)),
            gate,
            teacher,
            widen: None,
            labels: labels.map(|labels| labels.count as usize),
            own_games: false,
            stand_in: false,
        })
    }

    fn spsa(&self, limit: Limit, now: impl Fn() -> f64) -> Result<Spsa<'_>> {
        let hours = |seconds: f64| Budget::Hours(seconds.max(1.0) * SPSA_TUNING_SHARE / SECONDS_PER_HOUR);
        let choices = Choices {
            selection: Wanted { freeze: self.best.load()?.unwritable_options(), ..Wanted::default() },
            budget: Some(hours(self.round.planned_seconds)),
            in_flight: self.backend.cluster.as_ref().map(|_| self.backend.threads() as u32),
            seed: Some(self.seed(Draws::Tuning)),
            ..Choices::default()
        };
        let seconds_per_game = Pace::seconds_per_game_of(
            &self.best.player(NAME, limit)?,
            &self.settings.games.rules,
            self.backend,
        )?;
        let games = self.round.planned_seconds * (1.0 - SPSA_TUNING_SHARE) / seconds_per_game;
        let gate = self.screening(limit, (games as u64).max(2));
        let (mut settings, snapshot) = spsa::Settings::new(self.best, choices, gate, self.backend)?;
        // Its checks and trial builds have taken a part of the round.
        settings.budget = hours(self.round.began + self.round.planned_seconds - now());
        Spsa::new(settings, snapshot, self.backend)
    }

    /// Each training goes on from the last, whether that was kept or not.
    fn training(&self, sources: &Sources, epochs: u32, refines: bool, confirm: Games) -> Result<Nnue<'_>> {
        let snapshot = self.snapshot()?;
        let (subject, old) = (self.best.clone(), &snapshot.old);
        let is_trained = |it: &&Round| it.outcome.as_ref().is_some_and(|outcome| outcome.error.is_none());
        let last = self.earlier.iter().filter(|round| round.stage() == Stage::Nnue).rfind(is_trained);
        let start = match last {
            Some(round) => Start::Path(round.tuning_step(self.run)),
            None if old.eval_choice().is_some_and(|it| it.network().is_some()) => Start::Current,
            None => nnue::start::usual(old)?,
        };
        let (shape, seed) = (WantedShape::default(), self.seed(Draws::Tuning));
        let model = nnue::start::model(&start, shape, old, seed)?;
        let learns_hand_eval = start == Start::Material && old.source().is_none();
        let finish_epochs = epochs.div_ceil(2).max(FEWEST_FINISH_EPOCHS).min(epochs);
        let mut training = Training {
            teach: if learns_hand_eval { TAUGHT_PER_POSITION * sources.positions } else { 0 },
            copies_temper: self.settings.copies_temper(),
            epochs: epochs - finish_epochs,
            finish_epochs,
            ..Training::usual(&model.shape, seed)
        };
        let mut read = self.reading();
        if self.best.is_another_engine() && self.settings.teacher_of_networks().is_none() {
            training.guard_against_noise(sources.positions);
            read = ReadOptions::looking_far_ahead();
        }
        let data = DataOptions {
            files: self.files(sources),
            validation_files: Vec::new(),
            read,
            validation: DataOptions::USUAL_VALIDATION.max(FEWEST_HELD_OUT / sources.positions as f64),
            sample: 1.0,
            // A fixed seed holds out the same games in every round, so none of them was ever trained on.
            seed: seeds::FIXED,
        };
        let gate = self.screening(confirm.limit, confirm.most);
        let chosen = Chosen { epochs: true, refines: Some(refines), ..Chosen::default() };
        let settings = nnue::run::Settings { subject, data, start, shape, training, chosen, gate };
        Nnue::new(settings, snapshot, model, &self.run.join(STEPS_FOLDER), self.backend)
    }

    /// Temper's fit has its variety from widened positions, which its own teacher labels well and cheaply.
    fn explores(&self) -> bool {
        self.round.stage() == Stage::Nnue || self.best.is_another_engine()
    }

    fn reading(&self) -> ReadOptions {
        match self.explores() {
            true => ReadOptions::of_exploring_games(),
            false => ReadOptions { for_training: true, ..ReadOptions::default() },
        }
    }

    fn files(&self, sources: &Sources) -> Vec<PathBuf> {
        sources.rounds.iter().map(|&round| data_file(self.run, round)).collect()
    }

    fn screening(&self, limit: Limit, games: u64) -> Policy {
        let GameSettings { book, rules, .. } = self.settings.games.clone();
        let has_small_hash = limit.seconds_per_game().is_none();
        let (limit, max_games, seed) = (Some(limit), Some(games), self.seed(Draws::Tuning));
        let test = Test {
            limit,
            book,
            rules,
            seed,
            max_games,
            is_screening: true,
            has_small_hash,
            ..Test::default()
        };
        Policy { test, skip_games: self.settings.gate.skip_games, ..Policy::default() }
    }

    fn seed(&self, draws: Draws) -> u64 {
        seeds::derive(seeds::derive(self.settings.seed, self.round.number as u64), draws as u64)
    }
}
