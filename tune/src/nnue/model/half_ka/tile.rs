//! Sixteen pairs of the accumulator's units, with all the weights into and out of them.
//!
//! The first half of a row's lanes are units of the accumulator's first half, and the rest their partners.

use std::ops::Range;

use multiversion::multiversion;
use temper_engine::internal::prefetch;
use temper_params::network::{STACK_ONE, Shape};

use super::matrix::{self, matrices, transposed};
use crate::nnue::model::batch::{BLOCK_LEN, Batch, gather, scatter};
use crate::nnue::model::lanes::{Lanes, UNITS};
use crate::nnue::model::layers::{HIDDEN, MAX_WEIGHT};
use crate::nnue::model::table::{Format, Reading, Step, Table, with_scratch};

pub const PAIRS: usize = UNITS / 2;
pub const STACK: Format = Format { one: STACK_ONE as f32, limit: MAX_WEIGHT, gives_output: false };
/// What 1.0 is in a `Kept`.
const KEPT_ONE: f32 = 32768.0;
/// Added to a small number, this leaves its nearest integer in the low bits.
const TO_INTEGER: f32 = 8_388_608.0;

/// Both sides' clipped units in 16 bits each, since the backward pass waits on memory for them.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Kept([u32; UNITS]);

impl Kept {
    #[inline(always)]
    fn of([ours, theirs]: [Lanes; 2]) -> Self {
        let (ours, theirs, mut kept) = (ours * KEPT_ONE, theirs * KEPT_ONE, Self::default());
        for lane in 0..UNITS {
            let [low, high] =
                [(ours.0[lane] + TO_INTEGER).to_bits(), (theirs.0[lane] + TO_INTEGER).to_bits()];
            kept.0[lane] = low & 0xffff | high << 16;
        }
        kept
    }

    #[inline(always)]
    fn units(&self) -> [Lanes; 2] {
        let (mut ours, mut theirs) = (Lanes::default(), Lanes::default());
        for lane in 0..UNITS {
            ours.0[lane] = (self.0[lane] & 0xffff) as i32 as f32;
            theirs.0[lane] = (self.0[lane] >> 16) as i32 as f32;
        }
        [ours * (1.0 / KEPT_ONE), theirs * (1.0 / KEPT_ONE)]
    }
}

pub struct Tile {
    pub pieces: Table,
    pub threats: Table,
    pub bias: Table,
    /// A matrix for each stack, from this tile's products (the mover's first) to the first layer.
    pub first: Table,
    /// This tile's part of the first layer's sums in the last forward pass, for each example.
    pub parts: Vec<Lanes>,
    kept: Vec<Kept>,
}

pub struct Pass<'a> {
    pub batch: &'a Batch,
    pub blocks: &'a [(Range<usize>, usize)],
    pub reading: Reading,
}

impl Tile {
    pub fn zeroed(shape: &Shape) -> Self {
        Self {
            pieces: Table::in_buckets(shape.king_buckets(), shape.inputs_per_bucket(), HIDDEN),
            threats: Table::plain(shape.threat_inputs(), HIDDEN),
            bias: Table::plain(1, HIDDEN),
            first: Table::in_buckets(shape.output_buckets, UNITS, STACK),
            parts: Vec::new(),
            kept: Vec::new(),
        }
    }

    pub fn forward(&mut self, pass: &Pass) {
        self.parts.resize(pass.batch.examples.len(), Lanes::default());
        self.kept.resize(pass.batch.examples.len(), Kept::default());
        with_scratch(pass.batch.rows_used(), |scratch| forward(self, pass, scratch));
    }

    /// `slopes` are the derivatives by the first layer's sums.
    pub fn backward(&mut self, pass: &Pass, slopes: &[Lanes], step: &Step) {
        with_scratch(pass.batch.rows_used(), |scratch| backward(self, pass, slopes, step, scratch));
    }
}

#[inline(always)]
fn products([ours, theirs]: [Lanes; 2]) -> Lanes {
    let mut products = Lanes::default();
    for pair in 0..PAIRS {
        products.0[pair] = ours.0[pair] * ours.0[PAIRS + pair];
    }
    for pair in 0..PAIRS {
        products.0[PAIRS + pair] = theirs.0[pair] * theirs.0[PAIRS + pair];
    }
    products
}

