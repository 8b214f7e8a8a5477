//! Positions from an engine's own games, which teach it more than its own scores of given positions do.
//!
//! A short search only repeats the eval. The rest of a game shows what a position was really worth.

use anyhow::Result;

use super::data::positions::{Positions, Reader};
use super::data::sample::Sample;
use crate::data::generate::{self, EXPLORATION, Generation};
use crate::formats::ReadOptions;
use crate::formats::output::OutputFormat;
use crate::games::{Backend, GameSettings, Player, Rules};
use crate::run::{Run, RunDir};

/// The other positions of a game are not quiet.
pub const MOVES_PER_POSITION: f64 = 1.6;
const FOLDER: &str = "games";
const FILE: &str = "games.vf";

pub fn rules() -> Rules {
    Rules { exploration: EXPLORATION, ..Rules::default() }
}

/// About so many quiet positions are `played`, and `kept` of them are given. The games are a run inside `run`, which
/// resumes.
pub fn play(
    run: &RunDir,
    player: impl FnOnce() -> Result<Player>,
    [played, kept]: [usize; 2],
    seed: u64,
    backend: &Backend,
) -> Result<Sample> {
    let out = run.path().join(FILE);
    let new = || {
        let player = player()?.with_least_hash()?;
        let settings = generate::Settings {
            games: GameSettings { limit: player.limit, book: None, rules: rules() },
            player,
            start: generate::Start::Standard,
            random_plies: None,
            positions: (played as f64 * MOVES_PER_POSITION) as u64,
            out: out.clone(),
            format: OutputFormat::Viriformat,
            seed,
            teacher: None,
            widen: 0,
        };
        Generation::new(settings, backend)
    };
    let resumed = |run: &_, settings, state| Generation::resumed(run, settings, state, backend);
    Run::part(&run.path().join(FOLDER), new, resumed)?;
    let input = ReadOptions::looking_far_ahead();
    let (reader, mut read) = (Reader { tracer: None, input, needs_scores: true }, Positions::default());
    reader.read(&mut read, &[out], false, kept)?;
    Ok(read.sample)
}
