//! Labelled positions from self-play.

mod openings;
mod report;
mod store;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

pub use openings::Start;
pub use report::Generated;

use super::convert::white_centipawns;
use crate::formats::output::{Output, OutputFormat};
use crate::formats::record::GameHash;
use crate::formats::{Record, quiet};
use crate::games::{
    Backend, Executor, Forfeits, GameEnd, GameRecord, GameSettings, Job, JobResult, Player, Seat,
};
use crate::run::progress::Progress;
use crate::run::{InputHash, RunDir, interrupt};
use openings::Openings;
use store::Store;

const RUN_KIND: &str = "generate";
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(5);
/// Results come in order, so the other threads need games to go on with while one long game is awaited.
const GAMES_IN_FLIGHT_PER_WORKER: usize = 16;
const MAX_BARREN_GAMES: u64 = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub player: Player,
    pub games: GameSettings,
    pub start: Start,
    pub random_plies: Option<u32>,
    pub positions: u64,
    pub out: PathBuf,
    pub format: OutputFormat,
    pub seed: u64,
}

/// The checkpoint.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct State {
    games: u64,
    positions: u64,
    bytes: u64,
    /// Games by White's half points.
    results: [u64; 3],
    endings: BTreeMap<GameEnd, u64>,
    forfeits: Forfeits,
    /// How many games in a row have given no position.
    barren_games: u64,
}

pub struct Generation {
    run: RunDir,
    settings: Settings,
    openings: Openings,
    state: State,
}

impl Generation {
    pub fn create(runs: &Path, mut settings: Settings) -> Result<Generation> {
        let openings = Openings::new(&settings)?;
        settings.player.check_under(&settings.games.rules, openings.has_chess960())?;
        settings.output(None)?;
        let run = RunDir::create(runs, RUN_KIND)?;
        settings.player = settings.player.copied_into(&run.path().join("player"))?;
        let book = settings.games.book.as_deref().map(InputHash::of).transpose()?;
        run.save_settings(&settings, &book.into_iter().chain(settings.player.input()).collect::<Vec<_>>())?;
        Ok(Generation { run, settings, openings, state: State::default() })
    }

    /// `change` may alter the budget and the output's name.
    pub fn resume(path: &Path, change: impl FnOnce(&mut Settings) -> Result<()>) -> Result<Generation> {
        let run = RunDir::open(path, RUN_KIND)?;
        let mut settings = run.settings()?;
        change(&mut settings)?;
        settings.output(None)?;
        run.update_settings(&settings)?;
        let state: State = run.checkpoint()?.unwrap_or_default();
        let mut openings = Openings::new(&settings)?;
        (0..state.games).try_for_each(|_| openings.next().map(drop))?;
        Ok(Generation { run, settings, openings, state })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Plays until the budget is met. On Ctrl-C it writes what there is, then fails as interrupted.
    pub fn run(mut self, backend: &Backend) -> Result<Generated> {
        interrupt::install();
        backend.warn_if_oversubscribed(std::slice::from_ref(&self.settings.player));
        let started = Instant::now();
        let mut store = Store::open(self.run.path(), self.settings.format, self.state.bytes)?;
        self.settings.output(Some(&store))?;
        let searching = self.play(backend.executor().as_mut(), &mut store);
        // A failed append leaves the state as it was, so even then this saves something consistent.
        self.save(&mut store)?;
        let searching = searching?;
        let positions = self.state.positions.min(self.settings.positions);
        if positions > 0 {
            store.copy_out(positions, self.settings.output(Some(&store))?)?;
        }
        let generated = Generated::new(&self, positions, searching, started.elapsed(), backend.threads());
        self.run.save_report(&generated, &generated.page(&self.settings))?;
        if positions < self.settings.positions {
            log::info!("{generated}");
            return Err(self.run.interrupted("data generate"));
        }
        Ok(generated)
    }

    /// Says how long the searches took in all.
    fn play(&mut self, executor: &mut dyn Executor, store: &mut Store) -> Result<Duration> {
        let progress = Progress::resumed("positions", Some(self.settings.positions), self.state.positions);
        let seat = Seat::new(&Arc::new(self.settings.player.clone()));
        let (mut searching, mut saved, mut out_of_openings) = (Duration::ZERO, Instant::now(), None);
        while self.state.positions < self.settings.positions {
            while out_of_openings.is_none()
                && executor.in_flight() < executor.workers() * GAMES_IN_FLIGHT_PER_WORKER
            {
                match self.openings.next() {
                    Ok(opening) => executor.submit(Job::self_play(
                        seat.clone(),
                        vec![opening],
                        self.settings.games.rules,
                    )),
                    // The games in flight may yet meet the budget.
                    Err(error) => out_of_openings = Some(error),
                }
            }
            let Some(result) = executor.next()? else {
                return out_of_openings.filter(|_| !interrupt::requested()).map_or(Ok(searching), Err);
            };
            searching +=
                result.games[0].moves.iter().map(|played| Duration::from_micros(played.micros)).sum();
            self.add(&result, store)?;
            progress.set(self.state.positions.min(self.settings.positions));
            if saved.elapsed() >= CHECKPOINT_INTERVAL {
                self.save(store)?;
                saved = Instant::now();
            }
        }
        Ok(searching)
    }

    fn add(&mut self, result: &JobResult, store: &mut Store) -> Result<()> {
        let (game, name, state) = (&result.games[0], &self.settings.player.name, &mut self.state);
        state.forfeits.record([name, name], result)?;
        let mut records = if game.ending.is_forfeit() { Vec::new() } else { quiet_records(game)? };
        records.retain(|&record| self.settings.format.admit(record, false).is_ok());
        state.barren_games = if records.is_empty() { state.barren_games + 1 } else { 0 };
        ensure!(
            state.barren_games < MAX_BARREN_GAMES,
            "{MAX_BARREN_GAMES} games in a row gave no quiet position with a score\n  does {name} report scores in centipawns?"
        );
        state.bytes += store.append(&records)?;
        state.positions += records.len() as u64;
        state.games += 1;
        state.results[game.result.half_points(true)] += 1;
        *state.endings.entry(game.ending).or_default() += 1;
        Ok(())
    }

    fn save(&self, store: &mut Store) -> Result<()> {
        store.sync()?;
        self.run.save_checkpoint(&self.state)
    }
}

impl Settings {
    /// Also called before the first game, to find out then whether the file can be written.
    fn output(&self, store: Option<&Store>) -> Result<Output> {
        let player = self.player.input().map(|input| input.path);
        let inputs: Vec<PathBuf> = self
            .games
            .book
            .clone()
            .into_iter()
            .chain(player)
            .chain(store.map(|store| store.path().into()))
            .collect();
        Output::create(&self.out, &inputs)
    }
}

fn quiet_records(game: &GameRecord) -> Result<Vec<Record>> {
    let plies = game.replay()?;
    let name = GameHash::of_positions(plies.iter().map(|(position, _, _)| position));
    let record = |&(position, played, score)| {
        quiet::ensure_quiet(&position, Some(played)).ok()?;
        let score = Some(white_centipawns(score, &position)?);
        Some(Record {
            result: Some(game.result.white_score()),
            score,
            game: Some(name),
            ..Record::new(position, 0)
        })
    };
    Ok(plies.iter().filter_map(record).collect())
}
