//! Labelled positions from self-play. A [`Generation`] is a run that draws `openings`, plays them, and keeps the quiet
//! positions in a `store` that survives a kill. At the end it writes the user's file.

mod openings;
mod report;
mod settings;
mod store;
mod taught;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

pub use report::Generated;
pub use settings::{Settings, Start};

use super::teach::{self, white_centipawns};
use crate::formats::output::OutputFormat;
use crate::formats::record::GameHash;
use crate::formats::{Record, quiet};
use crate::games::{Backend, Forfeits, GameEnd, GameRecord, Job, JobResult, Seat};
use crate::io::interrupt;
use crate::io::progress::{Progress, count};
use crate::report::Report;
use crate::run::{InputHash, Method, RunDir, Steps};
use openings::Openings;
use store::Store;

/// Results come in order, so the other threads need games to go on with while one long game is awaited.
const GAMES_IN_FLIGHT_PER_WORKER: usize = 16;
const MAX_BARREN_GAMES: u64 = 200;
/// The chance of a random move, in games that are played for a fit of our own.
pub const EXPLORATION: f64 = 0.2;

/// The checkpoint.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    games: u64,
    positions: u64,
    #[serde(flatten)]
    store: Store,
    /// Games by White's half points.
    results: [u64; 3],
    endings: BTreeMap<GameEnd, u64>,
    forfeits: Forfeits,
    /// How many games in a row have given no position.
    barren_games: u64,
}

pub struct Generation<'a> {
    settings: Settings,
    state: State,
    openings: Openings,
    backend: &'a Backend,
    started: Instant,
    /// The time that the searches of counted games have taken since `started`.
    searching: Duration,
    /// The positions in the output.
    written: u64,
}

impl Method for Generation<'_> {
    const KIND: &'static str = "generate";
    const COMMAND: &'static str = "data generate";
    type Settings = Settings;
    type State = State;
    type Outcome = Generated;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn install(&mut self, run: &RunDir) -> Result<Vec<InputHash>> {
        let mut inputs = InputHash::of_all(&self.settings.games.book)?;
        inputs.extend(self.settings.player.copy_into(&run.path().join("player"))?);
        if let Some(teacher) = &mut self.settings.teacher {
            inputs.extend(teacher.copy_into(&run.path().join("teacher"))?);
        }
        Ok(inputs)
    }

    /// After Ctrl-C the output gets the positions so far, unless that would replace a file, or a teacher has yet to
    /// score them.
    fn take_steps(&mut self, run: &RunDir, steps: &mut Steps) -> Result<()> {
        let Settings { player, positions, seed, .. } = &self.settings;
        log::info!(
            "Generating {} positions with {} at {}, seed {seed}",
            count(*positions),
            player.name,
            player.limit
        );
        self.backend.warn_if_oversubscribed(std::slice::from_ref(player));
        self.started = Instant::now();
        let played = self.play(steps);
        let Settings { teacher, out, .. } = &self.settings;
        if played.is_err() && out.is_file() {
            log::info!("note: {} stays as it was; the positions so far are kept in the run", out.display());
        }
        let is_wanted = played.is_ok() || (interrupt::requested() && teacher.is_none() && !out.is_file());
        if is_wanted && self.positions() > 0 {
            self.save(run)?;
            self.written = self.write_output(run)?;
        }
        played
    }

    fn save(&mut self, run: &RunDir) -> Result<()> {
        self.state.store.flush(&self.settings.store_in(run))?;
        run.save_checkpoint(&self.state)
    }

    fn report(&self, run: &RunDir) -> Option<(Generated, Report)> {
        let generated = self.outcome(run);
        let page = generated.page(&self.settings);
        Some((generated, page))
    }
}

impl<'a> Generation<'a> {
    pub fn new(settings: Settings, backend: &'a Backend) -> Result<Self> {
        let generation = Self::at(State::default(), settings, backend)?;
        let Self { settings, openings, .. } = &generation;
        settings.player.check_as_labeller(&settings.games.rules, openings.has_chess960())?;
        settings.teacher.iter().try_for_each(|it| it.check_as_labeller(&settings.games.rules, false))?;
        settings.output(None)?;
        Ok(generation)
    }

    pub fn resumed(
        run: &RunDir,
        settings: Settings,
        state: Option<State>,
        backend: &'a Backend,
    ) -> Result<Self> {
        settings.output(Some(run))?;
        let mut state = state.unwrap_or_default();
        state.store.check(&settings.store_in(run))?;
        Self::at(state, settings, backend)
    }

