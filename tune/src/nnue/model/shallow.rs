//! The architectures with one hidden layer, whose units are clipped, and as a rule squared.

use multiversion::multiversion;
use ndarray::{Array2, Axis};
use rayon::prelude::*;
use temper_params::network::{OUTPUT_ONE, Shape, TACTIC_CASES, TACTIC_GRADES, TACTIC_UNITS};

use super::batch::{Batch, gather, scatter};
use super::lanes::{Lanes, UNITS};
use super::layers::{HIDDEN, Layers, MAX_WEIGHT, Material, count_material, randomise};
use super::table::{Format, Part, Placed, Reading, Step, Table, with_scratch};
use crate::formats::networks::Activation;
use crate::io::seeds::Stream;

const OUTPUT: Format = Format { one: OUTPUT_ONE as f32, limit: MAX_WEIGHT, gives_output: true };
/// The hidden units that count material at the start.
const MATERIAL_UNITS: usize = 8;
const HIDDEN_SPREAD: f32 = 0.08;
const HIDDEN_BIAS: f32 = 0.15;
const OUTPUT_SPREAD: f32 = 0.05;

pub struct Shallow {
    shape: Shape,
    tiles: Vec<Tile>,
}

/// A slice of the hidden layer with all the weights into and out of it.
struct Tile {
    inputs: Table,
    /// By input and side, if they reach these units. The grades of a case share weights, as buckets do.
    threats: Option<Table>,
    bias: Table,
    /// By output bucket and side.
    outputs: Table,
    is_squared: bool,
    /// The activations of the last forward pass, for each example and side.
    active: Vec<[Lanes; 2]>,
}

impl Shallow {
    pub fn zeroed(shape: Shape) -> Self {
        Self::with(shape, [HIDDEN, OUTPUT], Activation::Screlu)
    }

    pub fn with(shape: Shape, [hidden, output]: [Format; 2], activation: Activation) -> Self {
        let tile = |number| Tile {
            threats: (shape.threats && number * UNITS < TACTIC_UNITS)
                .then(|| Table::in_buckets(TACTIC_GRADES, 2 * TACTIC_CASES, hidden)),
            inputs: Table::in_buckets(shape.king_buckets(), shape.inputs_per_bucket(), hidden),
            bias: Table::plain(1, hidden),
            outputs: Table::in_buckets(shape.output_buckets, 2, output),
            is_squared: activation == Activation::Screlu,
            active: Vec::new(),
        };
        Self { shape, tiles: (0..shape.width / UNITS).map(tile).collect() }
    }
}

impl Layers for Shallow {
    /// A unit that reads ½ + x for one side and ½ - x for the other gives (½ + x)² - (½ - x)² = 2x, so a few
    /// such units count material exactly. They give the same if they are not squared.
    fn start(&mut self, material: Material, random: &mut Stream) {
        for tile in &mut self.tiles {
            randomise(&mut tile.inputs.shared.weights, HIDDEN_SPREAD, random);
            randomise(&mut tile.outputs.shared.weights, OUTPUT_SPREAD, random);
            tile.bias.own.weights[0].0.fill(HIDDEN_BIAS);
        }
        let Tile { inputs, bias, outputs, .. } = &mut self.tiles[0];
        count_material(inputs, &self.shape, material, MATERIAL_UNITS, 0.5 / MATERIAL_UNITS as f32);
        bias.own.weights[0].0[..MATERIAL_UNITS].fill(0.5);
        for (row, sign) in outputs.shared.weights.iter_mut().zip([1.0, -1.0]) {
            row.0[..MATERIAL_UNITS].fill(sign);
        }
    }

    fn forward(&mut self, batch: &Batch, reading: Reading) -> Vec<f32> {
        let mut parts = Array2::zeros((self.tiles.len(), batch.examples.len()));
        let rows =
            parts.as_slice_mut().expect("it is in standard layout").par_chunks_mut(batch.examples.len());
        self.tiles.par_iter_mut().zip(rows).for_each(|(tile, outputs)| {
            with_scratch(batch.rows_used(), |weights| forward(tile, batch, reading, weights, outputs));
        });
        parts.sum_axis(Axis(0)).to_vec()
    }

    fn backward(&mut self, batch: &Batch, slopes: &[f32], reading: Reading, step: &Step) {
        self.tiles.par_iter_mut().enumerate().for_each(|(number, tile)| {
            let step = &step.for_unit(number * UNITS);
            with_scratch(batch.rows_used(), |gradient| {
                backward(tile, batch, slopes, reading, step, gradient)
            });
        });
    }

