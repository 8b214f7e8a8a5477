//! Takes the long first steps of a large fit on a thin sample, where a pass costs next to nothing.

use std::time::Instant;

use anyhow::Result;

use super::objective::{Goal, Objective};
use super::pass::Problem;
use super::solver::Solver;
use crate::texel::data::split::Split;
use crate::texel::data::support::FeatureSupport;

/// The sample's minimum then lies about a hundredth of the loss from the true one.
const ROWS_PER_WEIGHT: usize = 100;
/// On a denser sample the time is not won back.
const MIN_STRIDE: usize = 8;
/// Finer would only fit the sample's noise.
const TOLERANCE: f64 = 2e-3;
/// Keeps the weights that the sample hardly shows from running off.
const MIN_RIDGE: f64 = 0.3;

/// Values near the minimum of `goal`; `None` if the data is too little for a sample to pay.
pub fn warm_start(problem: &Problem, goal: &Goal) -> Result<Option<Vec<f64>>> {
    let stride = problem.data.positions() / (ROWS_PER_WEIGHT * problem.model.weights.len());
    if stride < MIN_STRIDE {
        return Ok(None);
    }
    let data = problem.data.thinned(stride);
    let (split, support) = (Split::whole(&data), FeatureSupport::new(&data, problem.model));
    let objective = Objective::new(Problem { data: &data, ..*problem }, &split, Instant::now());
    let goal = Goal { ridge: (goal.ridge / stride as f64).max(MIN_RIDGE), tolerance: TOLERANCE, ..*goal };
    let mut solver = Solver::new(objective, &support, true);
    solver.expect_few_passes();
    Ok(Some(solver.minimise(&goal, goal.anchor)?.point.values.clone()))
}