    fn at(state: State, settings: Settings, backend: &'a Backend) -> Result<Self> {
        let mut openings = Openings::new(&settings)?;
        (0..state.games).try_for_each(|_| openings.next().map(drop))?;
        Ok(Self {
            settings,
            state,
            openings,
            backend,
            started: Instant::now(),
            searching: Duration::ZERO,
            written: 0,
        })
    }

    /// The last game is stored whole, for a raised budget to go on from, so the store may hold more.
    fn positions(&self) -> u64 {
        self.state.positions.min(self.settings.positions)
    }

    fn write_output(&self, run: &RunDir) -> Result<u64> {
        let (settings, positions) = (&self.settings, self.positions());
        match &settings.teacher {
            Some(teacher) => taught::write(settings, teacher, run, positions, self.backend.threads()),
            None => {
                store::copy_out(
                    &settings.store_in(run),
                    settings.format,
                    positions,
                    settings.output(Some(run))?,
                )?;
                Ok(positions)
            }
        }
    }

    fn outcome(&self, run: &RunDir) -> Generated {
        let elapsed = self.started.elapsed();
        let State { games, results: [losses, draws, wins], ref endings, ref forfeits, .. } = self.state;
        Generated {
            games,
            positions: self.positions(),
            written: self.written,
            teacher: self.settings.teacher.as_ref().map(teach::describe),
            wins,
            draws,
            losses,
            endings: endings.clone(),
            forfeits: forfeits.total(),
            seconds: elapsed.as_secs_f64(),
            search_share: self.searching.div_duration_f64(elapsed) / self.backend.threads() as f64,
            seed: self.settings.seed,
            out: self.settings.out.clone(),
            run: run.path().to_owned(),
        }
    }

    fn play(&mut self, steps: &mut Steps) -> Result<()> {
        let progress = Progress::resumed("positions", Some(self.settings.positions), self.positions());
        let (seat, rules) =
            (Seat::new(&Arc::new(self.settings.player.clone())), self.settings.games.rules.clone());
        let (mut executor, mut out_of_openings) = (self.backend.executor(), None);
        while self.state.positions < self.settings.positions {
            while out_of_openings.is_none()
                && executor.in_flight() < executor.workers() * GAMES_IN_FLIGHT_PER_WORKER
            {
                match self.openings.next() {
                    Ok(opening) => {
                        executor.submit(Job::self_play(seat.clone(), vec![opening], rules.clone()))
                    }
                    // The games in flight may yet meet the budget.
                    Err(error) => out_of_openings = Some(error),
                }
            }
            match executor.next()? {
                Some(result) => self.add(&result)?,
                None => out_of_openings.take().map_or(Ok(()), Err)?,
            }
            progress.set(self.positions());
            steps.completed(self)?;
        }
        Ok(())
    }

    fn add(&mut self, result: &JobResult) -> Result<()> {
        let (game, name, state) = (&result.games[0], &self.settings.player.name, &mut self.state);
        state.forfeits.record([name, name], result)?;
        let records =
            if game.ending.is_forfeit() { Vec::new() } else { records(game, self.settings.format)? };
        state.barren_games = if records.is_empty() { state.barren_games + 1 } else { 0 };
        ensure!(
            state.barren_games < MAX_BARREN_GAMES,
            "{MAX_BARREN_GAMES} games in a row gave no quiet position with a score\n  does {name} report scores in centipawns?"
        );
        state.store.add(&records, self.settings.format);
        self.searching += game.moves.iter().map(|played| Duration::from_micros(played.micros)).sum();
        state.positions += records.len() as u64;
        state.games += 1;
        state.results[game.result.half_points(true)] += 1;
        *state.endings.entry(game.ending).or_default() += 1;
        Ok(())
    }
}

/// The quiet positions that have a score. viriformat keeps whole games, and leaves the choice to its reader.
fn records(game: &GameRecord, format: OutputFormat) -> Result<Vec<Record>> {
    let plies = game.replay()?;
    let name = GameHash::of_positions(plies.iter().map(|(position, _, _)| position));
    let record = |&(position, played, score)| Record {
        result: Some(game.result.white_score()),
        score: white_centipawns(score, &position),
        game: Some(name),
        played: Some(played),
        ..Record::new(position, 0)
    };
    let is_useful = |record: &Record| {
        record.score.is_some()
            && quiet::ensure_quiet(&record.position, record.played).is_ok()
            && format.admit(*record, false).is_ok()
    };
    let searched = plies.iter().zip(&game.moves).filter(|(_, played)| !played.is_random);
    let mut records: Vec<Record> = searched.map(|(ply, _)| record(ply)).collect();
    if format != OutputFormat::Viriformat {
        records.retain(is_useful);
    } else if !records.iter().any(is_useful) || format.admit(records[0], true).is_err() {
        records.clear();
    }
    Ok(records)
}
