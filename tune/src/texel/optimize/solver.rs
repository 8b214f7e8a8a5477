//! The default fit: rounds of L-BFGS, each preconditioned by the curvature where it starts.

use std::rc::Rc;

use anyhow::Result;
use ndarray::Array1;
use temper_params::Role;

use super::curvature::{Curvature, Factor, sample};
use super::descent::Round;
use super::objective::{Goal, Objective, Point};
use crate::texel::data::support::FeatureSupport;

/// The curvature is renewed once the loss has changed by this share.
const STALE_CHANGE: f64 = 0.02;
/// The usual mean squared error of an eval that predicts results.
const ERROR_OF_RESULTS: f64 = 0.08;
/// Rows sampled for each weight: few while the loss still falls fast, more after.
const ROUGH_SAMPLE: f32 = 30.0;
const FINE_SAMPLE: f32 = 100.0;
/// Enough for a fit that has few passes to make, so that a finer matrix would cost more than it saves.
const THRIFTY_SAMPLE: f32 = 40.0;
/// A change in the loss above this share counts as fast.
const FAST_CHANGE: f64 = 0.15;
/// The passes in a round, with the full matrix and with its diagonal.
const DENSE_ROUND: usize = 8;
const DIAGONAL_ROUND: usize = 200;
/// The diagonal hides the flat directions, so its promise of what is left to gain is far too small.
const DIAGONAL_CAUTION: f64 = 0.01;
/// In the units of the ridge. It shortens the steps of weights that few positions show, and leaves
/// alone what the data does not determine, without moving the minimum.
const ROUGH_DAMPING: f64 = 0.3;
const FINE_DAMPING: f64 = 0.003;
/// A mean loss this small is an exact fit.
const NEGLIGIBLE_LOSS: f64 = 1e-7;
/// How often a round's first step is planned again, without the weights that it would push past a bound.
const MAX_REPLANS: usize = 3;

pub struct Solver<'a> {
    pub objective: Objective<'a>,
    support: &'a FeatureSupport,
    dense: bool,
    starts_near: bool,
    fine_sample: f32,
    /// Changes in the summed error are judged against at least this much.
    least_error: f64,
    measured: Option<Measured>,
    factored: Option<Factored>,
    /// Rows that went into curvature matrices.
    pub sampled_rows: usize,
}

struct Measured {
    curvature: Curvature,
    /// The training error where it was measured.
    error: f64,
    rough: bool,
}

struct Factored {
    moving: Vec<usize>,
    ridge: f64,
    factor: Factor,
}

pub struct Minimum {
    pub point: Rc<Point>,
    /// False if the passes ran out first.
    pub converged: bool,
}

impl<'a> Solver<'a> {
    pub fn new(objective: Objective<'a>, support: &'a FeatureSupport, dense: bool) -> Self {
        Self {
            objective,
            support,
            dense,
            starts_near: false,
            fine_sample: FINE_SAMPLE,
            least_error: f64::MIN_POSITIVE,
            measured: None,
            factored: None,
            sampled_rows: 0,
        }
    }

    /// Starts `goal` near its minimum, so that the first curvature is measured to last.
    pub fn expect_small_steps(&mut self) {
        self.starts_near = true;
        self.expect_few_passes();
    }

    pub fn expect_few_passes(&mut self) {
        self.fine_sample = THRIFTY_SAMPLE;
    }

    /// Scores leave far less error than results do, so that a step which hardly bends the curvature takes a large
    /// share of it. This judges each step as if the labels were results.
    pub fn expect_exact_labels(&mut self) {
        self.least_error = ERROR_OF_RESULTS * self.objective.split.training() as f64;
    }

    pub fn minimise(&mut self, goal: &Goal, start: &[f64]) -> Result<Minimum> {
        let problem = self.objective.problem;
        let last_pass = self.objective.history.len().saturating_add(goal.max_passes);
        let mut point = self.objective.visit(start.to_vec(), goal.left_out);
        let (mut converged, mut renew) = (goal.free.is_empty(), self.measured.is_none());
        while !converged && self.objective.history.len() < last_pass {
            if renew {
                self.measure(&point);
            }
            let unpinned = self.unpinned(goal, &point);
            // While the endgame score is far off, the scale factor would make up for it, overshoot its
            // clamp, and find no gradient there to come back by.
            let rough = self.measured.as_ref().is_some_and(|measured| measured.rough);
            let waits = |weight: usize| rough && problem.model.role(weight) == Role::Scale;
            let moving: Vec<_> = unpinned.iter().copied().filter(|&weight| !waits(weight)).collect();
            let partial = moving.len() < unpinned.len();
            self.factor(goal, &point, moving);
            let (cost, enough) = (goal.cost(&problem, &point), self.enough(goal, &point));
            let passes_left = last_pass - self.objective.history.len();
            let (best, settled) = self.round(goal, &point, enough, passes_left)?;
            let same_bounds = self.unpinned(goal, &best) == unpinned;
            let stalled = cost - goal.cost(&problem, &best) < enough;
            converged = !partial && ((settled && same_bounds) || (stalled && (renew || settled)));
            (point, renew) = (best, partial || !settled);
        }
        self.objective.remember(&point);
        Ok(Minimum { point, converged })
    }

