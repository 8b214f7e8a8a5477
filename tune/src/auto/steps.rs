//! A round's steps, each a child run of one method on the best version so far.
//!
//! A child writes back to that version if a lenient test accepts its result. The strict one comes at the end of the run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::best;
use super::round::{Data, Games, Labels, Outcome, Round, STEPS_FOLDER, Sources, Work, data_file};
use super::settings::{Settings, Stage, Teaching};
use crate::data::generate::{self, Generation};
use crate::data::teach::TeacherSpec;
use crate::formats::output::OutputFormat;
use crate::formats::{ReadOptions, Tactical};
use crate::games::{Backend, GameSettings, Limit, Player, Rules};
use crate::gate::{Policy, Test};
use crate::io::progress::count;
use crate::io::seeds;
use crate::matches::Pace;
use crate::nnue::options::{DataOptions, Start, Training, WantedShape};
use crate::nnue::run::Nnue;
use crate::run::Run;
use crate::spsa::target::Selection;
use crate::spsa::{Budget, Choices, Spsa};
use crate::subject::Subject;
use crate::texel::effort::{cost_of_race_game, race_before};
use crate::texel::run::Texel;
use crate::texel::settings::Eval;
use crate::{nnue, spsa, texel};

/// The rest of an SPSA round confirms its result.
const SPSA_TUNING_SHARE: f64 = 0.8;
const SECONDS_PER_HOUR: f64 = 3600.0;
/// A new network first learns the hand-written eval, on this many positions for each that was played.
const TAUGHT_PER_POSITION: u64 = 2;
/// Of a small round, the usual share might be no game at all.
const FEWEST_HELD_OUT: f64 = 2000.0;

/// In games that explore: the chance of a random move, and what a score takes from the next.
const EXPLORATION: f64 = 0.2;
const BACKWARD: f64 = 0.85;

