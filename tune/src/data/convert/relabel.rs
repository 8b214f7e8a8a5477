//! New scores from any player. They come last, so that no search is spent on a position that is then dropped.

use anyhow::{Context, Result};
use temper_engine::internal::board::Position;

use crate::data::teach::{Labeller, Teacher};
use crate::formats::Record;
use crate::io::progress::Progress;

/// Enough that threads seldom wait for the last search of a batch.
const SCORES_IN_A_BATCH: usize = 8192;

/// The part of a record that outlives relabelling, for its way through the sorts.
pub fn pack(record: &Record, bytes: &mut Vec<u8>) {
    serde_json::to_writer(bytes, &(record.position.fen(), record.result, record.game)).expect("a Vec grows");
}

pub fn unpack(bytes: &[u8]) -> Result<Record> {
    let (fen, result, game): (&str, _, _) =
        serde_json::from_slice(bytes).context("a temporary file is damaged")?;
    Ok(Record { result, game, ..Record::new(Position::from_fen(fen)?, 0) })
}

pub struct Relabeller {
    teacher: Teacher,
    widen: u32,
    given: u64,
    progress: Progress,
}

impl Relabeller {
    /// It adds up to `widen` new positions after each given one.
    pub fn start(labeller: &Labeller, widen: u32, seed: u64) -> Result<Self> {
        let teacher = Teacher::start(labeller, seed)?;
        Ok(Self { teacher, widen, given: 0, progress: Progress::new("positions scored", None) })
    }

    pub fn batch_size(&self) -> usize {
        SCORES_IN_A_BATCH.div_ceil(self.widen as usize + 1)
    }

    /// Each of `records` and then the positions near it, with new scores. Each comes with its index in `records`.
    pub fn relabel(&mut self, records: &[Record]) -> Result<Vec<(usize, Record)>> {
        let widened = self.teacher.widener.widen(records, self.widen, self.given);
        self.given += records.len() as u64;
        let families = records.iter().zip(widened).enumerate().flat_map(|(index, (&given, near))| {
            let near = near.into_iter().filter(move |near| near.position.key() != given.position.key());
            std::iter::once(given).chain(near).map(move |record| (index, record))
        });
        let (indices, mut records): (Vec<_>, Vec<_>) = families.unzip();
        self.teacher.score(&mut records, &self.progress)?;
        Ok(indices.into_iter().zip(records).collect())
    }
}
