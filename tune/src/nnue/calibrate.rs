//! Fitting the scale of a trained network's output.

use anyhow::Result;
use argmin::core::{CostFunction, Executor};
use argmin::solver::brent::BrentOpt;

use super::model::Model;
use super::options::LossOptions;
use super::sample::Sample;
use super::validate::mean_error;

const FACTORS: (f64, f64) = (0.25, 4.0);
/// Evals are floats of 24 bits, so a finer search would follow their rounding.
const TOLERANCE: f64 = 1e-4;
const MAX_ITERATIONS: u64 = 50;

struct Scaled<'a> {
    samples: &'a [Sample],
    evals: Vec<f32>,
    loss: &'a LossOptions,
}

impl CostFunction for Scaled<'_> {
    type Param = f64;
    type Output = f64;

    fn cost(&self, &factor: &f64) -> Result<f64> {
        Ok(mean_error(self.samples.iter().zip(self.evals.iter().map(|eval| eval * factor as f32)), self.loss))
    }
}

/// Gives the model the factor that fits `samples` best, and returns it. The factor goes into the last
/// weights, which are rounded anew; where that costs more than the factor gains, it stays 1.
pub fn calibrate(model: &mut Model, samples: &[Sample], loss: &LossOptions) -> Result<f32> {
    let evals = model.evaluate(samples, loss);
    let before = mean_error(samples.iter().zip(evals.iter().copied()), loss);
    model.reading.output_factor = best_factor(samples, evals, loss, FACTORS)?;
    if mean_error(samples.iter().zip(model.evaluate(samples, loss)), loss) >= before {
        model.reading.output_factor = 1.0;
    }
    Ok(model.reading.output_factor)
}

/// The factor between these bounds that makes the `evals` fit the labels best.
pub fn best_factor(
    samples: &[Sample],
    evals: Vec<f32>,
    loss: &LossOptions,
    (low, high): (f64, f64),
) -> Result<f32> {
    let brent = BrentOpt::new(low, high).set_tolerance(TOLERANCE, TOLERANCE * low / FACTORS.0);
    let search = Executor::new(Scaled { samples, evals, loss }, brent);
    let found = search.configure(|state| state.max_iters(MAX_ITERATIONS)).run()?;
    Ok(found.state.best_param.map_or(1.0, |factor| factor as f32))
}
