//! About how long probing takes, from one timed build and one timed pass of the eval.

use std::time::Instant;

use anyhow::Result;

use super::boards::PASSES;
use crate::formats::code::SQUARES;
use crate::subject::source::{Builder, Fens, Source};
use crate::texel::data::sample::Sample;
use crate::texel::model::Model;

const TIMED_POSITIONS: usize = 5000;
/// Some weights are probed again, with a longer step or at their fitted value.
const PROBES_PER_WEIGHT: f64 = 1.3;
/// For finding the tables in the program, and for checking each fit. These builds wait for each other.
const FURTHER_BUILDS: f64 = 12.0;

/// For so many `positions` like those of the `sample`.
pub fn seconds(
    (source, builder): (&Source, &Builder),
    model: &Model,
    sample: &Sample,
    positions: usize,
) -> Result<f64> {
    let few = Fens::of(sample.rows.iter().take(TIMED_POSITIONS).map(|row| &row.1.position));
    let nudged =
        model.selected().map(|it| &model.weights[it]).map(|it| (it.name.clone(), it.nearest(it.value + 1.0)));
    let (build, program) =
        builder.timed_build(&source.files_with(&nudged.take(1).collect())).unwrap_or_default();
    let timed = |fens: &Fens| {
        let started = Instant::now();
        builder.with(|scratch| scratch.evals_if_sound(fens)).map_or(0.0, |_| started.elapsed().as_secs_f64())
    };
    let start = timed(&Fens(few.0.iter().take(1).cloned().collect()));
    let pass = start + (timed(&few) - start).max(0.0) * positions as f64 / few.0.len().max(1) as f64;
    let mut seconds = 0.0;
    for lane in model.lanes() {
        let weights = lane.iter().filter(|&&weight| model.weights[weight].selected).count();
        let probes = if lane.len() == SQUARES {
            weights.min(PASSES) as f64
        } else {
            weights as f64 * PROBES_PER_WEIGHT
        };
        // A table is patched in a compiled program, with no build.
        seconds += probes * if lane.len() > 1 && program.is_some() { pass } else { pass + build };
    }
    crate::io::interrupt::check()?;
    Ok(seconds / builder.threads as f64 + FURTHER_BUILDS * (build + pass))
}
