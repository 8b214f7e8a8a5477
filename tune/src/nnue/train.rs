//! The training loop.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use temper_engine::internal::Tunable;

use super::checkpoint::{self, Cursor, StageResult};
use super::job::COMMAND;
use super::model::Model;
use super::options::Training;
use super::prepared::{Prepared, WINDOW};
use super::sample::Sample;
use super::schedule::Stage;
use super::{teacher, validate};
use crate::run::progress::Progress;
use crate::run::{RunDir, interrupt, seeds};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);

pub struct Trainer<'a> {
    pub run: &'a RunDir,
    pub options: &'a Training,
    pub data: &'a Prepared,
    pub hand_eval: &'a Tunable,
}

impl Trainer<'_> {
    /// Leaves the model quantised. Returns the positions a second, if there was anything left to do.
    pub fn train(&self, model: &mut Model, cursor: &mut Cursor) -> Result<Option<f64>> {
        let (stages, before, started) = (self.options.stages(), cursor.positions, Instant::now());
        let total = stages.iter().map(|&stage| self.size(stage).0).sum();
        let (progress, mut saved) = (Progress::resumed("positions", Some(total), before), Instant::now());
        while let Some(&stage) = stages.get(cursor.history.len()) {
            if stage == Stage::Finish(0) && cursor.finish_after.is_none() {
                checkpoint::save(self.run.path(), model, cursor)?;
                cursor.finish_after = Some(self.options.epochs);
            }
            let samples = self.window(stage, cursor)?;
            // Inside the pool, the many short parallel steps need not wake it from outside.
            rayon::scope(|_| self.learn(&samples, stage, model, cursor, &progress));
            ensure!(cursor.stage_loss.is_finite(), "the loss is no longer a number\n  lower --rate");
            cursor.windows += 1;
            if cursor.windows == self.size(stage).1 {
                self.end_stage(stage, model, cursor, &progress);
            }
            let is_done = cursor.history.len() == stages.len();
            if is_done || interrupt::requested() || saved.elapsed() >= CHECKPOINT_INTERVAL {
                checkpoint::save(self.run.path(), model, cursor)?;
                saved = Instant::now();
                interrupt::check().map_err(|_| self.run.interrupted(COMMAND))?;
            }
        }
        model.refresh(true);
        Ok((cursor.positions > before)
            .then(|| (cursor.positions - before) as f64 / started.elapsed().as_secs_f64()))
    }

    /// Positions and windows.
    fn size(&self, stage: Stage) -> (u64, u64) {
        match stage {
            Stage::Teach => (self.options.teach, self.options.teach.div_ceil(WINDOW)),
            _ => (self.data.training_len, self.data.windows()),
        }
    }

    fn window(&self, stage: Stage, cursor: &Cursor) -> Result<Vec<Sample>> {
        let (stage_seed, index) = (self.options.seed_of(cursor.history.len()), cursor.windows);
        let seed = seeds::derive(stage_seed, 1 + index);
        let mut samples = self.data.window(stage_seed, index % self.data.windows())?;
        if stage == Stage::Teach {
            let len = WINDOW.min(self.options.teach - index * WINDOW);
            samples = teacher::lessons(&samples, len as usize, self.hand_eval, seed);
        }
        samples.shuffle(&mut seeds::stream(seed, u64::MAX));
        // Neighbours with equally many pieces make the inner loops' ends predictable.
        samples
            .par_chunks_mut(self.options.batch)
            .for_each(|batch| batch.sort_by_cached_key(Sample::piece_count));
        Ok(samples)
    }

    fn learn(
        &self,
        samples: &[Sample],
        stage: Stage,
        model: &mut Model,
        cursor: &mut Cursor,
        progress: &Progress,
    ) {
        for batch in samples.chunks(self.options.batch) {
            cursor.steps += 1;
            let done = cursor.stage_positions as f32 / self.size(stage).0 as f32;
            let step = self.options.step(stage, done, cursor.steps);
            cursor.stage_loss += model.learn(batch, &self.options.loss, &step);
            cursor.quantised = step.quantised;
            cursor.stage_positions += batch.len() as u64;
            cursor.positions += batch.len() as u64;
            progress.set(cursor.positions);
        }
    }

    fn end_stage(&self, stage: Stage, model: &mut Model, cursor: &mut Cursor, progress: &Progress) {
        let (held_out, loss) = (&self.data.held_out, &self.options.loss);
        let result = StageResult {
            stage: stage.name(),
            train_loss: cursor.stage_loss / cursor.stage_positions.max(1) as f64,
            validation_loss: validate::mean_error(held_out.iter().zip(model.evaluate(held_out, loss)), loss),
        };
        let StageResult { stage, train_loss, validation_loss } = &result;
        progress.say(&format!("{stage}: loss {train_loss:.6}, held out {validation_loss:.6}"));
        cursor.history.push(result);
        (cursor.windows, cursor.stage_positions, cursor.stage_loss) = (0, 0, 0.0);
    }
}
