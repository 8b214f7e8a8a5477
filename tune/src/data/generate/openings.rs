//! Where generated games start: a seeded sequence of openings, none of them twice.

use anyhow::{Result, bail};
use rand::Rng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashSet;
use temper_engine::internal::board::{Game, Position};

use super::settings::{Settings, Start};
use crate::games::{Book, Opening};
use crate::io::seeds::{self, Stream};

const CHESS960_STARTS: usize = 960;
const DEFAULT_RANDOM_PLIES: u32 = 8;
/// Once a book has run out, this many random plies make its openings new again.
const RANDOM_PLIES_AFTER_BOOK: u32 = 6;
const MAX_FAILED_DRAWS: u32 = 20_000;

pub struct Openings {
    book: Option<Book>,
    start: Start,
    /// The Chess960 numbers of the back ranks that castle as usual.
    chess324_ranks: Vec<usize>,
    random_plies: Option<u32>,
    seed: u64,
    draws: u64,
    /// With node limits, an opening played twice gives the same game twice.
    seen: FxHashSet<u64>,
}

impl Openings {
    pub fn new(settings: &Settings) -> Result<Openings> {
        let book = settings.games.book.as_deref().map(|path| Book::open(Some(path), settings.seed));
        Ok(Openings {
            book: book.transpose()?,
            start: settings.start,
            chess324_ranks: (0..CHESS960_STARTS)
                .filter(|&rank| !Position::chess960(rank, rank).is_chess960())
                .collect(),
            random_plies: settings.random_plies,
            seed: settings.seed,
            draws: 0,
            seen: FxHashSet::default(),
        })
    }

    pub fn has_chess960(&self) -> bool {
        matches!(self.start, Start::Chess960 | Start::Dfrc)
            || self.book.as_ref().is_some_and(Book::has_chess960)
    }

    pub fn next(&mut self) -> Result<Opening> {
        for _ in 0..MAX_FAILED_DRAWS {
            let drawn = self.draw(self.draws)?;
            self.draws += 1;
            if let Some((opening, _)) = drawn.filter(|&(_, end)| self.seen.insert(end)) {
                return Ok(opening);
            }
        }
        bail!(
            "all {} openings have been played, and further games would be duplicates\n  raise --random-plies",
            self.seen.len()
        )
    }

    /// With the key of its last position. `None` if the game ends within it.
    fn draw(&self, index: u64) -> Result<Option<(Opening, u64)>> {
        let mut stream = seeds::stream(self.seed, index);
        let (start, usual_plies) = match &self.book {
            Some(book) => {
                let has_run_out = book.size().is_some_and(|size| index >= size);
                (
                    *book.opening(index).game()?.position(),
                    if has_run_out { RANDOM_PLIES_AFTER_BOOK } else { 0 },
                )
            }
            // One more half the time, so that either side may be the first to think.
            None => (self.start_position(&mut stream), DEFAULT_RANDOM_PLIES + stream.random_range(0..=1)),
        };
        let (mut game, plies) = (Game::new(start), self.random_plies.unwrap_or(usual_plies));
        let line = game.play_random(plies as usize, |_, _| true, &mut stream);
        Ok(line.map(|line| (Opening::new(&start, &line), game.position().key())))
    }

    fn start_position(&self, stream: &mut Stream) -> Position {
        let [first, second] = [(); 2].map(|()| stream.random_range(0..CHESS960_STARTS as u32) as usize);
        let mut usual_rank = || *self.chess324_ranks.choose(stream).expect("there are eighteen");
        match self.start {
            Start::Standard => Position::startpos(),
            Start::Chess324 => Position::chess960(usual_rank(), usual_rank()),
            Start::Chess960 => Position::chess960(first, first),
            Start::Dfrc => Position::chess960(first, second),
        }
    }
}