/// From the derivatives by one side's products to those by its sums.
#[inline(always)]
fn through_pairs(units: &Lanes, by_product: &[f32; PAIRS]) -> Lanes {
    let (left, right) = units.0.split_at(PAIRS);
    let mut by_unit = [[0.0; PAIRS]; 2];
    for (by_unit, partners) in by_unit.iter_mut().zip([right, left]) {
        for pair in 0..PAIRS {
            by_unit[pair] = by_product[pair] * partners[pair];
        }
    }
    bytemuck::must_cast::<_, Lanes>(by_unit).unless_clipped(*units, 0.0)
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn forward(tile: &mut Tile, pass: &Pass, scratch: &mut [Lanes]) {
    let &Pass { batch, blocks, reading } = pass;
    let (piece_weights, threat_weights) = scratch.split_at_mut(batch.used_pieces.len());
    tile.pieces.read(&batch.used_pieces, reading, piece_weights);
    tile.threats.read(&batch.used_threats, reading, threat_weights);
    let (bias, first) = (tile.bias.in_play(reading)[0], tile.first.in_play(reading));
    let mut inputs = [Lanes::default(); BLOCK_LEN];
    for (block, bucket) in blocks.iter().cloned() {
        for (at, inputs) in block.clone().zip(&mut inputs) {
            let sums = gather([bias; 2], batch.examples[at].inputs(), piece_weights);
            let [ours, theirs] = gather(sums, batch.threats_of(at), threat_weights);
            let units = [ours.clamp(0.0, 1.0), theirs.clamp(0.0, 1.0)];
            (*inputs, tile.kept[at]) = (products(units), Kept::of(units));
        }
        matrix::multiply(&inputs[..block.len()], &matrices(&first)[bucket], &mut tile.parts[block]);
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn backward(tile: &mut Tile, pass: &Pass, slopes: &[Lanes], step: &Step, scratch: &mut [Lanes]) {
    let &Pass { batch, blocks, reading } = pass;
    scratch.fill(Lanes::default());
    let (by_piece, by_threat) = scratch.split_at_mut(batch.used_pieces.len());
    let back: Vec<_> = matrices(&tile.first.in_play(reading)).iter().map(transposed).collect();
    let (mut by_bias, mut by_first) = (Lanes::default(), vec![[Lanes::default(); UNITS]; back.len()]);
    let mut units = [[Lanes::default(); 2]; BLOCK_LEN];
    let [mut inputs, mut by_product] = [[Lanes::default(); BLOCK_LEN]; 2];
    for (block, bucket) in blocks.iter().cloned() {
        for ((kept, units), inputs) in tile.kept[block.clone()].iter().zip(&mut units).zip(&mut inputs) {
            *units = kept.units();
            *inputs = products(*units);
        }
        matrix::add_gradient(&inputs, &slopes[block.clone()], &mut by_first[bucket]);
        if step.hidden_rate == 0.0 {
            continue;
        }
        matrix::multiply(&slopes[block.clone()], &back[bucket], &mut by_product);
        for ((at, by_product), [ours, theirs]) in block.zip(&by_product).zip(&units) {
            if let Some(later) = tile.kept.get(at + BLOCK_LEN) {
                prefetch(&later.0[0]);
                prefetch(&later.0[PAIRS]);
            }
            let by_product = by_product.0.as_chunks().0;
            let by_sum = [through_pairs(ours, &by_product[0]), through_pairs(theirs, &by_product[1])];
            by_bias += by_sum[0] + by_sum[1];
            scatter(by_sum, batch.examples[at].inputs(), by_piece);
            scatter(by_sum, batch.threats_of(at), by_threat);
        }
    }
    tile.first.descend_all(by_first.as_flattened(), step.output_rate, step);
    if step.hidden_rate > 0.0 {
        tile.pieces.descend(&batch.used_pieces, by_piece, step.hidden_rate, step);
        tile.bias.descend_all(&[by_bias], step.hidden_rate, step);
    }
    if step.threat_rate > 0.0 {
        tile.threats.descend(&batch.used_threats, by_threat, step.threat_rate, step);
    }
}
