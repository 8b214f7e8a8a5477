//! Chooses how strongly weights are held to their starting values, by cross-validation among the training games.

use anyhow::Result;
use serde::Serialize;

use super::compare::{Comparison, errors};
use super::objective::Goal;
use super::solver::Solver;
use crate::texel::data::dataset::FOLDS;

/// Weights move by about a centipawn.
const STRONGEST: f64 = 16384.0;
const RIDGE_RATIO: f64 = 4.0;
const RIDGES: i32 = 13;
/// Further folds are left out in turn until they hold this many positions.
const ENOUGH_LEFT_OUT: usize = 8000;
/// Far below the differences between ridges.
const TOLERANCE: f64 = 3e-5;
const MAX_PASSES: usize = 100;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct RidgeResult {
    pub ridge: f64,
    /// On the folds left out.
    pub loss: f64,
}

pub struct Choice {
    /// `None` if no fit predicts unseen games clearly better than the starting values do.
    pub ridge: Option<f64>,
    /// Near the minimum for that ridge.
    pub values: Vec<f64>,
    pub tried: Vec<RidgeResult>,
}

/// Weakens the ridge while the left-out loss falls. Each fit starts from the one before.
pub fn choose(solver: &mut Solver, goal: &Goal, from_zero: bool) -> Result<Choice> {
    let (problem, split) = (solver.objective.problem, solver.objective.split);
    let (mut folds, mut left_out) = (Vec::new(), 0);
    for (fold, &positions) in (0..FOLDS).zip(&split.positions) {
        if left_out < ENOUGH_LEFT_OUT && positions > 0 {
            folds.push(fold);
            left_out += positions;
        }
    }
    let mut fits = vec![goal.anchor.to_vec(); folds.len()];
    let (mut tried, mut best) = (Vec::new(), None::<RidgeResult>);
    for ridge in (0..RIDGES).map(|step| STRONGEST / RIDGE_RATIO.powi(step)) {
        let (mut weaker_fits, mut error) = (Vec::new(), 0.0);
        for (&fold, start) in folds.iter().zip(&fits) {
            let goal =
                Goal { ridge, left_out: Some(fold), tolerance: TOLERANCE, max_passes: MAX_PASSES, ..*goal };
            let point = solver.minimise(&goal, start)?.point;
            error += point.pass.errors.left_out;
            weaker_fits.push(point.values.clone());
        }
        let result = RidgeResult { ridge, loss: error / left_out as f64 };
        tried.push(result);
        if best.is_some_and(|best| result.loss > best.loss) {
            break;
        }
        (best, fits) = (Some(result), weaker_fits);
    }
    let mut comparison = Comparison::new(split);
    for (&fold, fit) in folds.iter().zip(&fits) {
        comparison.add(&problem, fold, &errors(&problem, goal.anchor, fold), &errors(&problem, fit, fold));
    }
    // The best of several ridges gains a little by luck, which must not cost weights that are worth keeping.
    let is_better = if from_zero {
        comparison.gain().is_some_and(|gain| gain.is_significant())
    } else {
        comparison.is_clear()
    };
    Ok(match best.filter(|_| is_better) {
        Some(best) => Choice { ridge: Some(best.ridge), values: fits.swap_remove(0), tried },
        None => Choice { ridge: None, values: goal.anchor.to_vec(), tried },
    })
}
