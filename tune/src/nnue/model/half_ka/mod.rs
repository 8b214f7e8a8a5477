//! The `halfka` architecture in the trainer. Its accumulator is multiplied in pairs and feeds one of eight layer
//! stacks, with piece-square outputs beside them. A batch goes in and gradients come out: `tile` has a thread's slice
//! of the accumulator, and `stack` the small layers after it.

mod matrix;
mod stack;
mod tile;

use rayon::prelude::*;
use temper_params::network::{FIRST_UNITS, MAX_OUTPUT_BUCKETS, SECOND_INPUTS, Shape};

use super::batch::Batch;
use super::lanes::{Lanes, UNITS};
use super::layers::{Layers, Material, count_material, randomise};
use super::table::{Format, Part, Placed, Reading, Step, Table, with_scratch};
use crate::io::seeds::Stream;
use stack::{Active, FIRST_BIAS, SECOND_BIAS, Stack};
use tile::{PAIRS, Pass, STACK, Tile};

/// For the last layer and the piece-square outputs: 2,048 centipawns.
pub const OUTPUT: Format = Format { limit: 8.0, gives_output: true, ..STACK };
/// Piece-square outputs are this much larger than other weights, so they take longer steps.
const PIECE_SQUARE_STRIDE: f32 = 4.0;
const HIDDEN_SPREAD: f32 = 0.08;
const HIDDEN_BIAS: f32 = 0.3;
/// Over the root of a layer's number of inputs.
const STACK_SPREAD: f32 = 2.0;
const STACK_BIAS: f32 = 0.2;

pub struct HalfKa {
    shape: Shape,
    tiles: Vec<Tile>,
    /// A lane for each output bucket.
    piece_square: Table,
    stacks: Table,
    outputs: Table,
    /// The activations of the last forward pass, for each block.
    active: Vec<Active>,
}

impl HalfKa {
    pub fn zeroed(shape: Shape) -> Self {
        Self {
            shape,
            tiles: (0..shape.width / UNITS).into_par_iter().map(|_| Tile::zeroed(&shape)).collect(),
            piece_square: Table::in_buckets(shape.king_buckets(), shape.inputs_per_bucket(), OUTPUT),
            stacks: Table::in_buckets(shape.output_buckets, stack::ROWS, STACK),
            outputs: Table::in_buckets(shape.output_buckets, 1, OUTPUT),
            active: Vec::new(),
        }
    }
}

fn stacks(rows: &[Lanes], outputs: Vec<Lanes>) -> Vec<Stack<'_>> {
    rows.chunks(stack::ROWS).zip(outputs).map(|(rows, output)| Stack::new(rows, output)).collect()
}

impl Layers for HalfKa {
    /// The stacks' outputs start at zero, so the piece-square outputs alone give the eval.
    fn start(&mut self, material: Material, random: &mut Stream) {
        let spread = |inputs: usize| STACK_SPREAD / (inputs as f32).sqrt();
        for tile in &mut self.tiles {
            randomise(&mut tile.pieces.shared.weights, HIDDEN_SPREAD, random);
            randomise(&mut tile.first.shared.weights, spread(self.shape.width), random);
            tile.bias.own.weights[0].0.fill(HIDDEN_BIAS);
        }
        let (second_weights, biases) = self.stacks.shared.weights.split_at_mut(FIRST_BIAS);
        randomise(second_weights, spread(SECOND_INPUTS), random);
        biases.fill(Lanes([STACK_BIAS; UNITS]));
        count_material(&mut self.piece_square, &self.shape, material, MAX_OUTPUT_BUCKETS, 1.0);
    }

    fn forward(&mut self, batch: &Batch, reading: Reading) -> Vec<f32> {
        let pass = Pass { batch, blocks: &batch.blocks(), reading };
        let (direct, ()) = rayon::join(
            || piece_square_outputs(&self.piece_square, batch, reading),
            || self.tiles.par_iter_mut().with_max_len(1).for_each(|tile| tile.forward(&pass)),
        );
        let rows = self.stacks.in_play(reading);
        let stacks = stacks(&rows, self.outputs.in_play(reading));
        let through_stack = pass.blocks.par_iter().map(|(block, bucket)| {
            let mut sums = vec![Lanes::default(); block.len()];
            for tile in &self.tiles {
                sums.iter_mut().zip(&tile.parts[block.clone()]).for_each(|(sum, &part)| *sum += part);
            }
            stacks[*bucket].forward(sums)
        });
        self.active = through_stack.collect();
        let outputs = pass
            .blocks
            .iter()
            .zip(&self.active)
            .flat_map(|((_, bucket), active)| stacks[*bucket].outputs(active));
        outputs.zip(direct).map(|(output, direct)| output + direct).collect()
    }

