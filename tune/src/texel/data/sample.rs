//! An even sample of the given positions, and the positions that a teacher labels around them.

use std::sync::Arc;

use anyhow::Result;

use crate::data::even_selection::EvenSelection;
use crate::data::teach::Teacher;
use crate::formats::Record;
use crate::io::interrupt;
use crate::io::progress::Progress;

/// More copies than this of one position tell nothing new.
const MAX_DEFAULT_COPIES: usize = 32;
/// The teacher's work is saved after about this many labels.
const LABELS_IN_A_STEP: usize = 20_000;

#[derive(Clone, PartialEq)]
pub struct Origin {
    pub file: Arc<str>,
    /// The file is one of `--validation-data`.
    pub held_out: bool,
}

#[derive(Clone, Default)]
pub struct Sample {
    pub rows: Vec<(Origin, Record)>,
}

/// Keeps an even spread of a stream of any length.
pub struct Sampler {
    /// Twice as large as the sample, so that it still has enough after it is halved.
    selection: EvenSelection<(Origin, Record)>,
    most: usize,
}

/// How many positions a teacher labels.
#[derive(Clone, Copy)]
pub struct Widening {
    /// For each given position. With 0, those are labelled as they are.
    pub copies: Option<u32>,
    /// About how many in all, without `copies`.
    pub labels: usize,
}

impl Sampler {
    pub fn new(most: usize) -> Self {
        Self { selection: EvenSelection::of_at_most(most.saturating_mul(2)), most }
    }

    pub fn add(&mut self, origin: &Origin, records: &[Record]) {
        for record in records {
            self.selection.offer(|| (origin.clone(), *record));
        }
    }

    pub fn seen(&self) -> usize {
        self.selection.offered()
    }

    pub fn finish(self) -> Sample {
        Sample { rows: self.selection.into_kept() }.spread(self.most)
    }
}

impl Widening {
    /// Says how many of the `given` positions are widened, and the copies of each.
    fn plan(self, given: usize) -> (usize, u32) {
        let by_size = (self.labels as f64 / given as f64).round() as usize;
        self.copies.map_or((given.min(self.labels), by_size.clamp(1, MAX_DEFAULT_COPIES) as u32), |copies| {
            (given, copies)
        })
    }

    pub fn labels_for(self, given: usize) -> usize {
        let (sources, copies) = self.plan(given);
        sources * copies.max(1) as usize
    }
}

impl Sample {
    /// At most `most` of its positions, evenly spread.
    fn spread(mut self, most: usize) -> Self {
        let (len, mut numbers) = (self.rows.len(), 0..);
        self.rows.retain(|_| numbers.next().is_some_and(|at| (at * most.min(len)) % len < most));
        self
    }

    /// Stretches of at most `len` positions of one file.
    pub fn runs(&self, len: usize) -> impl Iterator<Item = &[(Origin, Record)]> {
        self.rows.chunk_by(|a, b| a.0 == b.0).flat_map(move |rows| rows.chunks(len))
    }

    /// Hands positions near these to `take`, with the teacher's scores and with the share of the work that is done.
    pub fn widen(
        self,
        widening: Widening,
        teacher: &Teacher,
        mut take: impl FnMut(&Origin, &[Record], f64) -> Result<()>,
    ) -> Result<()> {
        let (sources, copies) = widening.plan(self.rows.len());
        let (each, mut done) = (copies.max(1) as usize, 0);
        let progress = Progress::new("labels", Some((sources * each) as u64));
        for rows in self.spread(sources).runs(LABELS_IN_A_STEP.div_ceil(each)) {
            interrupt::check()?;
            let mut records: Vec<_> = rows.iter().map(|row| Record { result: None, ..row.1 }).collect();
            if copies > 0 {
                records = teacher.widener.widen(&records, copies, done as u64).concat();
            }
            teacher.score(&mut records, &progress)?;
            records.retain(|record| record.score.is_some());
            done += rows.len();
            progress.set((done * each) as u64);
            take(&rows[0].0, &records, done as f64 / sources as f64)?;
        }
        Ok(())
    }
}
