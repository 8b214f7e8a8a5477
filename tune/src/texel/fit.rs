//! A whole fit: shrinkage, minimum, centring, rounding, error bars and the guard.

use std::time::Instant;

use anyhow::Result;

use super::data::dataset::{Dataset, HELD_OUT};
use super::diagnostics::ablate::{self, Ablation};
use super::diagnostics::centre;
use super::diagnostics::uncertainty::{Sandwich, Uncertainty};
use super::model::Model;
use super::model::loss::Loss;
use super::optimize::adam;
use super::optimize::compare::{Comparison, Gain, errors};
use super::optimize::curvature::{Curvature, MAX_DENSE_SLOTS, sample};
use super::optimize::objective::{Goal, Objective, Step};
use super::optimize::pass::Problem;
use super::optimize::rounding::Rounding;
use super::optimize::scale::RESULTS;
use super::optimize::shrinkage::{self, Choice, RidgeResult};
use super::optimize::solver::Solver;
use super::optimize::warm_start::warm_start;
use super::options::{Aim, Optimizer, Options};
use super::plan::{Plan, ScaleSource, scale_of_old_weights};

/// As a share of the loss.
const TOLERANCE: f64 = 5e-7;
const DEFAULT_PASSES: usize = 5000;
/// If the weights stay as they were, their error bars show what the data can tell with hardly any shrinkage.
const RIDGE_FOR_ERRORS_ALONE: f64 = 1.0;
/// For each weight. Where games judge the fit, its error bars need no more than a sample.
const ROWS_FOR_ROUGH_ERRORS: f32 = 100.0;

pub struct Fit {
    pub plan: Plan,
    pub loss: Loss,
    pub optimizer: Optimizer,
    /// `None` if the weights stay at their start, as no fit predicts unseen games better.
    pub ridge: Option<f64>,
    pub ridges_tried: Vec<RidgeResult>,
    /// One step for each pass.
    pub history: Vec<Step>,
    pub sampled_rows: usize,
    pub converged: bool,
    pub seconds: f64,
    pub values: Vec<f64>,
    pub rounded: Vec<f64>,
    pub rounding: Rounding,
    pub errors: Vec<Option<f64>>,
    /// The weights that the data determines only together with others, in order.
    pub undetermined: Vec<usize>,
    /// The error bars take the overlap of weights into account.
    pub full_errors: bool,
    /// Before the fit, after it, and after rounding.
    pub losses: [Step; 3],
    /// How much better the rounded weights predict the held-out games than the old ones do.
    pub gain: Option<Gain>,
    pub ablations: Vec<Ablation>,
}

pub fn fit(data: &mut Dataset, model: &Model, options: &Options) -> Result<Fit> {
    let started = Instant::now();
    let to_ablate = options.ablate.as_deref().map(|glob| ablate::select(model, glob)).transpose()?;
    let plan = Plan::new(data, model, options)?;
    let problem = Problem { data, model, loss: options.loss, scale: plan.scale };
    let dense = model.fitted_slots().count() <= MAX_DENSE_SLOTS;
    let optimizer =
        if options.optimizer == Optimizer::Newton && !dense { Optimizer::Lbfgs } else { options.optimizer };
    let mut solver = Solver::new(
        Objective::new(problem, &plan.split, started),
        &plan.support,
        dense && optimizer != Optimizer::Lbfgs,
    );
    if options.aim == Aim::Play {
        solver.expect_exact_labels();
    }

    let max_passes = options.epochs.unwrap_or(DEFAULT_PASSES);
    let goal = Goal {
        free: &plan.free,
        anchor: &plan.start,
        prior: &plan.prior,
        ridge: 0.0,
        left_out: None,
        tolerance: TOLERANCE,
        max_passes,
    };
    let Choice { ridge, values, tried } = match plan.ridge {
        None => shrinkage::choose(&mut solver, &goal, options.from_zero)?,
        Some(ridge) => {
            let near = if optimizer == Optimizer::Newton {
                warm_start(&problem, &Goal { ridge, ..goal })?
            } else {
                None
            };
            if near.is_some() {
                solver.expect_small_steps();
            }
            Choice {
                ridge: Some(ridge),
                values: near.unwrap_or_else(|| plan.start.clone()),
                tried: Vec::new(),
            }
        }
    };
    let goal = ridge.map_or(Goal { free: &[], ..goal }, |ridge| Goal { ridge, ..goal });
    let (mut values, converged) = if optimizer == Optimizer::Adam {
        let point = adam::minimise(&mut solver.objective, &goal, &values)?;
        (point.values.clone(), solver.is_minimum(&goal, &point)?)
    } else {
        let minimum = solver.minimise(&goal, &values)?;
        (minimum.point.values.clone(), minimum.converged)
    };
    let seconds = started.elapsed().as_secs_f64();
    let (history, sampled_rows) = (solver.objective.history.clone(), solver.sampled_rows);
    let ablations =
        to_ablate.map_or(Ok(Vec::new()), |terms| ablate::rank(&mut solver, &goal, &values, &terms))?;
    drop(solver);

    let before = if options.from_zero { plan.start.clone() } else { model.values() };
    if ridge.is_none() {
        values = model.values();
    }
    let rows_per_weight = if options.aim == Aim::Play { ROWS_FOR_ROUGH_ERRORS } else { f32::INFINITY };
    let curvature =
        Curvature::new(&problem, &values, &sample(&problem, &plan.support.leverage, rows_per_weight), dense);
    let Uncertainty { errors, undetermined } =
        centre_and_find_errors(&problem, &plan, ridge, &curvature, &mut values);
    let rounding = Rounding::new(model, &curvature, &plan.free);
    let values = model.mirrored(values);
    let rounded = rounding.apply(model, &values);
    let losses = [&before, &values, &rounded]
        .map(|values| Step::of(&problem.pass(values, None), &plan.split, seconds));
    let gain = gain_over_old(&problem, &plan, &rounded);
    Ok(Fit {
        plan,
        loss: options.loss,
        optimizer,
        ridge,
        ridges_tried: tried,
        history,
        sampled_rows,
        converged,
        seconds,
        values,
        rounded,
        rounding,
        errors,
        undetermined,
        full_errors: dense,
        losses,
        gain,
        ablations,
    })
}

