//! The part of a conversion that runs in parallel: encoding.

use super::relabel;
use super::settings::Conversion;
use crate::formats::{Batch, Record, Skip, Tally};

const USUAL_RECORD_BYTES: usize = 120;

/// A batch, encoded.
#[derive(Default)]
pub struct Prepared {
    bytes: Vec<u8>,
    /// Each record's position key, game, and end in `bytes`.
    records: Vec<(u64, Option<u64>, usize)>,
    pub tally: Tally,
}

impl Prepared {
    pub fn new(conversion: &Conversion, batch: &Batch) -> Prepared {
        let mut prepared = Prepared::default();
        prepared.records.reserve(batch.records.len());
        prepared.bytes.reserve(batch.records.len() * USUAL_RECORD_BYTES);
        for record in &batch.records {
            match prepared.encode(conversion, *record) {
                Ok(()) => prepared.tally.keep(),
                Err(skip) => prepared.tally.skip(record.line, skip),
            }
        }
        prepared
    }

    pub fn entries(&self) -> impl Iterator<Item = (u64, Option<u64>, &[u8])> {
        let mut start = 0;
        self.records
            .iter()
            .map(move |&(key, game, end)| (key, game, &self.bytes[std::mem::replace(&mut start, end)..end]))
    }

    fn encode(&mut self, conversion: &Conversion, record: Record) -> Result<(), Skip> {
        let Conversion { format, fill_missing, labeller, .. } = conversion;
        if labeller.is_some() {
            if record.position.legal_moves().is_empty() {
                return Err(Skip::filtered("with no move to search"));
            }
            // It will have a score by the time it is written.
            relabel::pack(
                &format.admit(Record { score: Some(0), ..record }, *fill_missing)?,
                &mut self.bytes,
            );
        } else {
            format.encode(&format.admit(record, *fill_missing)?, &mut self.bytes);
        }
        self.records.push((record.position.key(), record.game, self.bytes.len()));
        Ok(())
    }
}
