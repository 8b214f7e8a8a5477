//! Opening books. A [`Book`] is read from EPD or PGN, or is the built-in random lines, and gives the [`Opening`] of any
//! index, so that a resumed run needs only a count.

mod opening;
mod selection;

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use temper_engine::internal::board::{Game, Move, Position};

pub use self::opening::Opening;
pub use self::selection::BookSelection;
use crate::formats::{Skip, Tally, Tolerance, epd, pgn};
use crate::io::{Source, seeds};

/// Sets the book's draws apart from the streams that a caller takes from the same seed.
const BOOK_STREAM: u64 = u64::from_be_bytes(*b"openings");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BookOrder {
    Shuffled,
    /// The same shuffle, from its far end: openings that a run on the same seed has not reached.
    ShuffledBackwards,
    AsWritten,
}

#[derive(Clone, Debug)]
pub struct Book {
    /// Empty for the built-in book.
    openings: Vec<Opening>,
    seed: u64,
    order: BookOrder,
}

impl Book {
    /// The file at `path`, shuffled by `seed`; with none, the built-in openings of that seed.
    pub fn open(path: Option<&Path>, seed: u64) -> Result<Self> {
        Self::open_with(path, seed, BookOrder::Shuffled, BookSelection::default(), None)
    }

    /// `tolerance` is `None` for a command that has no flag to change it.
    pub fn open_with(
        path: Option<&Path>,
        seed: u64,
        order: BookOrder,
        selection: BookSelection,
        tolerance: Option<Tolerance>,
    ) -> Result<Self> {
        let mut openings = match path {
            Some(path) => read(path, selection, tolerance)?,
            None if selection.start_position => vec![Opening::new(&Position::startpos(), &[])],
            None => Vec::new(),
        };
        if order != BookOrder::AsWritten {
            openings.shuffle(&mut seeds::stream(seed, BOOK_STREAM));
        }
        if order == BookOrder::ShuffledBackwards {
            openings.reverse();
        }
        let first = selection.skipped.checked_rem(openings.len()).unwrap_or(0);
        openings.rotate_left(first);
        openings.truncate(selection.size.unwrap_or(usize::MAX));
        Ok(Self { openings, seed: seeds::derive(seed, BOOK_STREAM), order })
    }

    /// A file starts again after its last opening.
    pub fn opening(&self, index: u64) -> Opening {
        match self.size() {
            Some(size) => self.openings[(index % size) as usize].clone(),
            None if self.order == BookOrder::ShuffledBackwards => {
                Opening::built_in(self.seed, u64::MAX - index)
            }
            None => Opening::built_in(self.seed, index),
        }
    }

    /// The number of distinct openings; `None` for the built-in book, which never runs out.
    pub fn size(&self) -> Option<u64> {
        (!self.openings.is_empty()).then_some(self.openings.len() as u64)
    }

    pub fn has_chess960(&self) -> bool {
        self.openings.iter().any(|opening| opening.chess960)
    }
}

fn read(path: &Path, selection: BookSelection, tolerance: Option<Tolerance>) -> Result<Vec<Opening>> {
    let mut text = Source::open(path)?.into_text().context("a book must be EPD or PGN")?;
    let name = text.name().to_owned();
    let mut reader = BookReader { selection, ..BookReader::default() };
    if text.peek_block()?.is_some_and(|block| pgn::looks_like_pgn(&block.text)) {
        for game in pgn::games(text) {
            let game = game?;
            let line =
                game.parse().map(|game| (game.start, game.plies.iter().map(|ply| ply.played).collect()));
            reader.add(game.line, line);
        }
    } else {
        while let Some(block) = text.next_block()? {
            for (number, line) in block.lines() {
                if let Some(parsed) = epd::parse(line).transpose() {
                    reader.add(number, parsed.map(|epd| (epd.position, Vec::new())));
                }
            }
        }
    }
    log::info!("book {name}: {}", reader.tally);
    match reader.tally.enforce(&name, tolerance.unwrap_or_default()) {
        Err(_) if tolerance.is_none() => {
            bail!(
                "{}\n  too much of the book is bad; fix or remove those lines",
                reader.tally.faults(&name, "line").join("\n  ")
            )
        }
        enforced => enforced?,
    }
    ensure!(!reader.openings.is_empty(), "the book {name} has no playable opening; it must be EPD or PGN");
    Ok(reader.openings)
}

#[derive(Default)]
struct BookReader {
    selection: BookSelection,
    openings: Vec<Opening>,
    /// Where each opening ends. Two that transpose would give the same games.
    seen: HashSet<u64>,
    tally: Tally,
}

impl BookReader {
    fn add(&mut self, line: u64, parsed: Result<(Position, Vec<Move>), Skip>) {
        match parsed.and_then(|(start, moves)| self.admit(&start, &moves)) {
            Ok(opening) => {
                self.openings.push(opening);
                self.tally.keep();
            }
            Err(skip) => self.tally.skip(line, skip),
        }
    }

    fn admit(&mut self, start: &Position, moves: &[Move]) -> Result<Opening, Skip> {
        let moves = &moves[..moves.len().min(self.selection.plies.unwrap_or(usize::MAX))];
        let mut game = Game::new(*start);
        moves.iter().for_each(|&mv| game.push(mv));
        if game.ending().is_some() {
            Err(Skip::filtered("the game is already over"))
        } else if !self.selection.allows_duplicates && !self.seen.insert(game.position().key()) {
            Err(Skip::filtered("duplicate opening"))
        } else {
            Ok(Opening::in_variant(start, moves, self.selection.chess960 || start.is_chess960()))
        }
    }
}

impl fmt::Display for BookOrder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Shuffled => "shuffled",
            Self::ShuffledBackwards => "shuffled, from the far end",
            Self::AsWritten => "as written",
        })
    }
}
