//! Reads positions for our own eval: the labelled ones as rows, and a sample of all for a teacher to widen.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::dataset::{Chunk, Dataset};
use super::memory::MemoryGuard;
use super::own_eval::Tracer;
use crate::data::teach::{Teacher, Widener};
use crate::formats::{self, Batch, ReadOptions, Record};
use crate::io::interrupt;
use crate::io::progress::Progress;

/// Half a minute of a teacher's time on two cores, and some three hundred positions for each weight.
const DEFAULT_LABELS: usize = 400_000;
/// More copies than this of one position tell nothing new.
const MAX_DEFAULT_COPIES: usize = 32;
/// The teacher's work is saved after about this many labels.
const LABELS_IN_A_STEP: usize = 25_000;

/// Which of the files' labels the fit will use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scores {
    /// Scores that fit neither side are refused.
    Required,
    /// They are refused only if some position has no result.
    WhereNoResult,
    /// They are set aside.
    IfUsable,
}

#[derive(Default)]
pub struct Positions {
    pub labelled: Dataset,
    pub notes: Vec<String>,
    pub read: usize,
    sample: Option<Sample>,
}

/// Every `stride`-th position, labelled or not, in runs from one file.
struct Sample {
    runs: Vec<SampledRun>,
    stride: usize,
    /// `None` widens a sample; a number widens every position that many times.
    copies: Option<u32>,
    /// The labels wanted of a sample.
    labels: usize,
}

struct SampledRun {
    file: Arc<str>,
    held_out: bool,
    /// Each with its number among all positions.
    records: Vec<(usize, Record)>,
}

impl Positions {
    pub fn of(labelled: Dataset, notes: Vec<String>) -> Self {
        Self { read: labelled.positions(), labelled, notes, sample: None }
    }

    /// Also keeps what [`Self::widened`] needs.
    pub fn for_teacher(copies: Option<u32>, labels: Option<usize>) -> Self {
        let labels = labels.unwrap_or(DEFAULT_LABELS);
        Self { sample: Some(Sample { runs: Vec::new(), stride: 1, copies, labels }), ..Self::default() }
    }

    pub fn read(
        &mut self,
        tracer: &Tracer,
        paths: &[PathBuf],
        held_out: bool,
        input: &ReadOptions,
        scores: Scores,
    ) -> Result<()> {
        let input = ReadOptions { allow_unlabelled: self.sample.is_some(), ..input.clone() };
        let (first_chunk, mut memory) = (self.labelled.chunks.len(), MemoryGuard::new());
        let trace = |batch: Batch| {
            let labelled =
                batch.records.iter().filter(|record| record.result.is_some() || record.score.is_some());
            Ok((tracer.chunks(&batch.source, &labelled.copied().collect::<Vec<_>>())?, batch))
        };
        let summary = formats::read(paths, &input, trace, |(chunks, batch): (Vec<Chunk>, Batch)| {
            memory.admit(&chunks, batch.share_read)?;
            self.labelled.chunks.extend(chunks.into_iter().map(|chunk| Chunk { held_out, ..chunk }));
            self.sample.iter_mut().for_each(|sample| sample.add(&batch, held_out, self.read));
            self.read += batch.records.len();
            Ok(())
        })?;
        log::info!("{summary}");
        summary.ensure_labels_usable()?;
        self.notes.extend(summary.warnings());
        let notes = self.labelled.chunks[first_chunk..].iter_mut().flat_map(|chunk| &mut chunk.notes);
        let mut notes: Vec<_> = notes.collect();
        match summary.ensure_scores_usable() {
            Err(unusable) if scores == Scores::Required || notes.iter().any(|note| note.result.is_none()) => {
                return Err(unusable);
            }
            Err(_) if scores == Scores::IfUsable => notes.iter_mut().for_each(|note| note.score = None),
            _ => {}
        }
        Ok(())
    }

    /// About how many positions [`Self::widened`] will have labelled.
    pub fn planned_labels(&self) -> usize {
        self.sample.as_ref().map_or(0, |sample| match sample.copies {
            Some(copies) => sample.len() * copies.max(1) as usize,
            None => sample.labels.min(sample.len() * MAX_DEFAULT_COPIES),
        })
    }

    /// Positions near those that were read, labelled by the teacher.
    pub fn widened(&mut self, tracer: &Tracer, widener: &Widener, teacher: &Teacher) -> Result<Dataset> {
        let Some(mut sample) = self.sample.take() else { return Ok(Dataset::default()) };
        sample.thin_to(sample.labels);
        let by_size = (sample.labels as f64 / sample.len() as f64).round() as usize;
        let copies = sample.copies.unwrap_or(by_size.clamp(1, MAX_DEFAULT_COPIES) as u32);
        let labels_each = copies.max(1) as usize;
        let progress = Progress::new("labels", Some((sample.len() * labels_each) as u64));
        let (mut data, mut memory, mut done) = (Dataset::default(), MemoryGuard::new(), 0);
        for runs in sample.runs.chunk_by(|a, b| (&a.file, a.held_out) == (&b.file, b.held_out)) {
            let sources: Vec<_> =
                runs.iter().flat_map(|run| &run.records).map(|(_, record)| record).collect();
            for sources in sources.chunks(LABELS_IN_A_STEP.div_ceil(labels_each)) {
                interrupt::check()?;
                let mut records: Vec<_> =
                    sources.iter().map(|&&record| Record { result: None, ..record }).collect();
                if copies > 0 {
                    records = widener.widen(&records, copies, done as u64).concat();
                }
                teacher.score(&mut records, &progress)?;
                records.retain(|record| record.score.is_some());
                done += sources.len();
                progress.set((done * labels_each) as u64);
                let chunks = tracer.chunks(&runs[0].file, &records)?;
                memory.admit(&chunks, Some(done as f64 / sample.len() as f64))?;
                data.chunks
                    .extend(chunks.into_iter().map(|chunk| Chunk { held_out: runs[0].held_out, ..chunk }));
            }
        }
        Ok(data)
    }
}

impl Sample {
    fn len(&self) -> usize {
        self.runs.iter().map(|run| run.records.len()).sum()
    }

    fn add(&mut self, batch: &Batch, held_out: bool, first_number: usize) {
        let numbered = (first_number..).zip(batch.records.iter().copied());
        let records = numbered.filter(|(number, _)| number.is_multiple_of(self.stride)).collect();
        self.runs.push(SampledRun { file: batch.source.clone(), held_out, records });
        if self.copies.is_none() && self.len() > 2 * self.labels {
            self.stride *= 2;
            self.retain(|number, stride| number.is_multiple_of(stride));
        }
    }

    /// Keeps an even spread of about `most` positions.
    fn thin_to(&mut self, most: usize) {
        let len = self.len();
        if self.copies.is_none() && len > most {
            self.retain(|number, stride| (number / stride * most) % len < most);
        }
    }

    fn retain(&mut self, keeps: impl Fn(usize, usize) -> bool) {
        for run in &mut self.runs {
            run.records.retain(|&(number, _)| keeps(number, self.stride));
            run.records.shrink_to_fit();
        }
    }
}