    fn backward(&mut self, batch: &Batch, slopes: &[f32], reading: Reading, step: &Step) {
        let Self { tiles, piece_square, stacks: stack_table, outputs, active, .. } = self;
        let learn_stacks = || {
            let (pass, rows) =
                (Pass { batch, blocks: &batch.blocks(), reading }, stack_table.in_play(reading));
            let stacks = stacks(&rows, outputs.in_play(reading));
            let gradients: Vec<_> = (pass.blocks.par_iter().zip(active))
                .map(|((block, bucket), active)| stacks[*bucket].backward(active, &slopes[block.clone()]))
                .collect();
            let [mut by_row, mut by_output] =
                [rows.len(), stacks.len()].map(|len| vec![Lanes::default(); len]);
            let mut by_first_sum = Vec::with_capacity(slopes.len());
            for ((_, bucket), gradient) in pass.blocks.iter().zip(gradients) {
                by_row[bucket * stack::ROWS..]
                    .iter_mut()
                    .zip(gradient.rows)
                    .for_each(|(sum, part)| *sum += part);
                by_output[*bucket] += gradient.output;
                by_first_sum.extend(gradient.by_first_sum);
            }
            tiles.par_iter_mut().with_max_len(1).for_each(|tile| tile.backward(&pass, &by_first_sum, step));
            stack_table.descend_all(&by_row, step.output_rate, step);
            outputs.descend_all(&by_output, step.output_rate, step);
        };
        rayon::join(
            || (step.piece_square_rate > 0.0).then(|| learn_piece_square(piece_square, batch, slopes, step)),
            || (step.output_rate > 0.0 || step.hidden_rate > 0.0).then(learn_stacks),
        );
    }

    fn tables(&mut self) -> Vec<Vec<Placed<'_>>> {
        let (width, row_len, stack_len) = (self.shape.width, self.shape.row_len(), self.shape.output_len());
        let mut end = 0;
        let [first_biases, second_weights, second_biases, output_weights, _] =
            self.shape.stack_parts().map(|len| {
                end += len;
                end
            });
        let mut tables = Vec::new();
        for (number, Tile { pieces, threats, bias, first, .. }) in self.tiles.iter_mut().enumerate() {
            // The products are laid out like the units: one half of the lanes in each half of the layer.
            let unit = move |lane: usize| lane / PAIRS * (width / 2) + number * PAIRS + lane % PAIRS;
            tables.push(vec![
                pieces.placed(Part::HiddenWeights, move |row, lane| Some(row * row_len + unit(lane))),
                threats.placed(Part::ThreatWeights, move |row, lane| Some(row * width + unit(lane))),
                bias.placed(Part::HiddenBiases, move |_, lane| Some(unit(lane))),
                first.placed(Part::OutputWeights, move |row, lane| {
                    (lane < FIRST_UNITS).then(|| row / UNITS * stack_len + lane * width + unit(row % UNITS))
                }),
            ]);
        }
        tables.push(vec![
            self.piece_square.placed(Part::HiddenWeights, move |row, lane| {
                (lane < MAX_OUTPUT_BUCKETS).then_some(row * row_len + width + lane)
            }),
            self.stacks.placed(Part::OutputWeights, move |row, lane| {
                let in_stack = match row % stack::ROWS {
                    FIRST_BIAS => (lane < FIRST_UNITS).then_some(first_biases + lane),
                    SECOND_BIAS => Some(second_biases + lane),
                    input => {
                        (input % UNITS < FIRST_UNITS).then_some(second_weights + lane * SECOND_INPUTS + input)
                    }
                };
                Some(row / stack::ROWS * stack_len + in_stack?)
            }),
            self.outputs
                .placed(Part::OutputWeights, move |row, lane| Some(row * stack_len + output_weights + lane)),
        ]);
        tables
    }
}

/// Half the difference between the two sides' sums.
fn piece_square_outputs(table: &Table, batch: &Batch, reading: Reading) -> Vec<f32> {
    with_scratch(batch.used_pieces.len(), |weights| {
        table.read(&batch.used_pieces, reading, weights);
        let outputs = batch.examples.iter().map(|example| {
            let weight = |input: u16| weights[usize::from(input)].0[example.output_bucket()];
            example.inputs().iter().map(|&[ours, theirs]| weight(ours) - weight(theirs)).sum::<f32>() / 2.0
        });
        outputs.collect()
    })
}

fn learn_piece_square(table: &mut Table, batch: &Batch, slopes: &[f32], step: &Step) {
    with_scratch(batch.used_pieces.len(), |gradient| {
        gradient.fill(Lanes::default());
        for (example, slope) in batch.examples.iter().zip(slopes) {
            for &[ours, theirs] in example.inputs() {
                gradient[usize::from(ours)].0[example.output_bucket()] += slope / 2.0;
                gradient[usize::from(theirs)].0[example.output_bucket()] -= slope / 2.0;
            }
        }
        table.descend(&batch.used_pieces, gradient, PIECE_SQUARE_STRIDE * step.piece_square_rate, step);
    });
}