    fn tables(&mut self) -> Vec<Vec<Placed<'_>>> {
        let (width, mut tables) = (self.shape.width, Vec::new());
        for (number, Tile { inputs, threats, bias, outputs, .. }) in self.tiles.iter_mut().enumerate() {
            let index = move |row, lane| Some(row * width + number * UNITS + lane);
            let mut own = vec![
                inputs.placed(Part::HiddenWeights, index),
                bias.placed(Part::HiddenBiases, index),
                outputs.placed(Part::OutputWeights, index),
            ];
            let index = move |row, lane| Some(row * TACTIC_UNITS + number * UNITS + lane);
            own.extend(threats.as_mut().map(|table| table.placed(Part::ThreatWeights, index)));
            tables.push(own);
        }
        tables
    }
}

/// Gives this tile's part of each example's output.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn forward(tile: &mut Tile, batch: &Batch, reading: Reading, weights: &mut [Lanes], outputs: &mut [f32]) {
    let (weights, threat_weights) = weights.split_at_mut(batch.used_pieces.len());
    tile.inputs.read(&batch.used_pieces, reading, weights);
    tile.threats.iter().for_each(|table| table.read(&batch.used_threats, reading, threat_weights));
    let threats_of = |at| if tile.threats.is_some() { batch.threats_of(at) } else { &[] };
    let (bias, output_weights) = (tile.bias.in_play(reading)[0], tile.outputs.in_play(reading));
    tile.active.resize(batch.examples.len(), Default::default());
    for (at, ((example, active), output)) in
        batch.examples.iter().zip(&mut tile.active).zip(outputs).enumerate()
    {
        let sums = gather([bias; 2], example.inputs(), weights);
        let [ours, theirs] = gather(sums, threats_of(at), threat_weights);
        let (ours, theirs, row) = (ours.clamp(0.0, 1.0), theirs.clamp(0.0, 1.0), 2 * example.output_bucket());
        *active = [ours, theirs];
        let (ours, theirs) = if tile.is_squared { (ours * ours, theirs * theirs) } else { (ours, theirs) };
        *output = (ours * output_weights[row] + theirs * output_weights[row + 1]).sum();
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn backward(
    tile: &mut Tile,
    batch: &Batch,
    slopes: &[f32],
    reading: Reading,
    step: &Step,
    gradient: &mut [Lanes],
) {
    let (gradient, by_threat) = gradient.split_at_mut(batch.used_pieces.len());
    gradient.fill(Lanes::default());
    tile.threats.iter().for_each(|_| by_threat.fill(Lanes::default()));
    let output_weights = tile.outputs.in_play(reading);
    let (mut by_bias, mut by_output) = (Lanes::default(), vec![Lanes::default(); output_weights.len()]);
    for (at, ((example, active), &slope)) in batch.examples.iter().zip(&tile.active).zip(slopes).enumerate() {
        let (row, mut by_sum) = (2 * example.output_bucket(), [Lanes::default(); 2]);
        for side in 0..2 {
            let weights = output_weights[row + side];
            if tile.is_squared {
                by_output[row + side] += active[side] * active[side] * slope;
                let unclipped = active[side].map(|active| if active < 1.0 { active } else { 0.0 });
                by_sum[side] = unclipped * weights * (2.0 * slope);
            } else {
                by_output[row + side] += active[side] * slope;
                by_sum[side] = (weights * slope).unless_clipped(active[side], 0.0);
            }
        }
        by_bias += by_sum[0] + by_sum[1];
        scatter(by_sum, example.inputs(), gradient);
        if tile.threats.is_some() {
            scatter(by_sum, batch.threats_of(at), by_threat);
        }
    }
    if let Some(threats) = &mut tile.threats {
        let rate = step.hidden_rate * if step.growth.threats { step.growth.rate_factor } else { 1.0 };
        threats.descend(&batch.used_threats, by_threat, rate, step);
    }
    tile.inputs.descend(&batch.used_pieces, gradient, step.hidden_rate, step);
    tile.inputs.smooth(step.hidden_rate * step.smoothing);
    tile.bias.descend_all(&[by_bias], step.hidden_rate, step);
    tile.outputs.descend_all(&by_output, step.output_rate, step);
}