fn centre_and_find_errors(
    problem: &Problem,
    plan: &Plan,
    ridge: Option<f64>,
    curvature: &Curvature,
    values: &mut [f64],
) -> Uncertainty {
    let mut free = vec![false; values.len()];
    plan.free.iter().for_each(|&weight| free[weight] = true);
    let mut centrings = centre::find(problem.model, curvature, &free, &plan.start);
    centrings.retain(|centring| ridge.is_none() || centring.apply(problem.model, values));
    let ridge = ridge.unwrap_or(RIDGE_FOR_ERRORS_ALONE);
    let Plan { split, free, prior, .. } = plan;
    Sandwich { problem: *problem, split, values, free, prior, ridge, centrings: &centrings }
        .uncertainty(curvature)
}

fn gain_over_old(problem: &Problem, plan: &Plan, rounded: &[f64]) -> Option<Gain> {
    if plan.split.held_out() == 0 {
        return None;
    }
    // The default scale need not suit the old weights, and that must not count against them.
    let own_scale = (plan.scale_source == ScaleSource::Default)
        .then(|| scale_of_old_weights(problem.data, problem.model, RESULTS));
    let old = Problem { scale: own_scale.flatten().unwrap_or(plan.scale), ..*problem };
    let (old, new) = (errors(&old, &problem.model.values(), HELD_OUT), errors(problem, rounded, HELD_OUT));
    Comparison::new(&plan.split).add(problem, HELD_OUT, &old, &new).gain()
}

impl Fit {
    pub fn problem<'a>(&self, data: &'a Dataset, model: &'a Model) -> Problem<'a> {
        Problem { data, model, loss: self.loss, scale: self.plan.scale }
    }

    /// Takes as its rounded weights those of a candidate that was made from it.
    pub fn adopt(&mut self, data: &Dataset, model: &Model, rounded: &[f64]) {
        if self.rounded != rounded {
            let problem = self.problem(data, model);
            self.losses[2] = Step::of(&problem.pass(rounded, None), &self.plan.split, self.seconds);
            (self.gain, self.rounded) = (gain_over_old(&problem, &self.plan, rounded), rounded.to_vec());
        }
    }

    /// Why the result should not replace the old weights.
    pub fn objection(&self) -> Option<String> {
        match self.gain {
            _ if !self.guarded() => None,
            None => Some("fewer than two games could be held out to check the new weights".to_owned()),
            Some(gain) if gain.is_significant() => None,
            Some(Gain { gain, error }) => Some(format!(
                "on held-out games the new weights gain {gain:.6} ± {error:.6} in loss, which is not more than one standard error"
            )),
        }
    }

    pub fn guarded(&self) -> bool {
        self.plan.split.wanted_held_out
    }

    /// What the user should know when reading the result.
    pub fn notes(&self, is_the_guard: bool) -> Vec<String> {
        let split = &self.plan.split;
        let notes = [
            (
                is_the_guard && !self.guarded(),
                "nothing is held out, so there is no guard against weights that fit only this data",
            ),
            (
                split.unmarked > 0,
                "the data does not name its games, so blocks of neighbouring lines stand in for them; \
                 error bars and held-out loss may be optimistic, above all if the lines were shuffled",
            ),
            (
                split.shared_games > 0,
                "some held-out games have the names of training games; if they are the same games, the guard is void",
            ),
            (
                self.plan.revived_danger,
                "no king was ever in danger with the old weights, so the danger weights began at their \"start\" values",
            ),
            (!self.converged, "the fit ran out of passes before it converged; --epochs allows more"),
            (
                !self.full_errors,
                "with this many weights, each error bar takes the other weights as known, and is optimistic",
            ),
        ];
        notes.into_iter().filter(|note| note.0).map(|note| note.1.to_owned()).collect()
    }
}
