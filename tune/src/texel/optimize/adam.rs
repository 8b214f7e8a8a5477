//! Full-batch Adam at rate 1 with no bias correction, as other tuners run it: the baseline.

use std::rc::Rc;

use anyhow::Result;

use super::objective::{Goal, Objective, Point};
use crate::io::interrupt;

const RATE: f64 = 1.0;
const MOMENTUM_DECAY: f64 = 0.9;
const SQUARES_DECAY: f64 = 0.999;
const EPSILON: f64 = 1e-8;

/// Takes `goal.max_passes` steps.
pub fn minimise(objective: &mut Objective, goal: &Goal, start: &[f64]) -> Result<Rc<Point>> {
    let (problem, positions) = (objective.problem, objective.split.training() as f64);
    let mut moments = vec![(0.0, 0.0); goal.free.len()];
    let mut point = objective.visit(start.to_vec(), goal.left_out);
    objective.progress.set_total((objective.history.len() + goal.max_passes) as u64);
    for _ in 0..goal.max_passes {
        interrupt::check()?;
        let mut values = point.values.clone();
        for (&weight, (momentum, squares)) in goal.free.iter().zip(&mut moments) {
            let slope = goal.slope(&problem, &point, weight) / positions;
            *momentum = MOMENTUM_DECAY * *momentum + (1.0 - MOMENTUM_DECAY) * slope;
            *squares = SQUARES_DECAY * *squares + (1.0 - SQUARES_DECAY) * slope * slope;
            let step = RATE * *momentum / (EPSILON + f64::sqrt(*squares));
            values[weight] = problem.model.weights[weight].clamp(values[weight] - step);
        }
        point = objective.visit(values, goal.left_out);
    }
    Ok(point)
}
