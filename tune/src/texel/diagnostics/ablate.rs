//! What each term is worth: the rise in held-out loss when it is removed and all the others are refitted.

use anyhow::{Result, ensure};
use serde::Serialize;
use temper_params::{Glob, Role};

use crate::texel::data::dataset::HELD_OUT;
use crate::texel::model::Model;
use crate::texel::optimize::compare::{Comparison, Z_95, errors};
use crate::texel::optimize::objective::Goal;
use crate::texel::optimize::solver::Solver;

/// Refitting has to settle differences of a few millionths.
const TOLERANCE: f64 = 3e-6;
const ROUGH_TOLERANCE: f64 = 1e-3;
/// A term is called worthless only if the data rules out its being worth this share of the loss.
const NEGLIGIBLE_SHARE: f64 = 0.005;

#[derive(Clone, Debug, Serialize)]
pub struct Ablation {
    pub term: String,
    /// Held-out loss without the term, less that with it.
    pub loss_increase: f64,
    pub error: f64,
    pub verdict: &'static str,
}

/// The terms that the glob names and that have a weight to fit.
pub fn select(model: &Model, glob: &str) -> Result<Vec<usize>> {
    let pattern = Glob::new(glob);
    let mut terms: Vec<_> =
        model.weights.iter().filter(|weight| weight.selected).map(|weight| weight.term).collect();
    terms.dedup();
    terms.retain(|&term| pattern.matches(&model.terms[term].name));
    ensure!(
        !terms.is_empty(),
        "--ablate {glob} matches none of the terms being fitted\n  name whole terms, without an index"
    );
    Ok(terms)
}

/// `fitted` is the minimum of `goal`. The most valuable term comes first.
pub fn rank(solver: &mut Solver, goal: &Goal, fitted: &[f64], terms: &[usize]) -> Result<Vec<Ablation>> {
    let (problem, split) = (solver.objective.problem, solver.objective.split);
    let with_all = errors(&problem, fitted, HELD_OUT);
    ensure!(
        Comparison::new(split).add(&problem, HELD_OUT, &with_all, &with_all).gain().is_some(),
        "--ablate needs at least two held-out games\n  give more data, or a larger --validation"
    );
    let negligible = NEGLIGIBLE_SHARE * with_all.iter().sum::<f64>() / with_all.len() as f64;
    let mut ablations = Vec::new();
    solver.objective.count_terms(terms.len());
    for &term in terms {
        let removed = |weight: usize| problem.model.weights[weight].term == term;
        let start: Vec<_> =
            (0..fitted.len()).map(|weight| if removed(weight) { 0.0 } else { fitted[weight] }).collect();
        let free: Vec<_> = goal.free.iter().copied().filter(|&weight| !removed(weight)).collect();
        let goal = Goal { free: &free, tolerance: TOLERANCE, ..*goal };
        // The linear weights go first: else the others would make up for the term, and stick at their clamps.
        let linear: Vec<_> =
            free.iter().copied().filter(|&it| problem.model.role(it) == Role::Linear).collect();
        let settled =
            solver.minimise(&Goal { free: &linear, tolerance: ROUGH_TOLERANCE, ..goal }, &start)?.point;
        let refitted = solver.minimise(&goal, &settled.values)?.point;
        let without = errors(&problem, &refitted.values, HELD_OUT);
        let worth = Comparison::new(split)
            .add(&problem, HELD_OUT, &without, &with_all)
            .gain()
            .expect("there are two games");
        let verdict = match worth.gain {
            gain if gain > Z_95 * worth.error => "valuable",
            gain if worth.is_significant() || gain + Z_95 * worth.error > negligible => "unclear",
            _ => "worthless",
        };
        let term = problem.model.terms[term].name.clone();
        ablations.push(Ablation { term, loss_increase: worth.gain, error: worth.error, verdict });
        solver.objective.progress.add(1);
    }
    ablations.sort_by(|a, b| b.loss_increase.total_cmp(&a.loss_increase));
    Ok(ablations)
}
