//! One round of L-BFGS, in the coordinates that one curvature matrix gives.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Result, bail};
use argmin::core::{CostFunction, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use ndarray::Array1;

use super::curvature::Factor;
use super::objective::{Goal, Objective, Point};

const MEMORY: usize = 20;
/// A line search that finds nothing better in this many passes has met a kink or the rounding errors.
const PATIENCE: usize = 6;

pub struct Round<'a> {
    pub goal: &'a Goal<'a>,
    /// The weights that `factor` covers.
    pub moving: &'a [usize],
    pub factor: &'a Factor,
    /// The round has converged when Newton's step promises less than this.
    pub enough: f64,
    /// Says, given the best point and the passes so far, that the curvature should be renewed.
    pub is_over: &'a dyn Fn(&Point, usize) -> bool,
}

pub struct Outcome {
    pub best: Rc<Point>,
    pub converged: bool,
}

impl Round<'_> {
    pub fn run(&self, objective: &mut Objective, origin: &Rc<Point>) -> Result<Outcome> {
        let zero = Array1::zeros(self.moving.len());
        let first = self.trial(objective, origin, zero.clone(), &[]);
        let converged = first.promise() < self.enough;
        let mut walk = Walk {
            round: self,
            objective,
            origin,
            best_cost: first.cost,
            outcome: Outcome { best: origin.clone(), converged },
            last: first,
            passes: 0,
            best_pass: 0,
            failure: None,
        };
        if !converged {
            let solver = LBFGS::new(MoreThuenteLineSearch::new(), MEMORY).with_tolerance_grad(0.0)?;
            // The walk ends the search by failing, and has then kept all that matters.
            let _ = Executor::new(Shared(RefCell::new(&mut walk)), solver)
                .configure(|state| state.param(zero))
                .run();
        }
        walk.failure.map_or(Ok(walk.outcome), Err)
    }

    /// `clamped` lists the moving weights that a bound held back, and that z therefore does not move.
    fn trial(&self, objective: &Objective, point: &Point, z: Array1<f64>, clamped: &[usize]) -> Trial {
        let slope = |&weight: &usize| self.goal.slope(&objective.problem, point, weight);
        let mut gradient: Array1<f64> = self.moving.iter().map(slope).collect();
        clamped.iter().for_each(|&index| gradient[index] = 0.0);
        Trial {
            z,
            cost: self.goal.cost(&objective.problem, point),
            gradient: self.factor.gradient_by_z(gradient),
        }
    }
}

struct Trial {
    z: Array1<f64>,
    cost: f64,
    gradient: Array1<f64>,
}

impl Trial {
    fn promise(&self) -> f64 {
        self.gradient.dot(&self.gradient) / 2.0
    }
}

struct Walk<'a, 'b> {
    round: &'a Round<'a>,
    objective: &'a mut Objective<'b>,
    origin: &'a Point,
    /// argmin asks for cost and gradient one after the other; one pass gives both.
    last: Trial,
    outcome: Outcome,
    best_cost: f64,
    passes: usize,
    best_pass: usize,
    failure: Option<anyhow::Error>,
}

impl Walk<'_, '_> {
    fn go_to(&mut self, z: &Array1<f64>) -> Result<&Trial> {
        if self.last.z == z {
            return Ok(&self.last);
        }
        let over = self.outcome.converged
            || self.passes - self.best_pass >= PATIENCE
            || (self.round.is_over)(&self.outcome.best, self.passes);
        if over || !z.iter().all(|z| z.is_finite()) {
            bail!("the round is over");
        }
        let (values, clamped) = self.weights_at(z);
        let point = self.objective.visit(values, self.round.goal.left_out).map_err(|error| {
            self.failure = Some(error);
            anyhow::anyhow!("the pass failed")
        })?;
        self.passes += 1;
        self.last = self.round.trial(self.objective, &point, z.clone(), &clamped);
        if self.last.cost < self.best_cost {
            (self.best_cost, self.best_pass) = (self.last.cost, self.passes);
            self.outcome = Outcome { best: point, converged: self.last.promise() < self.round.enough };
        }
        Ok(&self.last)
    }

    fn weights_at(&self, z: &Array1<f64>) -> (Vec<f64>, Vec<usize>) {
        let (mut values, mut clamped) = (self.origin.values.clone(), Vec::new());
        let steps = self.round.factor.step_in_weights(z.clone());
        for (index, (&weight, step)) in self.round.moving.iter().zip(steps).enumerate() {
            let wanted = values[weight] + step;
            values[weight] = self.objective.problem.model.weights[weight].clamp(wanted);
            clamped.extend((values[weight] != wanted).then_some(index));
        }
        (values, clamped)
    }
}

struct Shared<'w, 'a, 'b>(RefCell<&'w mut Walk<'a, 'b>>);

impl CostFunction for Shared<'_, '_, '_> {
    type Param = Array1<f64>;
    type Output = f64;

    fn cost(&self, z: &Array1<f64>) -> Result<f64> {
        Ok(self.0.borrow_mut().go_to(z)?.cost)
    }
}

impl Gradient for Shared<'_, '_, '_> {
    type Param = Array1<f64>;
    type Gradient = Array1<f64>;

    fn gradient(&self, z: &Array1<f64>) -> Result<Array1<f64>> {
        Ok(self.0.borrow_mut().go_to(z)?.gradient.clone())
    }
}
