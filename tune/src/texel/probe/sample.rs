//! The positions to probe on. Every pass of the eval visits all of them, so large files are thinned.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use temper_engine::internal::board::Position;

use crate::data::teach::{Teacher, Widener};
use crate::formats::{self, Batch, ReadOptions, Record};
use crate::io::interrupt;
use crate::io::progress::{Progress, count};
use crate::texel::data::dataset::{ChunkWriter, Dataset, Note, Row};
use crate::texel::model::Taper;
use crate::texel::model::loss::logistic;
use crate::texel::optimize::scale::{DEFAULT_SCALE, RESULTS, fit_scale};
use crate::texel::options::Options;

/// A hundred for each weight of a large hand-written eval.
pub const DEFAULT_POSITIONS: usize = 120_000;
/// More copies than this of one position tell nothing new.
const MAX_DEFAULT_COPIES: usize = 32;
/// The teacher's work is saved after about this many labels.
const LABELS_IN_A_STEP: usize = 10_000;

#[derive(Clone)]
pub struct Sampled {
    pub record: Record,
    pub file: Arc<str>,
    pub held_out: bool,
}

#[derive(Clone, Default)]
pub struct Sample {
    pub rows: Vec<Sampled>,
    /// What a score is multiplied by, to be in the eval's units. `None` until that is known.
    pub score_factor: Option<f64>,
}

impl Sample {
    /// Adds an even spread of at most `most` positions. Returns how many were read, and warnings.
    pub fn read(
        &mut self,
        paths: &[PathBuf],
        held_out: bool,
        input: &ReadOptions,
        most: usize,
    ) -> Result<(usize, Vec<String>)> {
        let (mut rows, mut stride, mut read) = (Vec::new(), 1, 0usize);
        let summary = formats::read(paths, input, Ok, |batch: Batch| {
            for record in batch.records {
                if read.is_multiple_of(stride) {
                    rows.push(Sampled { record, file: batch.source.clone(), held_out });
                }
                read += 1;
                if rows.len() / 2 > most {
                    (rows, stride) = (std::mem::take(&mut rows).into_iter().step_by(2).collect(), 2 * stride);
                }
            }
            Ok(())
        })?;
        log::info!("{summary}");
        summary.ensure_labels_usable()?;
        if let Err(unusable) = summary.ensure_scores_usable() {
            if rows.iter().any(|row| row.record.result.is_none()) {
                return Err(unusable);
            }
            rows.iter_mut().for_each(|row| row.record.score = None);
        }
        let mut notes = summary.warnings();
        if read > most {
            let name = crate::io::display_name(paths.first().map_or(Path::new(""), |path| path));
            notes.push(format!(
                "only {} positions of {name} are probed; --positions allows more",
                count(most as u64)
            ));
        }
        self.rows.extend(spread(rows.into_iter(), most));
        Ok((read, notes))
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn positions(&self) -> impl Iterator<Item = Position> {
        self.rows.iter().map(|row| row.record.position)
    }

    pub fn labelled(mut self) -> Self {
        self.rows.retain(|row| row.record.result.is_some() || row.record.score.is_some());
        self
    }

    /// Positions near these, labelled by the teacher: `copies` for each, or else about `wanted` in all.
    pub fn widened(
        &self,
        copies: Option<u32>,
        wanted: usize,
        widener: &Widener,
        teacher: &Teacher,
    ) -> Result<Self> {
        let given: Vec<_> =
            spread(self.rows.iter(), if copies.is_some() { self.len() } else { wanted }).collect();
        let by_size = (wanted as f64 / given.len() as f64).round() as usize;
        let copies = copies.unwrap_or(by_size.clamp(1, MAX_DEFAULT_COPIES) as u32);
        let each = copies.max(1) as usize;
        let progress = Progress::new("labels", Some((given.len() * each) as u64));
        let (mut rows, mut done) = (Vec::new(), 0);
        let files = given.chunk_by(|a, b| (&a.file, a.held_out) == (&b.file, b.held_out));
        for sources in files.flat_map(|rows| rows.chunks(LABELS_IN_A_STEP.div_ceil(each))) {
            interrupt::check()?;
            let mut records: Vec<_> =
                sources.iter().map(|row| Record { result: None, ..row.record }).collect();
            if copies > 0 {
                records = widener.widen(&records, copies, done as u64).concat();
            }
            teacher.score(&mut records, &progress)?;
            done += sources.len();
            progress.set((done * each) as u64);
            let scored = records.into_iter().filter(|record| record.score.is_some());
            rows.extend(scored.map(|record| Sampled { record, ..sources[0].clone() }));
        }
        Ok(Self { rows, score_factor: None })
    }

    /// An engine's pawn need not be 100, and its search margins depend on that. So scores are brought to the units of
    /// its `evals`, unless `--scale` is given. Returns the options to fit with.
    pub fn put_in_units_of(&mut self, evals: &[f32], options: &Options) -> Options {
        let (mut writer, mut scored) = (ChunkWriter::new(""), Vec::new());
        for (score, &eval) in
            self.rows.iter().zip(evals).filter_map(|(row, eval)| Some((row.record.score?, eval)))
        {
            let note =
                Note { result: Some(logistic(f64::from(score) / DEFAULT_SCALE) as f32), ..Note::default() };
            writer.push(Row {
                parts: [&[]; 3],
                taper: Taper { mg: 0.0, eg: 0.0, offset: 0.0 },
                note,
                diagram: None,
            });
            scored.push(f64::from(eval));
        }
        let (data, mut scored) = (Dataset { chunks: writer.finish() }, scored.into_iter());
        let evals: Vec<Vec<_>> =
            data.chunks.iter().map(|it| scored.by_ref().take(it.notes.len()).collect()).collect();
        let scale = options.scale.is_none().then(|| fit_scale(&data, &evals, RESULTS)).flatten();
        self.score_factor = scale.map(|scale| scale / DEFAULT_SCALE);
        let has_results = self.rows.iter().any(|row| row.record.result.is_some());
        Options { scale: options.scale.or(scale.filter(|_| !has_results)), ..options.clone() }
    }
}

/// An even spread of at most `most` items.
fn spread<T>(items: impl ExactSizeIterator<Item = T>, most: usize) -> impl Iterator<Item = T> {
    let len = items.len();
    items.enumerate().filter(move |(at, _)| (at * most.min(len)) % len < most).map(|it| it.1)
}
