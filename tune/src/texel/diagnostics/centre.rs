//! A piece's value and its piece-square table overlap: adding to one and taking from the other changes
//! no eval. Centring gives the table a mean of zero, so that material reads as material.

use ndarray::Array1;

use crate::stats::cholesky::Cholesky;
use crate::texel::model::{Model, Term};
use crate::texel::optimize::curvature::Curvature;
use crate::texel::optimize::gram::Gram;

/// Shorter arrays are not searched for overlaps.
const MIN_TABLE: usize = 6;
/// An overlap is exact if this share of the piece value's curvature, at most, lies outside the table.
const EXACT: f64 = 1e-7;
const DAMPING: f64 = 1e-12;
/// Within this, two factors are the same.
const SAME: f64 = 1e-3;

#[derive(Clone, Debug)]
pub struct Centring {
    pub carrier: usize,
    /// The table's free weights.
    pub members: Vec<usize>,
    /// What the carrier gains when each member loses 1.
    pub rate: f64,
    /// What the members should sum to.
    sum: f64,
}

/// The overlaps that the model declares or, if it declares none, that the curvature shows.
pub fn find(model: &Model, curvature: &Curvature, free: &[bool], start: &[f64]) -> Vec<Centring> {
    let declared = model.terms.iter().any(|term| term.mean_in.is_some());
    let mut centrings = Vec::new();
    for (term, lane) in model.terms.iter().flat_map(|term| term.lanes().map(move |lane| (term, lane))) {
        let table = model.lane(term, lane);
        let overlaps = match (term.mean_in, curvature) {
            _ if let Some(probed) = &model.overlaps => {
                probed.iter().filter(|it| it.1 == table).map(|it| (it.0, table.clone(), 1.0)).collect()
            }
            (Some(slot), _) => vec![(model.slots[slot][lane], table.clone(), 1.0)],
            (None, Curvature::Dense(matrix)) if !declared => discover(model, matrix, term, lane),
            (None, _) => Vec::new(),
        };
        // Weights that stay were right for the table's old level, so it keeps that level unless they are blank.
        let keeps_level =
            model.overlaps.is_some() || table.iter().any(|&weight| !free[weight] && start[weight] != 0.0);
        for (carrier, mut members, rate) in overlaps {
            let whole = members.iter().all(|&weight| model.weights[weight].selected);
            members.retain(|&weight| free[weight]);
            if whole && free[carrier] && !members.is_empty() {
                let sum = if keeps_level { members.iter().map(|&weight| start[weight]).sum() } else { 0.0 };
                centrings.push(Centring { carrier, members, rate, sum });
            }
        }
    }
    centrings
}

/// Regresses each piece value on the table. They overlap if that is exact, with equal factors.
fn discover(model: &Model, matrix: &Gram, term: &Term, lane: usize) -> Vec<(usize, Vec<usize>, f64)> {
    let shown = |weight: &usize| matrix.get(*weight, *weight) > 0.0;
    let table: Vec<_> = model.lane(term, lane).into_iter().filter(shown).collect();
    let is_carrier = |weight: &usize| model.weights[*weight].carrier;
    if table.len() < MIN_TABLE || table.iter().any(is_carrier) {
        return Vec::new();
    }
    let mut part = matrix.part(&table);
    let damping = DAMPING * part.diag().sum();
    part.diag_mut().mapv_inplace(|value| value + damping);
    let factor = Cholesky::new(part);
    let overlap = |carrier: usize| {
        let shared: Array1<f64> = table.iter().map(|&weight| matrix.get(weight, carrier)).collect();
        let factors = factor.solve_upper(factor.solve_lower(shared.clone()));
        let exact = factors.dot(&shared) > (1.0 - EXACT) * matrix.get(carrier, carrier);
        let largest = factors.fold(0.0, |largest: f64, &factor| largest.max(factor));
        let members: Vec<_> =
            table.iter().zip(&factors).filter(|(_, factor)| factor.abs() > largest / 2.0).collect();
        let (count, sum) = (members.len() as f64, members.iter().map(|member| member.1).sum::<f64>());
        let equal = (factors.dot(&factors) / (sum * sum / count) - 1.0).abs() < SAME;
        (exact && equal).then(|| (carrier, members.iter().map(|member| *member.0).collect(), 1.0 / largest))
    };
    (0..model.weights.len()).filter(is_carrier).filter(shown).filter_map(overlap).collect()
}

impl Centring {
    /// Moves the table's mean to the carrier, unless that would cross a bound.
    pub fn apply(&self, model: &Model, values: &mut [f64]) -> bool {
        let sum: f64 = self.members.iter().map(|&weight| values[weight]).sum();
        let shift = (sum - self.sum) / self.members.len() as f64;
        let moved: Vec<_> = (self.members.iter().map(|&weight| (weight, values[weight] - shift)))
            .chain([(self.carrier, values[self.carrier] + shift * self.rate)])
            .collect();
        let allowed = moved.iter().all(|&(weight, value)| model.weights[weight].clamp(value) == value);
        moved.iter().filter(|_| allowed).for_each(|&(weight, value)| values[weight] = value);
        allowed
    }
}
