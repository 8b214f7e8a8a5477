//! One pass over the data: the loss and its gradient. All optimizers use this code.

use multiversion::multiversion;

use crate::texel::data::dataset::{Chunk, Dataset, FOLDS, HELD_OUT, WIDTH};
use crate::texel::data::evals::{BlockSums, Scratch, gather_sums, sums_at, with_scratch};
use crate::texel::data::sparse::{add, times};
use crate::texel::model::loss::{Loss, cross_entropy, logistic};
use crate::texel::model::{Model, PARTS};

/// Data, model and loss: all that is fixed during a fit.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub data: &'a Dataset,
    pub model: &'a Model,
    pub loss: Loss,
    pub scale: f64,
}

/// Sums over positions, not means.
#[derive(Clone, Debug)]
pub struct Pass {
    /// The loss that is minimised, over the rows being fitted.
    pub loss: f64,
    /// Its derivative by each weight.
    pub gradient: Vec<f64>,
    pub errors: SquaredErrors,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SquaredErrors {
    /// All training folds, the one left out included.
    pub training: f64,
    pub left_out: f64,
    pub held_out: f64,
}

impl Problem<'_> {
    /// Fits the training folds other than `left_out`.
    pub fn pass(&self, values: &[f64], left_out: Option<u8>) -> Pass {
        let slots = self.model.by_slot(values);
        let pieces = self.data.in_pieces(|chunks| {
            let mut piece = Piece::new(slots.len());
            for chunk in chunks {
                with_scratch(|scratch| {
                    chunk_pass(self, chunk, &slots, left_out.unwrap_or(HELD_OUT), scratch, &mut piece);
                });
            }
            piece
        });
        let total = pieces.iter().fold(Piece::new(slots.len()), Piece::plus);
        let [cross_entropy, training, left_out_error, held_out] = total.sums;
        let left_out = if left_out.is_some() { left_out_error } else { 0.0 };
        Pass {
            loss: if self.loss == Loss::Squared { training - left_out } else { cross_entropy },
            gradient: self.model.by_weight(&total.gradient),
            errors: SquaredErrors { training, left_out, held_out },
        }
    }

    pub fn predict(&self, eval: f64) -> f64 {
        logistic(eval / self.scale)
    }
}

struct Piece {
    /// Cross-entropy, then the three squared errors.
    sums: [f64; 4],
    gradient: Vec<[f64; 2]>,
}

impl Piece {
    fn new(slots: usize) -> Self {
        Self { sums: [0.0; 4], gradient: vec![[0.0; 2]; slots] }
    }

    fn plus(mut self, other: &Self) -> Self {
        self.sums.iter_mut().zip(other.sums).for_each(|(sum, more)| *sum += more);
        self.gradient.iter_mut().zip(&other.gradient).for_each(|(sum, &more)| *sum = add(*sum, more));
        self
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn chunk_pass(
    problem: &Problem,
    chunk: &Chunk,
    slots: &[[f64; 2]],
    left_out: u8,
    scratch: &mut Scratch,
    piece: &mut Piece,
) {
    gather_sums(chunk, slots, scratch);
    let Scratch { table, sums } = scratch;
    // Each arm is compiled for its own loss.
    let losses = match problem.loss {
        Loss::Squared => sums_to_slopes(problem, Loss::Squared, chunk, left_out, sums),
        Loss::CrossEntropy => sums_to_slopes(problem, Loss::CrossEntropy, chunk, left_out, sums),
    };
    for (sum, lanes) in piece.sums.iter_mut().zip(losses) {
        *sum += lanes.iter().sum::<f64>();
    }
    for (part, rows) in chunk.parts.iter().enumerate() {
        rows.scatter(
            table,
            |row| {
                let [first, second] = &sums[row / WIDTH][part];
                [first[row % WIDTH], second[row % WIDTH]]
            },
            |coefficient, slope| {
                let gradient = &mut piece.gradient[coefficient.slot as usize];
                *gradient = add(*gradient, times(slope, coefficient.counts));
            },
        );
    }
}

/// Replaces each sum by the loss's derivative by it, and returns the losses in the order of `Piece::sums`.
#[inline(always)]
fn sums_to_slopes(
    problem: &Problem,
    loss: Loss,
    chunk: &Chunk,
    left_out: u8,
    sums: &mut [BlockSums],
) -> [[f64; WIDTH]; 4] {
    let (shape, per_scale) = (problem.model.shape, 1.0 / problem.scale);
    let mut losses = [[0.0; WIDTH]; 4];
    let only_if = |condition: bool, value: f64| if condition { value } else { 0.0 };
    for (block, sums) in chunk.blocks.iter().zip(sums) {
        // The compiler vectorises these loops only as long as each is simple and writes to local arrays.
        let (mut logits, mut slopes) = ([0.0; WIDTH], [[[0.0; WIDTH]; 2]; PARTS]);
        for lane in 0..WIDTH {
            let (eval, by_sum) = shape.eval(sums_at(sums, lane), block.taper(lane));
            logits[lane] = eval * per_scale;
            [slopes[0][0][lane], slopes[0][1][lane]] = by_sum[0];
            [slopes[1][0][lane], slopes[1][1][lane]] = by_sum[1];
            [slopes[2][0][lane], slopes[2][1][lane]] = by_sum[2];
        }
        let mut predicted = logits;
        for value in &mut predicted {
            *value = logistic(*value);
        }
        let mut by_eval = [0.0; WIDTH];
        for lane in 0..WIDTH {
            let (predicted, label, fold) = (predicted[lane], f64::from(block.label[lane]), block.fold[lane]);
            let error = (predicted - label) * (predicted - label);
            let fitted = (fold < FOLDS) & (fold != left_out);
            if loss == Loss::CrossEntropy {
                losses[0][lane] += only_if(fitted, cross_entropy(logits[lane], label));
            }
            losses[1][lane] += only_if(fold < FOLDS, error);
            losses[2][lane] += only_if(fold == left_out, error);
            losses[3][lane] += only_if(fold == HELD_OUT, error);
            by_eval[lane] = only_if(fitted, loss.slope(predicted, label) * per_scale);
        }
        for (sums, slopes) in sums.as_flattened_mut().iter_mut().zip(slopes.as_flattened()) {
            for lane in 0..WIDTH {
                sums[lane] = by_eval[lane] * slopes[lane];
            }
        }
    }
    losses
}
