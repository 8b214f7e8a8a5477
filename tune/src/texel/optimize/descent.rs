//! One round of L-BFGS, in the coordinates that one curvature matrix gives.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use argmin::core::{
    CostFunction, Executor, Gradient, IterState, KV, Problem, Solver, State, TerminationReason,
    TerminationStatus,
};
use argmin::solver::linesearch::{LineSearch, MoreThuenteLineSearch};
use argmin::solver::quasinewton::LBFGS;
use ndarray::Array1;

use super::curvature::Factor;
use super::objective::{Goal, Objective, Point};
use crate::io::interrupt;

const MEMORY: usize = 20;
/// A line search that finds nothing better in this many passes has met a kink or the rounding errors.
const PATIENCE: usize = 6;

type Vector = Array1<f64>;
type Iterate = IterState<Vector, Vector, (), (), (), f64>;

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
        let first = self.probe(objective, origin, zero.clone(), &[]);
        ensure!(
            first.cost.is_finite() && first.promise().is_finite(),
            "the fit has diverged\n  try a larger --ridge"
        );
        let outcome = Outcome { best: origin.clone(), converged: first.promise() < self.enough };
        let best_cost = first.cost;
        let walk =
            Walk { round: self, objective, origin, best_cost, outcome, last: first, passes: 0, best_pass: 0 };
        let walk = RefCell::new(walk);
        let end = || Some(walk.borrow()).filter(|walk| walk.is_over()).map(|walk| walk.last.z.clone());
        if end().is_none() {
            let line_search = Until { solver: MoreThuenteLineSearch::new(), end: &end };
            let solver =
                Until { solver: LBFGS::new(line_search, MEMORY).with_tolerance_grad(0.0)?, end: &end };
            let state =
                Executor::new(Shared(&walk), solver).configure(|state| state.param(zero)).run()?.state;
            // Past a kink, what L-BFGS remembers can point uphill, and the next round starts afresh. With nothing
            // remembered yet, the line search has no such excuse.
            if let (0..=1, Some(TerminationReason::SolverExit(cause))) =
                (state.iter, state.get_termination_reason())
            {
                bail!("the fit has failed: {cause}");
            }
        }
        interrupt::check()?;
        Ok(walk.into_inner().outcome)
    }

    /// `clamped` lists the moving weights that a bound held back, and that z therefore does not move.
    fn probe(&self, objective: &Objective, point: &Point, z: Vector, clamped: &[usize]) -> Probe {
        let slope = |&weight: &usize| self.goal.slope(&objective.problem, point, weight);
        let mut gradient: Vector = self.moving.iter().map(slope).collect();
        clamped.iter().for_each(|&index| gradient[index] = 0.0);
        Probe {
            z,
            cost: self.goal.cost(&objective.problem, point),
            gradient: self.factor.gradient_by_z(gradient),
        }
    }
}

struct Probe {
    z: Vector,
    cost: f64,
    gradient: Vector,
}

impl Probe {
    fn promise(&self) -> f64 {
        self.gradient.dot(&self.gradient) / 2.0
    }
}

struct Walk<'a, 'b> {
    round: &'a Round<'a>,
    objective: &'a mut Objective<'b>,
    origin: &'a Point,
    /// argmin asks for cost and gradient one after the other; one pass gives both.
    last: Probe,
    outcome: Outcome,
    best_cost: f64,
    passes: usize,
    best_pass: usize,
}

impl Walk<'_, '_> {
    fn is_over(&self) -> bool {
        self.outcome.converged
            || self.passes - self.best_pass >= PATIENCE
            || (self.round.is_over)(&self.outcome.best, self.passes)
            || interrupt::requested()
    }

    fn go_to(&mut self, z: &Vector) -> Result<&Probe> {
        ensure!(z.iter().all(|z| z.is_finite()), "a step is not a number");
        if self.last.z != z {
            let (values, clamped) = self.weights_at(z);
            let point = self.objective.visit(values, self.round.goal.left_out);
            self.passes += 1;
            self.last = self.round.probe(self.objective, &point, z.clone(), &clamped);
            if self.last.cost < self.best_cost {
                (self.best_cost, self.best_pass) = (self.last.cost, self.passes);
                self.outcome = Outcome { best: point, converged: self.last.promise() < self.round.enough };
            }
        }
        Ok(&self.last)
    }

    fn weights_at(&self, z: &Vector) -> (Vec<f64>, Vec<usize>) {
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

struct Shared<'w, 'a, 'b>(&'w RefCell<Walk<'a, 'b>>);

impl CostFunction for Shared<'_, '_, '_> {
    type Param = Vector;
    type Output = f64;

    fn cost(&self, z: &Vector) -> Result<f64> {
        Ok(self.0.borrow_mut().go_to(z)?.cost)
    }
}

impl Gradient for Shared<'_, '_, '_> {
    type Param = Vector;
    type Gradient = Vector;

    fn gradient(&self, z: &Vector) -> Result<Vector> {
        Ok(self.0.borrow_mut().go_to(z)?.gradient.clone())
    }
}

/// A solver that also stops once `end` names the point to stop at.
#[derive(Clone)]
struct Until<'a, S> {
    solver: S,
    end: &'a dyn Fn() -> Option<Vector>,
}

impl<O, S: Solver<O, Iterate>> Solver<O, Iterate> for Until<'_, S> {
    fn name(&self) -> &str {
        self.solver.name()
    }

    fn init(&mut self, problem: &mut Problem<O>, state: Iterate) -> Result<(Iterate, Option<KV>)> {
        self.solver.init(problem, state)
    }

    fn next_iter(&mut self, problem: &mut Problem<O>, state: Iterate) -> Result<(Iterate, Option<KV>)> {
        let (state, log) = self.solver.next_iter(problem, state)?;
        Ok(match (self.end)().filter(|_| !state.terminated()) {
            Some(z) => (state.param(z).terminate_with(TerminationReason::SolverConverged), log),
            None => (state, log),
        })
    }

    fn terminate(&mut self, state: &Iterate) -> TerminationStatus {
        self.solver.terminate(state)
    }
}

impl<S: LineSearch<Vector, f64>> LineSearch<Vector, f64> for Until<'_, S> {
    fn search_direction(&mut self, direction: Vector) {
        self.solver.search_direction(direction);
    }

    fn initial_step_length(&mut self, length: f64) -> Result<()> {
        self.solver.initial_step_length(length)
    }
}
