//! The part of a conversion that runs in parallel: filtering, resolving and encoding.

use std::sync::{Mutex, PoisonError};

use temper_engine::internal::Engine;

use super::relabel;
use super::settings::{Conversion, Tactical};
use crate::formats::{Batch, Record, Skip, Tally, quiet};

const USUAL_RECORD_BYTES: usize = 120;
/// Quiescence uses no hash table.
const RESOLVER_HASH_MB: usize = 1;

/// A batch, encoded.
#[derive(Default)]
pub struct Prepared {
    bytes: Vec<u8>,
    /// Each record's position key, game, and end in `bytes`.
    records: Vec<(u64, Option<u64>, usize)>,
    pub tally: Tally,
}

impl Prepared {
    pub fn entries(&self) -> impl Iterator<Item = (u64, Option<u64>, &[u8])> {
        let mut start = 0;
        self.records
            .iter()
            .map(move |&(key, game, end)| (key, game, &self.bytes[std::mem::replace(&mut start, end)..end]))
    }
}

pub struct Preparer<'a> {
    conversion: &'a Conversion,
    /// Those that no thread is using.
    resolvers: Mutex<Vec<Engine>>,
}

impl Preparer<'_> {
    pub fn new(conversion: &Conversion) -> Preparer<'_> {
        Preparer { conversion, resolvers: Mutex::default() }
    }

    pub fn prepare(&self, batch: &Batch) -> Prepared {
        let resolvers = || self.resolvers.lock().unwrap_or_else(PoisonError::into_inner);
        let mut resolver = resolvers().pop();
        let mut prepared = Prepared::default();
        prepared.records.reserve(batch.records.len());
        prepared.bytes.reserve(batch.records.len() * USUAL_RECORD_BYTES);
        for record in &batch.records {
            let added =
                self.settle(*record, &mut resolver).and_then(|record| self.encode(record, &mut prepared));
            match added {
                Ok(()) => prepared.tally.keep(),
                Err(skip) => prepared.tally.skip(record.line, skip),
            }
        }
        resolvers().extend(resolver);
        prepared
    }

    fn settle(&self, record: Record, resolver: &mut Option<Engine>) -> Result<Record, Skip> {
        match &self.conversion.tactical {
            Tactical::Keep => Ok(record),
            Tactical::Skip => quiet::ensure_quiet(&record.position, record.played).map(|()| record),
            Tactical::Resolve(params) => {
                let resolver = resolver.get_or_insert_with(|| Engine::new(params, RESOLVER_HASH_MB));
                let position = resolver.quiet_leaf(&record.position);
                if position.in_check() {
                    return Err(Skip::filtered("still in check when resolved"));
                }
                Ok(Record { position, played: None, ..record })
            }
        }
    }

    fn encode(&self, record: Record, prepared: &mut Prepared) -> Result<(), Skip> {
        let Conversion { format, fill_missing, relabelling, .. } = self.conversion;
        if relabelling.is_some() {
            if record.position.legal_moves().is_empty() {
                return Err(Skip::filtered("with no move to search"));
            }
            // It will have a score by the time it is written.
            relabel::pack(
                &format.admit(Record { score: Some(0), ..record }, *fill_missing)?,
                &mut prepared.bytes,
            );
        } else {
            format.encode(&format.admit(record, *fill_missing)?, &mut prepared.bytes);
        }
        prepared.records.push((record.position.key(), record.game, prepared.bytes.len()));
        Ok(())
    }
}