/// The children of a round's seed.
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
                player: best::player(self.best, limit)?,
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
        let report = match &self.round.work {
            Work::Texel { sources, labels, confirm } => Run::part(
                &folder,
                || Texel::new(self.fit(sources, *labels, *confirm)?, self.best.set()?, backend),
                |run, settings, _| Texel::resumed(run, settings, backend),
            ),
            Work::Spsa { limit } => Run::part(
                &folder,
                || Spsa::new(self.spsa(*limit, &now)?, backend),
                |run, settings, state| Spsa::resumed(run, settings, state, backend),
            ),
            Work::Nnue { sources, epochs, confirm } => Run::part(
                &folder,
                || self.training(sources, *epochs, *confirm),
                |run, stored, _| Nnue::resumed(run, stored, backend),
            ),
        };
        Ok(self.outcome(&report?, now()))
    }

    fn outcome(&self, report: &Value, ended: f64) -> Outcome {
        let games = report["confirm"]["games"].as_u64().unwrap_or(0);
        let seconds = ended - self.round.tuning_began.unwrap_or(ended);
        let (detail, seconds_per_position) = match &self.round.work {
            Work::Texel { sources, labels, confirm } => {
                let duels = report["race"].as_array().into_iter().flatten();
                let raced = duels.filter_map(|duel| duel["games"].as_f64()).sum::<f64>()
                    * cost_of_race_game(confirm.limit);
                let (labels, each) = labels.map_or((0, 0.0), |labels| (labels.count, labels.seconds_each));
                let searching = (games as f64 + raced) * confirm.seconds_each + labels as f64 * each;
                let fitting = Some(seconds - searching).filter(|&seconds| seconds > 0.0);
                let recipe = report["recipe"].as_str().map(str::to_owned);
                (recipe, fitting.map(|seconds| seconds / (sources.positions + labels) as f64))
            }
            Work::Spsa { .. } => {
                (report["games"].as_u64().map(|games| format!("{} games", count(games))), None)
            }
            Work::Nnue { .. } => (None, report["positions_per_second"].as_f64().map(f64::recip)),
        };
        Outcome {
            ended,
            elo: report["elo"].as_f64(),
            elo_error: report["elo_error"].as_f64(),
            games,
            kept: report["written"] == true,
            detail,
            seconds_per_position,
            error: None,
        }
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
                TeacherSpec::Own(limit).resolve(None, || best::player(self.best, confirm.limit))?
            }
            Teaching::Other(teacher) => Some(Player::clone(teacher)),
            Teaching::Nobody => None,
        };
        let eval = match self.best.clone() {
            Subject::Temper(home) => Eval::Own { home },
            Subject::Outside(project) => Eval::Source { project, positions: sources.positions as usize },
            Subject::Named => anyhow::bail!("a named player has no eval to fit"),
        };
        let gate = self.screening(confirm.limit, confirm.most);
        Ok(texel::settings::Settings {
            eval,
            files: self.files(sources),
            validation_files: Vec::new(),
            input: self.reading(),
            options: texel::options::Options { seed: self.seed(Draws::Tuning), ..Default::default() },
            race: (!gate.skip_games).then(|| race_before(&gate.test, confirm.most)),
            gate,
            teacher,
            widen: None,
            labels: labels.map(|labels| labels.count as usize),
        })
    }

    fn spsa(&self, limit: Limit, now: impl Fn() -> f64) -> Result<spsa::Settings> {
        // A UCI option has no place in the source, so a new value of it could not be kept.
        let config = self.best.project().map(|project| project.config()).transpose()?;
        let options =
            config.iter().flat_map(|config| config.search_options().map(|(name, _)| name.to_owned()));
        let hours = |seconds: f64| Budget::Hours(seconds.max(1.0) * SPSA_TUNING_SHARE / SECONDS_PER_HOUR);
        let choices = Choices {
            home: self.best.home().cloned(),
            project: self.best.project().cloned(),
            selection: Selection { freeze: options.collect(), ..Selection::default() },
            budget: Some(hours(self.round.planned_seconds)),
            in_flight: self.backend.cluster.as_ref().map(|_| self.backend.threads() as u32),
            seed: Some(self.seed(Draws::Tuning)),
            ..Choices::default()
        };
        let seconds_per_game = Pace::seconds_per_game_of(
            &best::player(self.best, limit)?,
            &self.settings.games.rules,
            self.backend,
        )?;
        let games = self.round.planned_seconds * (1.0 - SPSA_TUNING_SHARE) / seconds_per_game;
        let settings =
            spsa::Settings::new(choices, self.screening(limit, (games as u64).max(2)), self.backend)?;
        // Its checks and trial builds have taken a part of the round.
        Ok(spsa::Settings {
            budget: hours(self.round.began + self.round.planned_seconds - now()),
            ..settings
        })
    }

    /// Each training goes on from the last, whether that was kept or not.
    fn training(&self, sources: &Sources, epochs: u32, confirm: Games) -> Result<Nnue<'_>> {
        let (home, old) =
            self.best.home().cloned().zip(self.best.set()?).context("the engine has no network")?;
        let is_trained = |it: &&Round| it.outcome.as_ref().is_some_and(|outcome| outcome.error.is_none());
        let last = self.earlier.iter().filter(|round| round.stage() == Stage::Nnue).rfind(is_trained);
        let start = match last {
            Some(round) => Start::Path(round.tuning_step(self.run)),
            None if old.choice.network().is_some() => Start::Current,
            None => Start::Material,
        };
        let (shape, seed) = (WantedShape::default(), self.seed(Draws::Tuning));
        let model = nnue::start::model(&start, shape, &old, seed)?;
        let finish_epochs = epochs.div_ceil(2);
        let training = Training {
            teach: if start == Start::Material { TAUGHT_PER_POSITION * sources.positions } else { 0 },
            epochs: epochs - finish_epochs,
            finish_epochs,
            ..Training::usual(&model.shape, seed)
        };
        let data = DataOptions {
            files: self.files(sources),
            validation_files: Vec::new(),
            read: self.reading(),
            validation: DataOptions::USUAL_VALIDATION.max(FEWEST_HELD_OUT / sources.positions as f64),
            sample: 1.0,
            // So no game that is held out was trained on in an earlier round.
            seed: seeds::FIXED,
        };
        let gate = self.screening(confirm.limit, confirm.most);
        let settings = nnue::run::Settings { home, data, start, shape, training, is_rate_typed: false, gate };
        Nnue::new(settings, old, model, &self.run.join(STEPS_FOLDER), self.backend)
    }

    /// Temper's fit has its variety from widened positions, which its own teacher labels well and cheaply.
    fn explores(&self) -> bool {
        self.round.stage() == Stage::Nnue || self.best.project().is_some()
    }

    fn reading(&self) -> ReadOptions {
        let usual = ReadOptions { for_training: true, ..ReadOptions::default() };
        match self.explores() {
            true => ReadOptions { backward: BACKWARD, tactical: Some(Tactical::SkipHanging), ..usual },
            false => usual,
        }
    }

    fn files(&self, sources: &Sources) -> Vec<PathBuf> {
        sources.rounds.iter().map(|&round| data_file(self.run, round)).collect()
    }

    fn screening(&self, limit: Limit, games: u64) -> Policy {
        let GameSettings { book, rules, .. } = self.settings.games.clone();
        let (limit, max_games, seed) = (Some(limit), Some(games), self.seed(Draws::Tuning));
        let test = Test { limit, book, rules, seed, max_games, bounds: None, is_screening: true };
        Policy { test, skip_games: self.settings.gate.skip_games, ..Policy::default() }
    }

    fn seed(&self, draws: Draws) -> u64 {
        seeds::derive(seeds::derive(self.settings.seed, self.round.number as u64), draws as u64)
    }
}
