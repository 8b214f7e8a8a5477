//! A slice of the hidden layer with all the weights into and out of it.
//!
//! Threads divide the network by tile, not the batch by position. So a thread's weights stay in its own
//! cache, no gradients need merging, and the thread count changes no bit of the result.

use std::ops::Range;

use multiversion::multiversion;
use ndarray::{Array1, Array2, Axis};
use temper_engine::internal::board::Color;
use temper_engine::internal::nnue::{View, output_bucket};
use temper_params::network::{HIDDEN_ONE, INPUTS, MAX_OUTPUT_WEIGHT, OUTPUT_ONE, Shape};

use super::lanes::{Lanes, UNITS};
use super::loss::Label;
use super::options::LossOptions;
use super::sample::{MAX_PIECES, Sample};

const MEAN_DECAY: f32 = 0.9;
const VARIANCE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-6;
/// Keeps the moments of idle weights from decaying into subnormal numbers, which are slow.
const FLOOR: f32 = 1e-18;
/// What the output weights can store. With it, no sum of 32 pieces and a bias overflows either.
const MAX_WEIGHT: f32 = MAX_OUTPUT_WEIGHT as f32 / OUTPUT_ONE as f32;

/// A sample as the network sees it.
#[derive(Clone, Copy, Default)]
pub struct Example {
    /// For each piece, its input for the mover and for the other side.
    inputs: [[u16; 2]; MAX_PIECES],
    pieces: u8,
    pub output_bucket: u8,
    pub label: Label,
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
pub fn unpack(samples: &[Sample], shape: &Shape, loss: &LossOptions, examples: &mut [Example]) {
    for (sample, example) in samples.iter().zip(examples) {
        let [ours, theirs] = Color::ALL.map(|color| View::new(shape, color, sample.king(color)));
        for (inputs, (piece, square)) in example.inputs.iter_mut().zip(sample.pieces()) {
            *inputs = [ours.input(piece, square) as u16, theirs.input(piece, square) as u16];
        }
        example.pieces = sample.piece_count() as u8;
        example.output_bucket = output_bucket(shape, sample.piece_count()) as u8;
        example.label = loss.label(sample);
    }
}

/// Where each kind of weight is among a tile's rows.
///
/// A weight in play is the sum of its bucket's own and one that all buckets share. The shared one learns
/// from every position, which is what makes buckets affordable with little data.
#[derive(Clone, Copy)]
pub struct Rows {
    pub bias: usize,
    pub output: usize,
    /// Those before it are in play.
    pub shared_hidden: usize,
    pub shared_output: usize,
    pub len: usize,
}

impl Rows {
    pub fn of(shape: &Shape) -> Self {
        let bias = shape.king_buckets() * INPUTS;
        let shared_hidden = bias + 1 + 2 * shape.output_buckets;
        let shared_output = shared_hidden + INPUTS;
        Self { bias, output: bias + 1, shared_hidden, shared_output, len: shared_output + 2 }
    }
}

/// One step of AdamW.
#[derive(Clone, Copy)]
pub struct Step {
    /// Corrected for the moments' start at zero. A frozen layer has 0.
    pub hidden_rate: f32,
    pub output_rate: f32,
    pub weight_decay: f32,
    /// The next passes see the weights as the engine will.
    pub quantised: bool,
}

impl Step {
    pub fn start_correction(steps: u64) -> f32 {
        let grown = |decay: f32| 1.0 - libm::powf(decay, steps as f32);
        grown(VARIANCE_DECAY).sqrt() / grown(MEAN_DECAY)
    }

    #[inline(always)]
    pub fn apply(&self, rate: f32, state: &mut [Lanes; 3], gradient: Lanes) {
        let [weights, means, variances] = state;
        for unit in 0..UNITS {
            let gradient = gradient.0[unit] + FLOOR;
            let mean = MEAN_DECAY * means.0[unit] + (1.0 - MEAN_DECAY) * gradient;
            let variance =
                VARIANCE_DECAY * variances.0[unit] + (1.0 - VARIANCE_DECAY) * (gradient * gradient + FLOOR);
            weights.0[unit] -=
                rate * (mean / (variance.sqrt() + EPSILON) + self.weight_decay * weights.0[unit]);
            (means.0[unit], variances.0[unit]) = (mean, variance);
        }
    }
}

pub struct Tile {
    pub rows: Rows,
    /// For each row: the weights, and their gradient's running mean and variance.
    pub state: Array2<Lanes>,
    pub in_play: Array1<Lanes>,
    pub gradient: Array1<Lanes>,
    /// Of the last forward pass, for each example and side.
    active: Vec<[Lanes; 2]>,
}

impl Tile {
    pub fn new(shape: &Shape) -> Self {
        let rows = Rows::of(shape);
        let (state, zeros) = (Array2::default((rows.len, 3)), Array1::default(rows.shared_hidden));
        Self { rows, state, in_play: zeros.clone(), gradient: zeros, active: Vec::new() }
    }

    pub fn weights(&mut self, row: usize) -> &mut Lanes {
        &mut self.state.index_axis_mut(Axis(0), row).into_slice().expect(CONTIGUOUS)[0]
    }

    /// Brings `in_play` up to date after the weights were set from outside.
    pub fn refresh(&mut self, quantised: bool) {
        update(self, None, quantised);
    }

