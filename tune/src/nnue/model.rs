//! The network in floating point, with its optimiser's state.

use bytemuck::cast_slice_mut;
use ndarray::{Array2, Axis};
use rayon::prelude::*;
use temper_params::network::{self, HIDDEN_ONE, Network, OUTPUT_CENTIPAWNS, OUTPUT_ONE, Shape};

use super::lanes::{Lanes, UNITS};
use super::options::LossOptions;
use super::sample::Sample;
use super::tile::{Example, Rows, Step, Tile, unpack};

const CENTIPAWNS: f32 = OUTPUT_CENTIPAWNS as f32;
const BIAS_ONE: f32 = HIDDEN_ONE as f32 * OUTPUT_ONE as f32;
const EXAMPLES_PER_TASK: usize = 256;
const EVALUATION_BATCH: usize = 4096;

pub struct Model {
    pub shape: Shape,
    pub tiles: Vec<Tile>,
    /// A lane for each output bucket; then the moments, as in a tile.
    pub output_biases: [Lanes; 3],
    examples: Vec<Example>,
}

impl Model {
    pub fn zeroed(shape: Shape) -> Self {
        let tiles = (0..shape.width / UNITS).map(|_| Tile::new(&shape)).collect();
        Self { shape, tiles, output_biases: Default::default(), examples: Vec::new() }
    }

    pub fn of(network: &Network) -> Self {
        let mut model = Self::zeroed(network.shape);
        let tables = [&network.hidden_weights, &network.hidden_biases, &network.output_weights];
        let stored = tables.into_iter().flat_map(|table| bytemuck::cast_slice::<_, [i16; UNITS]>(table));
        let (tiles, rows) = (model.tiles.len(), Rows::of(&network.shape));
        for (index, weights) in stored.enumerate() {
            let row = index / tiles;
            *model.tiles[index % tiles].weights(row) =
                Lanes(weights.map(|weight| f32::from(weight) / one(rows, row)));
        }
        for (bias, &stored) in model.output_biases[0].0.iter_mut().zip(&network.output_biases) {
            *bias = stored as f32 / BIAS_ONE;
        }
        model.refresh(false);
        model
    }

    pub fn to_network(&self) -> Network {
        let rows = Rows::of(&self.shape);
        let table = |range: std::ops::Range<usize>| {
            let mut table = vec![network::Lanes::default(); range.len() * self.shape.width / network::LANES];
            let weights =
                range.flat_map(|row| self.tiles.iter().map(move |tile| tile.in_play[row] * one(rows, row)));
            for (stored, weights) in cast_slice_mut::<_, [i16; UNITS]>(&mut table).iter_mut().zip(weights) {
                *stored = weights.0.map(|weight| weight.round_ties_even() as i16);
            }
            table
        };
        let biases = &self.output_biases[0].0[..self.shape.output_buckets];
        Network {
            shape: self.shape,
            hidden_weights: table(0..rows.bias),
            hidden_biases: table(rows.bias..rows.output),
            output_weights: table(rows.output..rows.shared_hidden),
            output_biases: biases.iter().map(|bias| (bias * BIAS_ONE).round() as i32).collect(),
        }
    }

    /// Everything that training changes.
    pub fn state(&mut self) -> impl Iterator<Item = &mut f32> {
        let lanes = self.tiles.iter_mut().flat_map(|tile| &mut tile.state).chain(&mut self.output_biases);
        lanes.flat_map(|lanes| &mut lanes.0)
    }

    pub fn forget_moments(&mut self) {
        for tile in &mut self.tiles {
            tile.state.axis_iter_mut(Axis(1)).skip(1).for_each(|mut moments| moments.fill(Lanes::default()));
        }
        self.output_biases[1..].fill(Lanes::default());
    }

    pub fn refresh(&mut self, quantised: bool) {
        self.tiles.par_iter_mut().for_each(|tile| tile.refresh(quantised));
    }

    /// In centipawns, for the mover.
    pub fn evaluate(&mut self, samples: &[Sample], loss: &LossOptions) -> Vec<f32> {
        samples.chunks(EVALUATION_BATCH).flat_map(|batch| self.forward(batch, loss)).collect()
    }

    /// One step on one batch. Returns the sum of its losses.
    pub fn learn(&mut self, batch: &[Sample], loss: &LossOptions, step: &Step) -> f64 {
        let (total, slopes) = self.slopes(batch, loss);
        let mut by_bias = Lanes::default();
        for (example, slope) in self.examples.iter().zip(&slopes) {
            by_bias.0[usize::from(example.output_bucket)] += slope;
        }
        step.apply(step.output_rate, &mut self.output_biases, by_bias);
        self.tiles.par_iter_mut().for_each(|tile| {
            tile.backward(&self.examples, &slopes);
            tile.descend(step);
        });
        total
    }

    /// The sum of the losses, and the derivative of each by the network's output.
    pub(super) fn slopes(&mut self, batch: &[Sample], loss: &LossOptions) -> (f64, Vec<f32>) {
        let (mut values, mut total) = (self.forward(batch, loss), 0.0);
        for (value, example) in values.iter_mut().zip(&self.examples) {
            let (loss, slope) = loss.with_slope(*value, example.label);
            total += f64::from(loss);
            *value = slope * CENTIPAWNS;
        }
        (total, values)
    }

    #[cfg(test)]
    pub(super) fn examples(&self) -> &[Example] {
        &self.examples
    }

    fn forward(&mut self, batch: &[Sample], loss: &LossOptions) -> Vec<f32> {
        self.examples.resize(batch.len(), Example::default());
        let tasks = batch.par_chunks(EXAMPLES_PER_TASK).zip(self.examples.par_chunks_mut(EXAMPLES_PER_TASK));
        tasks.for_each(|(samples, examples)| unpack(samples, &self.shape, loss, examples));
        let mut parts = Array2::zeros((self.tiles.len(), batch.len()));
        let rows = parts.as_slice_mut().expect("it is in standard layout").par_chunks_mut(batch.len());
        self.tiles.par_iter_mut().zip(rows).for_each(|(tile, outputs)| tile.forward(&self.examples, outputs));
        let bias = |example: &Example| self.output_biases[0].0[usize::from(example.output_bucket)];
        let sums = parts.sum_axis(Axis(0));
        sums.iter().zip(&self.examples).map(|(sum, example)| (sum + bias(example)) * CENTIPAWNS).collect()
    }
}

/// What 1.0 is stored as in this row.
fn one(rows: Rows, row: usize) -> f32 {
    f32::from(if row < rows.output { HIDDEN_ONE } else { OUTPUT_ONE })
}
