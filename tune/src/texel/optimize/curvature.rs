//! The Gauss-Newton matrix, and its use as a change of coordinates in which the loss is round.

use ndarray::Array1;
use rayon::prelude::*;

use super::gram::{Entry, Gram};
use super::pass::Problem;
use crate::stats::cholesky::Cholesky;
use crate::texel::data::dataset::Chunk;
use crate::texel::data::sparse::{Coefficient, add, times};
use crate::texel::model::prior::Prior;
use crate::texel::model::{PARTS, Sums};

/// Beyond this many fitted slots, about twice as many weights, the full matrix costs too much time and memory.
pub const MAX_DENSE_SLOTS: usize = 2000;
const ROWS_IN_A_BATCH: usize = 128;
/// Covers the rounding errors in a singular matrix.
const RELATIVE_DAMPING: f64 = 1e-10;

/// The second derivatives of the summed loss, by the weights.
pub enum Curvature {
    Dense(Gram),
    Diagonal(Vec<f64>),
}

/// A row that stands for `multiple` rows.
pub struct Pick<'a> {
    chunk: &'a Chunk,
    row: u32,
    multiple: f32,
}

/// Picks about `rows_per_weight` training rows for each weight, and so every row that shows a rare feature:
/// an even sample would miss those, and the step for such a weight would be far too long.
pub fn sample<'a>(problem: &Problem<'a>, leverage: &[Vec<f32>], rows_per_weight: f32) -> Vec<Pick<'a>> {
    let even = problem.model.weights.len() as f32 / problem.data.positions() as f32;
    let picks = problem.data.chunks.par_iter().zip(leverage).map(|(chunk, leverage)| {
        let mut owed = 0.5;
        let pick = |row: usize| {
            let chance = (rows_per_weight * (leverage[row] + even) / 2.0).min(1.0);
            owed += chance;
            (owed >= 1.0).then(|| {
                owed -= 1.0;
                Pick { chunk, row: row as u32, multiple: 1.0 / chance }
            })
        };
        chunk.rows().filter(|&row| chunk.trains(row)).filter_map(pick).collect::<Vec<_>>()
    });
    picks.flatten_iter().collect()
}

/// Replaces `entries` by the derivatives of a row's logit, and returns its predicted score.
pub fn jacobian(
    problem: &Problem,
    slots: &[[f64; 2]],
    chunk: &Chunk,
    row: usize,
    entries: &mut Vec<Entry>,
) -> f64 {
    let (mut sums, mut ends) = (Sums::default(), [0; PARTS]);
    entries.clear();
    for (part, rows) in chunk.parts.iter().enumerate() {
        let mut sum = [0.0; 2];
        rows.for_each_in_row(row, |&Coefficient { slot, counts }| {
            sum = add(sum, times(slots[slot as usize], counts));
            entries.push(Entry { slot, lanes: [counts[0].into(), counts[1].into()] });
        });
        (sums[part], ends[part]) = (sum, entries.len());
    }
    let (eval, slopes) = problem.model.shape.eval(sums, chunk.taper(row));
    let mut start = 0;
    for (slopes, end) in slopes.iter().zip(ends) {
        let slopes = [slopes[0] / problem.scale, slopes[1] / problem.scale];
        for Entry { slot, lanes } in &mut entries[start..end] {
            let [first, second] = [lanes[0] * slopes[0], lanes[1] * slopes[1]];
            let weights = problem.model.slots[*slot as usize];
            *lanes = if weights[0] == weights[1] { [first + second, 0.0] } else { [first, second] };
        }
        start = end;
    }
    problem.predict(eval)
}

impl Curvature {
    pub fn new(problem: &Problem, values: &[f64], sample: &[Pick], dense: bool) -> Self {
        let (model, slots) = (problem.model, problem.model.by_slot(values));
        let each_vector = |picks: &[Pick], sink: &mut dyn FnMut(&[Entry])| {
            let mut entries = Vec::new();
            for pick in picks {
                let predicted = jacobian(problem, &slots, pick.chunk, pick.row as usize, &mut entries);
                let root = (problem.loss.curvature(predicted) * f64::from(pick.multiple)).sqrt();
                entries
                    .iter_mut()
                    .for_each(|entry| entry.lanes = [entry.lanes[0] * root, entry.lanes[1] * root]);
                sink(&entries);
            }
        };
        if dense {
            let jobs: Vec<_> = sample.chunks(ROWS_IN_A_BATCH).collect();
            return Self::Dense(Gram::sum(model, &jobs, |picks, vectors| {
                each_vector(picks, &mut |entries| vectors.push(entries));
            }));
        }
        Self::Diagonal(diagonal(problem, sample, each_vector))
    }

    pub fn diagonal(&self, weight: usize) -> f64 {
        match self {
            Self::Dense(matrix) => matrix.get(weight, weight),
            Self::Diagonal(diagonal) => diagonal[weight],
        }
    }

    /// Factors the part for `weights`, which are in order, with `strength` times the prior added.
    pub fn factor(&self, weights: &[usize], prior: &Prior, strength: f64) -> Factor {
        let damped = |&weight: &usize| {
            self.diagonal(weight) * (1.0 + RELATIVE_DAMPING) + strength * prior.diagonal(weight)
        };
        let damped = weights.iter().map(damped);
        match self {
            Self::Dense(matrix) => {
                let mut part = matrix.part(weights);
                part.diag_mut().assign(&damped.collect::<Array1<_>>());
                for (row, &weight) in weights.iter().enumerate() {
                    for (other, tie) in &prior.ties[weight] {
                        if let Ok(column) = weights.binary_search(other) {
                            part[[row, column]] -= strength * tie;
                        }
                    }
                }
                Factor::Dense(Cholesky::new(part))
            }
            Self::Diagonal(_) => Factor::Diagonal(damped.map(f64::sqrt).collect()),
        }
    }
}

/// The diagonal of the sum of v vᵀ over the vectors that `each_vector` makes of `items`.
pub fn diagonal<T: Sync>(
    problem: &Problem,
    items: &[T],
    each_vector: impl Fn(&[T], &mut dyn FnMut(&[Entry])) + Sync,
) -> Vec<f64> {
    const PIECES: usize = 32;
    let piece = |items: &[T]| {
        let mut squares = vec![[0.0; 2]; problem.model.slots.len()];
        each_vector(items, &mut |entries| {
            for &Entry { slot, lanes } in entries {
                squares[slot as usize] =
                    add(squares[slot as usize], [lanes[0] * lanes[0], lanes[1] * lanes[1]]);
            }
        });
        problem.model.by_weight(&squares)
    };
    let pieces: Vec<_> = items.par_chunks(items.len().div_ceil(PIECES).max(1)).map(piece).collect();
    (0..problem.model.weights.len()).map(|weight| pieces.iter().map(|piece| piece[weight]).sum()).collect()
}

/// L, where L Lᵀ is the curvature. In the coordinates z = Lᵀ w, steepest descent is Newton's step.
pub enum Factor {
    Dense(Cholesky),
    Diagonal(Array1<f64>),
}

impl Factor {
    /// A gradient by the weights, as a gradient by z.
    pub fn gradient_by_z(&self, gradient: Array1<f64>) -> Array1<f64> {
        match self {
            Self::Dense(factor) => factor.solve_lower(gradient),
            Self::Diagonal(roots) => gradient / roots,
        }
    }

    /// A step in z, as a step in the weights.
    pub fn step_in_weights(&self, step: Array1<f64>) -> Array1<f64> {
        match self {
            Self::Dense(factor) => factor.solve_upper(step),
            Self::Diagonal(roots) => step / roots,
        }
    }
}