    /// Gives this tile's part of each example's output.
    pub fn forward(&mut self, examples: &[Example], outputs: &mut [f32]) {
        self.active.resize(examples.len(), Default::default());
        forward(self.in_play.as_slice().expect(CONTIGUOUS), self.rows, examples, &mut self.active, outputs);
    }

    /// Adds to `gradient`. `slopes` are the derivatives of the loss by the outputs.
    pub fn backward(&mut self, examples: &[Example], slopes: &[f32]) {
        let (in_play, gradient) = (self.in_play.as_slice(), self.gradient.as_slice_mut());
        backward(
            in_play.expect(CONTIGUOUS),
            self.rows,
            examples,
            &self.active,
            slopes,
            gradient.expect(CONTIGUOUS),
        );
    }

    /// Uses up `gradient`.
    pub fn descend(&mut self, step: &Step) {
        update(self, Some(step), step.quantised);
    }
}

const CONTIGUOUS: &str = "the arrays are in standard layout";

#[multiversion(targets("x86_64+avx2"))]
fn forward(
    weights: &[Lanes],
    rows: Rows,
    examples: &[Example],
    active: &mut [[Lanes; 2]],
    outputs: &mut [f32],
) {
    for ((example, active), output) in examples.iter().zip(active).zip(outputs) {
        let (mut ours, mut theirs) = (weights[rows.bias], weights[rows.bias]);
        for &[our_input, their_input] in &example.inputs[..example.pieces.into()] {
            ours += weights[usize::from(our_input)];
            theirs += weights[usize::from(their_input)];
        }
        let (ours, theirs) = (ours.map(|sum| sum.clamp(0.0, 1.0)), theirs.map(|sum| sum.clamp(0.0, 1.0)));
        let row = rows.output + 2 * usize::from(example.output_bucket);
        *output = (ours * ours * weights[row] + theirs * theirs * weights[row + 1]).sum();
        *active = [ours, theirs];
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn backward(
    weights: &[Lanes],
    rows: Rows,
    examples: &[Example],
    active: &[[Lanes; 2]],
    slopes: &[f32],
    gradient: &mut [Lanes],
) {
    for ((example, active), &slope) in examples.iter().zip(active).zip(slopes) {
        let (row, mut by_sum) = (rows.output + 2 * usize::from(example.output_bucket), [Lanes::default(); 2]);
        for side in 0..2 {
            gradient[row + side] += active[side] * active[side] * slope;
            let unclipped = active[side].map(|active| if active < 1.0 { active } else { 0.0 });
            by_sum[side] = unclipped * weights[row + side] * (2.0 * slope);
        }
        let [ours, theirs] = by_sum;
        gradient[rows.bias] += ours + theirs;
        for &[our_input, their_input] in &example.inputs[..example.pieces.into()] {
            gradient[usize::from(our_input)] += ours;
            gradient[usize::from(their_input)] += theirs;
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn update(tile: &mut Tile, step: Option<&Step>, quantised: bool) {
    let rows = tile.rows;
    let mut table = Table {
        state: tile.state.as_slice_mut().expect(CONTIGUOUS).as_chunks_mut().0,
        gradient: tile.gradient.as_slice_mut().expect(CONTIGUOUS),
        in_play: tile.in_play.as_slice_mut().expect(CONTIGUOUS),
        quantised,
    };
    let (hidden, output) =
        (step.map(|step| (step, step.hidden_rate)), step.map(|step| (step, step.output_rate)));
    for input in 0..INPUTS {
        table.update(input..rows.bias, INPUTS, Some(rows.shared_hidden + input), HIDDEN_ONE, hidden);
    }
    table.update(rows.bias..rows.output, 1, None, HIDDEN_ONE, hidden);
    for side in 0..2 {
        table.update(
            rows.output + side..rows.shared_hidden,
            2,
            Some(rows.shared_output + side),
            OUTPUT_ONE,
            output,
        );
    }
}

struct Table<'a> {
    state: &'a mut [[Lanes; 3]],
    gradient: &'a mut [Lanes],
    in_play: &'a mut [Lanes],
    quantised: bool,
}

impl Table<'_> {
    /// One row of every bucket, `stride` apart, and the row that they share.
    #[inline(always)]
    fn update(
        &mut self,
        own: Range<usize>,
        stride: usize,
        shared: Option<usize>,
        one: i16,
        step: Option<(&Step, f32)>,
    ) {
        let (own, one) = (own.step_by(stride), f32::from(one));
        if let (Some((step, rate)), Some(shared)) = (step, shared) {
            let mut total = Lanes::default();
            for row in own.clone() {
                total += self.gradient[row];
            }
            step.apply(rate, &mut self.state[shared], total);
        }
        let shared = shared.map_or(Lanes::default(), |row| self.state[row][0]);
        for row in own {
            let state = &mut self.state[row];
            if let Some((step, rate)) = step {
                step.apply(rate, state, std::mem::take(&mut self.gradient[row]));
                state[0] = state[0]
                    .zip(shared, |own, shared| own.max(-MAX_WEIGHT - shared).min(MAX_WEIGHT - shared));
            }
            let sum = state[0] + shared;
            self.in_play[row] =
                if self.quantised { sum.map(|weight| (weight * one).round_ties_even() / one) } else { sum };
        }
    }
}
