//! What a set of files holds.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use temper_engine::internal::board::{Color, Position, Role};

use super::sorter::{DEFAULT_MEMORY, Item, Sorter};
use crate::formats::{Batch, ReadOptions, Record, Summary, quiet};

/// The usual weights of the game phase, which sum to 24 at the start.
const PHASE_WEIGHTS: [(Role, i32); 4] =
    [(Role::Knight, 1), (Role::Bishop, 1), (Role::Rook, 2), (Role::Queen, 4)];
const LAST_MIDDLEGAME_PHASE: i32 = 9;
const LAST_OPENING_PHASE: i32 = 21;

/// Counts of kept positions. Results are White's; a label counts as the result nearest to it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Contents {
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    pub with_score: u64,
    pub with_game: u64,
    pub white_to_move: u64,
    pub chess960: u64,
    pub in_check: u64,
    /// In check, or tactical.
    pub not_quiet: u64,
    /// Repeats of an earlier position, whatever its clocks and labels.
    pub duplicates: u64,
    pub phases: Phases,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Phases {
    pub opening: u64,
    pub middlegame: u64,
    pub endgame: u64,
}

pub fn check(paths: &[PathBuf], options: &ReadOptions) -> Result<(Summary, Contents)> {
    let examine = |batch: Batch| {
        let is_quiet = |record: &Record| quiet::ensure_quiet(&record.position, record.played).is_ok();
        Ok((batch.records.iter().filter(|record| !is_quiet(record)).count(), batch.records))
    };
    let mut contents = Contents::default();
    let mut keys = Sorter::new(DEFAULT_MEMORY / 2, &std::env::temp_dir());
    let options = ReadOptions { allow_empty: true, ..options.clone() };
    let summary = crate::formats::read(paths, &options, examine, |(not_quiet, records)| {
        contents.not_quiet += not_quiet as u64;
        records.iter().try_for_each(|record| {
            contents.add(record);
            keys.push(Item { key: record.position.key(), ..Item::default() })
        })
    })?;
    let mut last_key = None;
    keys.drain(|item| {
        contents.duplicates += u64::from(last_key.replace(item.key) == Some(item.key));
        Ok(())
    })?;
    Ok((summary, contents))
}

impl Contents {
    fn add(&mut self, record: &Record) {
        let position = &record.position;
        match record.result.map(|result| (2.0 * result).round() as u8) {
            Some(0) => self.losses += 1,
            Some(1) => self.draws += 1,
            Some(_) => self.wins += 1,
            None => {}
        }
        match phase(position) {
            LAST_OPENING_PHASE.. => self.phases.opening += 1,
            LAST_MIDDLEGAME_PHASE.. => self.phases.middlegame += 1,
            _ => self.phases.endgame += 1,
        }
        self.with_score += u64::from(record.score.is_some());
        self.with_game += u64::from(record.game.is_some());
        self.white_to_move += u64::from(position.side_to_move() == Color::White);
        self.chess960 += u64::from(position.is_chess960());
        self.in_check += u64::from(position.in_check());
    }
}

fn phase(position: &Position) -> i32 {
    PHASE_WEIGHTS.iter().map(|&(role, weight)| weight * position.by_role(role).len()).sum()
}
