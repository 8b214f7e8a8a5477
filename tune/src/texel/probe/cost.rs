//! About how long probing takes, from one timed build and one timed pass of the eval.

use anyhow::Result;

use super::boards::PASSES;
use crate::formats::code::SQUARES;
use crate::subject::source::{Builder, Fens, Scratch, Source, trial_positions};
use crate::texel::model::Model;

/// Some weights are probed again, with a longer step or at their fitted value.
const PROBES_PER_WEIGHT: f64 = 1.3;
/// For finding the tables in the program, and for checking each fit. These builds wait for each other.
const FURTHER_BUILDS: f64 = 12.0;

/// In seconds, with every thread at work.
pub struct Cost {
    fixed: f64,
    pub each_position: f64,
}

impl Cost {
    pub fn seconds(&self, positions: usize) -> f64 {
        self.fixed + self.each_position * positions as f64
    }

    pub fn of((source, builder): (&Source, &Builder), model: &Model) -> Result<Self> {
        let nudged = model
            .selected()
            .map(|it| &model.weights[it])
            .map(|it| (it.name.clone(), it.nearest(it.value + 1.0)));
        let (build, program) = builder
            .timed_build(&source.files_with(&nudged.take(1).collect()), Scratch::build)
            .unwrap_or_default();
        let timing = builder.with(|scratch| scratch.timed_evals(&Fens::of(&trial_positions())));
        let (start, each) = timing.map_or((0.0, 0.0), |it| (it.start, it.each_position));
        let (threads, mut passes, mut builds) = (builder.threads as f64, FURTHER_BUILDS, FURTHER_BUILDS);
        for lane in model.lanes() {
            let weights = lane.iter().filter(|&&weight| model.weights[weight].selected).count();
            let probes = if lane.len() == SQUARES {
                weights.min(PASSES) as f64
            } else {
                weights as f64 * PROBES_PER_WEIGHT
            };
            // A table is patched in a compiled program, with no build.
            builds += if lane.len() > 1 && program.is_some() { 0.0 } else { probes / threads };
            passes += probes / threads;
        }
        crate::io::interrupt::check()?;
        Ok(Self { fixed: builds * build + passes * start, each_position: passes * each })
    }
}
