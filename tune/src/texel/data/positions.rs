//! Reads the files of positions: as rows if the eval can be traced, and as a sample for a teacher or for probing.

use std::path::PathBuf;

use anyhow::Result;

use super::dataset::{Chunk, Dataset};
use super::memory::MemoryGuard;
use super::own_eval::Tracer;
use super::sample::{Origin, Sample, Sampler, Widening};
use crate::data::teach::Teacher;
use crate::formats::{self, Batch, ReadOptions};

#[derive(Default)]
pub struct Positions {
    pub labelled: Dataset,
    /// Labelled or not.
    pub sample: Sample,
    pub notes: Vec<String>,
    pub read: usize,
}

pub struct Reader<'a> {
    pub tracer: Option<&'a Tracer>,
    pub input: ReadOptions,
    /// Scores that fit neither side are then refused. Otherwise they are set aside, if each position has a result.
    pub needs_scores: bool,
}

impl Reader<'_> {
    /// The sample takes `most` of these positions.
    pub fn read(&self, into: &mut Positions, paths: &[PathBuf], held_out: bool, most: usize) -> Result<()> {
        let (mut chunks, mut sampler, mut memory) = (Vec::new(), Sampler::new(most), MemoryGuard::new());
        let mut needs_scores = self.needs_scores;
        let trace = |batch: Batch| {
            let labelled: Vec<_> = batch.records.iter().filter(|it| it.is_labelled()).copied().collect();
            Ok((self.tracer.map_or(Ok(Vec::new()), |tracer| tracer.chunks(&batch.source, &labelled))?, batch))
        };
        let summary = formats::read(paths, &self.input, trace, |(traced, batch): (Vec<Chunk>, Batch)| {
            memory.admit(&traced, batch.share_read)?;
            chunks.extend(traced.into_iter().map(|chunk| Chunk { held_out, ..chunk }));
            sampler.add(&Origin { file: batch.source, held_out }, &batch.records);
            needs_scores |= batch.records.iter().any(|it| it.is_labelled() && it.result.is_none());
            Ok(())
        })?;
        log::info!("{summary}");
        summary.ensure_labels_usable()?;
        into.read += sampler.seen();
        let mut sample = sampler.finish();
        if let Err(unusable) = summary.ensure_scores_usable() {
            anyhow::ensure!(!needs_scores, unusable);
            chunks.iter_mut().flat_map(|chunk| &mut chunk.notes).for_each(|note| note.score = None);
            sample.rows.iter_mut().for_each(|(_, record)| record.score = None);
        }
        into.notes.extend(summary.warnings());
        into.labelled.chunks.extend(chunks);
        into.sample.rows.extend(sample.rows);
        Ok(())
    }
}

impl Tracer {
    /// Positions near those of the `sample`, labelled by a teacher.
    pub fn widened(&self, sample: Sample, widening: Widening, teacher: &Teacher) -> Result<Dataset> {
        let (mut data, mut memory) = (Dataset::default(), MemoryGuard::new());
        sample.widen(widening, teacher, |origin, records, share_done| {
            let chunks = self.chunks(&origin.file, records)?;
            memory.admit(&chunks, Some(share_done))?;
            data.chunks.extend(chunks.into_iter().map(|chunk| Chunk { held_out: origin.held_out, ..chunk }));
            Ok(())
        })?;
        Ok(data)
    }
}