    /// For a point that another optimizer has reached.
    pub fn is_minimum(&mut self, goal: &Goal, point: &Rc<Point>) -> Result<bool> {
        self.measure(point);
        self.factor(goal, point, self.unpinned(goal, point));
        Ok(self.round(goal, point, self.enough(goal, point), 0)?.1)
    }

    /// A gain in the cost that is not worth another pass.
    fn enough(&self, goal: &Goal, point: &Point) -> f64 {
        let cost = goal.cost(&self.objective.problem, point);
        goal.tolerance * cost.max(NEGLIGIBLE_LOSS * self.objective.split.training() as f64)
    }

    /// Returns the best point, and whether it is the minimum over the moving weights.
    fn round(
        &mut self,
        goal: &Goal,
        origin: &Rc<Point>,
        enough: f64,
        passes_left: usize,
    ) -> Result<(Rc<Point>, bool)> {
        let Factored { moving, factor, .. } = self.factored.as_ref().expect("the curvature is factored");
        let measured_error = self.measured.as_ref().expect("the curvature is measured").error;
        let least_error = self.least_error;
        let shortest = self.passes_worth_a_factoring(moving.len());
        let longest = shortest + if self.dense { DENSE_ROUND } else { DIAGONAL_ROUND };
        let is_over = |best: &Point, passes: usize| {
            let stale = relative_change(measured_error, best, least_error) > STALE_CHANGE;
            passes >= longest.min(passes_left)
                || (stale && passes >= shortest && !std::ptr::eq(best, &**origin))
        };
        let enough = if self.dense { enough } else { enough * DIAGONAL_CAUTION };
        let outcome =
            Round { goal, moving, factor, enough, is_over: &is_over }.run(&mut self.objective, origin)?;
        Ok((outcome.best, outcome.converged))
    }

    /// With few positions, passes are far cheaper than a new factor, and a round should take more of them.
    fn passes_worth_a_factoring(&self, size: usize) -> usize {
        /// Multiplications in a factoring, which runs at full speed, against coefficients in a pass.
        const SPEED_RATIO: usize = 100;
        let pass = self.objective.problem.data.coefficient_count() + size * size / 4;
        if self.dense { size.pow(3) / (SPEED_RATIO * pass).max(1) } else { DENSE_ROUND }
    }

    fn measure(&mut self, point: &Point) {
        let is_fast = |last: Measured| relative_change(last.error, point, self.least_error) > FAST_CHANGE;
        let rough = self.measured.take().map_or(!self.starts_near, is_fast);
        self.factored = None;
        let problem = &self.objective.problem;
        let sample =
            sample(problem, &self.support.leverage, if rough { ROUGH_SAMPLE } else { self.fine_sample });
        self.sampled_rows += sample.len();
        let curvature = Curvature::new(problem, &point.values, &sample, self.dense);
        self.measured = Some(Measured { curvature, error: point.pass.errors.training, rough });
    }

    /// The free weights, less those that the gradient presses against a bound.
    fn unpinned(&self, goal: &Goal, point: &Point) -> Vec<usize> {
        let problem = &self.objective.problem;
        let pinned = |weight| self.is_blocked(point, weight, -goal.slope(problem, point, weight));
        goal.free.iter().copied().filter(|&weight| !pinned(weight)).collect()
    }

    fn is_blocked(&self, point: &Point, weight: usize, direction: f64) -> bool {
        let (bounds, value) = (&self.objective.problem.model.weights[weight], point.values[weight]);
        (value <= bounds.min && direction < 0.0) || (value >= bounds.max && direction > 0.0)
    }

    fn factor(&mut self, goal: &Goal, point: &Point, mut moving: Vec<usize>) {
        let problem = self.objective.problem;
        for _ in 0..=MAX_REPLANS {
            if self.factored.as_ref().is_none_or(|last| last.moving != moving || last.ridge != goal.ridge) {
                self.factored = None;
                let Measured { curvature, rough, .. } =
                    self.measured.as_ref().expect("the curvature is measured");
                let ridge = goal.ridge + if *rough { ROUGH_DAMPING } else { FINE_DAMPING };
                let factor = curvature.factor(&moving, goal.prior, problem.penalty_curvature(ridge));
                self.factored = Some(Factored { moving: moving.clone(), ridge: goal.ridge, factor });
            }
            let factor = &self.factored.as_ref().expect("it was just made").factor;
            let downhill: Array1<f64> =
                moving.iter().map(|&weight| -goal.slope(&problem, point, weight)).collect();
            let steps = factor.step_in_weights(factor.gradient_by_z(downhill));
            let (planned, mut steps) = (moving.len(), steps.into_iter());
            moving.retain(|&weight| !self.is_blocked(point, weight, steps.next().unwrap_or_default()));
            if moving.len() == planned {
                return;
            }
        }
    }
}

fn relative_change(error: f64, point: &Point, least_error: f64) -> f64 {
    (point.pass.errors.training - error).abs() / error.max(least_error)
}
