//! Finds weights whose type is narrower than the source seemed to say, by the jump of the eval where a value wraps around.

use std::collections::BTreeMap;

use anyhow::Result;

use super::linear::{Linear, rms};
use super::prober::Prober;
use crate::subject::source::Fens;
use crate::texel::model::Model;

/// The ranges of the integers of 8 and 16 bits.
const NARROW_RANGES: [[f64; 2]; 4] = [[-128.0, 127.0], [0.0, 255.0], [-32_768.0, 32_767.0], [0.0, 65_535.0]];

struct Suspect {
    weight: usize,
    range: [f64; 2],
    /// The sum of squared misses that its wrapping would explain.
    explained: f64,
}

/// Narrows the bounds of each table in which one of `values` wraps, and says whether there was one. `real` are the evals
/// of a build with those values.
pub fn narrow_bounds(
    prober: &Prober,
    model: &mut Model,
    (linear, fens): (&Linear, &Fens),
    values: &[f64],
    real: &[f32],
) -> Result<bool> {
    let mut has_narrowed = false;
    for (term, Suspect { weight, range: [min, max], .. }) in suspects(model, linear, values, real) {
        let bound = values[weight].clamp(min, max);
        let evals_at =
            |value| prober.evals(model, &model.mirrored(linear.point_with(&[(weight, value)])), fens);
        let (inside, beyond) = (evals_at(bound)?, evals_at(bound + (values[weight] - bound).signum())?);
        let column = &linear.columns[weight];
        let jump = rms(column.iter().map(|&(row, _)| beyond[row as usize] - inside[row as usize]));
        if jump > rms(column.iter().map(|&(_, slope)| slope)) * (max - min) / 2.0 {
            log::info!(
                "note: {} wraps around outside {min} to {max}, so it is kept within that",
                model.terms[term].name
            );
            for other in
                model.weights.iter_mut().filter(|it| it.term == term && (min..=max).contains(&it.value))
            {
                (other.min, other.max) = (other.min.max(min), other.max.min(max));
            }
            has_narrowed = true;
        }
    }
    Ok(has_narrowed)
}

/// For each term, the weight that has left a narrow range and whose positions most look as if it had gone the other way.
fn suspects(model: &Model, linear: &Linear, values: &[f64], real: &[f32]) -> BTreeMap<usize, Suspect> {
    let predicted = linear.predicted_change(values);
    let miss = |row: usize| f64::from(real[row] - linear.evals[row] - predicted[row]);
    let mut suspects = BTreeMap::<usize, Suspect>::new();
    for (weight, column) in linear.columns.iter().enumerate() {
        let (from, to) = (linear.point[weight], values[weight]);
        let along: f64 = column.iter().map(|&(row, slope)| f64::from(slope) * miss(row as usize)).sum();
        let length: f64 = column.iter().map(|&(_, slope)| f64::from(slope).powi(2)).sum();
        let seems_wrapped = |&[min, max]: &[f64; 2]| {
            let set_back = -along / length * (to - from).signum();
            (min..=max).contains(&from) && !(min..=max).contains(&to) && set_back > (max - min) / 2.0
        };
        let term = model.weights[weight].term;
        for range in NARROW_RANGES.into_iter().filter(seems_wrapped) {
            let explained = along * along / length;
            if suspects.get(&term).is_none_or(|other| other.explained < explained) {
                suspects.insert(term, Suspect { weight, range, explained });
            }
        }
    }
    suspects
}
