//! Random, roughly balanced openings, as OpenBench asks for them.

use std::path::Path;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::notify;
use super::start_positions::read_book;
use crate::board::{Game, Position};
use crate::search::{Engine, Limits};

/// Half of the openings get one more, so that either side may be on move.
const PLIES_FROM_START: usize = 8;
const PLIES_FROM_BOOK: usize = 4;
const MAX_IMBALANCE_CP: i32 = 400;
const JUDGING_NODES: u64 = 2000;
/// After this many failures in a row, the book is taken to have no playable position.
const MAX_ATTEMPTS: usize = 1000;

pub(super) fn run(engine: &mut Engine, count: u64, seed: u64, book: Option<&Path>) -> Result<(), String> {
    let (starts, plies) = match book {
        Some(path) => (read_book(path)?, PLIES_FROM_BOOK),
        None => (vec![Position::startpos()], PLIES_FROM_START),
    };
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    engine.clear();
    for _ in 0..count {
        let opening = (0..MAX_ATTEMPTS).find_map(|_| attempt(engine, &starts, plies, &mut random));
        notify(format_args!("genfens {}", opening.ok_or("the book leads to no balanced position")?.fen()));
    }
    Ok(())
}

fn attempt(
    engine: &mut Engine,
    starts: &[Position],
    plies: usize,
    random: &mut impl Rng,
) -> Option<Position> {
    let mut game = Game::new(*starts.choose(random)?);
    game.play_random(plies + random.random_range(0..2), |_, _| true, random)?;
    let score = engine.search(&game, &Limits { nodes: Some(JUDGING_NODES), ..Limits::default() }).score;
    (score.centipawns()?.abs() <= MAX_IMBALANCE_CP).then(|| *game.position())
}
