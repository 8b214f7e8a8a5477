//! The training loop.

use std::path::Path;

use anyhow::Result;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use temper_engine::internal::board::Color;

use super::checkpoint::{self, Cursor, StageResult};
use super::model::Model;
use super::options::Training;
use super::prepared::Prepared;
use super::sample::Sample;
use super::schedule::Stage;
use super::teacher::{Teacher, lessons};
use super::validate;
use crate::io::progress::Progress;
use crate::io::seeds;

pub struct Trainer {
    pub options: Training,
    pub data: Prepared,
    pub model: Model,
    pub cursor: Cursor,
}

impl Trainer {
    /// `None` once the training is done.
    pub fn stage(&self) -> Option<Stage> {
        self.options.stages().get(self.cursor.history.len()).copied()
    }

    pub fn total_positions(&self) -> u64 {
        self.options.stages().iter().map(|&stage| self.size(stage).0).sum()
    }

    /// Learns from the next samples that are shuffled together, until `stops` holds after a batch.
    /// A checkpoint may follow.
    pub fn learn_window(
        &mut self,
        run: &Path,
        stage: Stage,
        teacher: &Teacher,
        progress: &Progress,
        stops: fn() -> bool,
    ) -> Result<()> {
        if stage.follows_the_epochs() && self.cursor.finish_after.is_none() {
            checkpoint::save(run, &mut self.model, &self.cursor)?;
            self.cursor.finish_after = Some(self.options.epochs);
        }
        let samples = self.window(stage, teacher)?;
        // Inside the pool, the many short parallel steps need not wake it from outside.
        rayon::scope(|_| self.learn(&samples, stage, progress, stops));
        self.cursor.ensure_finite()?;
        if self.cursor.window_positions < samples.len() {
            return Ok(());
        }
        (self.cursor.windows, self.cursor.window_positions) = (self.cursor.windows + 1, 0);
        if self.cursor.windows == self.size(stage).1 {
            self.end_stage(stage);
        }
        Ok(())
    }

    /// Positions and windows.
    fn size(&self, stage: Stage) -> (u64, u64) {
        match stage {
            Stage::Teach => (self.options.teach, self.options.teach.div_ceil(self.data.window_len)),
            _ => (self.data.training_len, self.data.windows()),
        }
    }

    fn window(&self, stage: Stage, teacher: &Teacher) -> Result<Vec<Sample>> {
        let (stage_seed, index) = (self.options.seed_of(self.cursor.history.len()), self.cursor.windows);
        let seed = seeds::derive(stage_seed, 1 + index);
        let mut samples = self.data.window(stage_seed, index % self.data.windows())?;
        if stage == Stage::Teach {
            let len = self.data.window_len.min(self.options.teach - index * self.data.window_len);
            samples = lessons(&samples, len as usize, teacher, seed);
        } else if self.options.copies_temper {
            samples = lessons(&samples, samples.len(), teacher, seed);
        }
        samples.shuffle(&mut seeds::stream(seed, u64::MAX));
        // Neighbours with equally many pieces make the inner loops' ends predictable, and those with the same
        // kings find each other's weights in the cache.
        let has_king_buckets = self.model.shape.king_buckets() > 1;
        let kings = |sample: &Sample| Color::ALL.map(|color| sample.king(color).index() as u8);
        let key = |sample: &Sample| {
            (sample.piece_count() as u8, if has_king_buckets { kings(sample) } else { [0; 2] })
        };
        samples.par_chunks_mut(self.options.batch).for_each(|batch| batch.sort_by_cached_key(key));
        Ok(samples)
    }

    fn learn(&mut self, samples: &[Sample], stage: Stage, progress: &Progress, stops: fn() -> bool) {
        let (size, cursor) = (self.size(stage).0, &mut self.cursor);
        for batch in samples.get(cursor.window_positions..).unwrap_or_default().chunks(self.options.batch) {
            cursor.steps += 1;
            let done = cursor.stage_positions as f32 / size as f32;
            let step = self.options.step(stage, done, cursor.steps);
            cursor.stage_loss += self.model.learn(batch, &self.options.loss, &step);
            cursor.quantised = step.quantised;
            cursor.stage_positions += batch.len() as u64;
            cursor.positions += batch.len() as u64;
            cursor.window_positions += batch.len();
            progress.set(cursor.positions);
            if stops() {
                break;
            }
        }
    }

    fn end_stage(&mut self, stage: Stage) {
        let (model, cursor) = (&mut self.model, &mut self.cursor);
        let (held_out, loss) = (&self.data.held_out, &self.options.loss);
        let result = StageResult {
            stage: stage.name(),
            train_loss: cursor.stage_loss / cursor.stage_positions.max(1) as f64,
            validation_loss: validate::mean_error(held_out.iter().zip(model.evaluate(held_out, loss)), loss),
        };
        let StageResult { stage, train_loss, validation_loss } = &result;
        log::info!("{stage}: loss {train_loss:.6}, held out {validation_loss:.6}");
        cursor.history.push(result);
        (cursor.windows, cursor.stage_positions, cursor.stage_loss) = (0, 0, 0.0);
    }
}
