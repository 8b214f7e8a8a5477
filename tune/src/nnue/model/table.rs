//! Rows of weights with their optimiser's state. A step touches only the rows that its batch uses.

use std::cell::RefCell;

use multiversion::multiversion;
use temper_engine::internal::prefer_huge_pages;

use super::lanes::{Lanes, UNITS, clamp};
use crate::nnue::options::Growth;

const MEAN_DECAY: f32 = 0.9;
const VARIANCE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-6;
/// Keeps the moments of idle weights from decaying into subnormal numbers, which are slow.
const FLOOR: f32 = 1e-18;
/// What a weight may pass its limit by and still be stored as the limit.
const ROUNDED_AWAY: f32 = 0.4;
/// Rows are fetched from memory this long before their turn.
const ROWS_AHEAD: usize = 8;

/// One step of AdamW. The rates are corrected for the moments' start at zero, and a frozen part has 0.
#[derive(Clone, Copy)]
pub struct Step {
    pub hidden_rate: f32,
    pub threat_rate: f32,
    pub piece_square_rate: f32,
    pub output_rate: f32,
    pub weight_decay: f32,
    pub smoothing: f32,
    pub growth: Growth,
    /// The next passes see the weights as the engine will.
    pub quantised: bool,
}

impl Step {
    /// With the rates of the weights into and out of this hidden unit.
    pub fn for_unit(&self, unit: usize) -> Self {
        let factor = if self.growth.first_unit.is_some_and(|first| unit >= first) {
            self.growth.rate_factor
        } else {
            1.0
        };
        Self { hidden_rate: self.hidden_rate * factor, output_rate: self.output_rate * factor, ..*self }
    }

    pub fn start_correction(steps: u64) -> f32 {
        let grown = |decay: f32| 1.0 - libm::powf(decay, steps as f32);
        grown(VARIANCE_DECAY).sqrt() / grown(MEAN_DECAY)
    }
}

/// How a pass sees the weights.
#[derive(Clone, Copy)]
pub struct Reading {
    pub rounded: bool,
    /// On the tables that give the output.
    pub output_factor: f32,
}

/// How a table is stored in the network file.
#[derive(Clone, Copy)]
pub struct Format {
    /// What 1.0 is stored as.
    pub one: f32,
    pub limit: f32,
    pub gives_output: bool,
}

pub struct Rows {
    pub weights: Vec<Lanes>,
    /// The gradient's running mean and variance.
    pub moments: Vec<[Lanes; 2]>,
}

impl Rows {
    fn zeroed(len: usize) -> Self {
        Self { weights: large_table(len), moments: large_table(len) }
    }

    #[inline(always)]
    fn descend(&mut self, row: usize, gradient: &Lanes, rate: f32, weight_decay: f32) {
        let (weights, [means, variances]) = (&mut self.weights[row], &mut self.moments[row]);
        let gradient = gradient.map(|gradient| gradient + FLOOR);
        let mean = *means * MEAN_DECAY + gradient * (1.0 - MEAN_DECAY);
        let square = gradient.map(|gradient| gradient * gradient + FLOOR);
        let variance = *variances * VARIANCE_DECAY + square * (1.0 - VARIANCE_DECAY);
        let direction = mean.zip(variance, |mean, variance| mean / (variance.sqrt() + EPSILON));
        *weights =
            weights.zip(direction, |weight, direction| weight - rate * (direction + weight_decay * weight));
        (*means, *variances) = (mean, variance);
    }
}

/// A weight in play is the sum of its bucket's own and one that all buckets share. The shared one learns
/// from every position, which is what makes buckets affordable with little data.
pub struct Table {
    pub own: Rows,
    /// As many as one bucket has, or none.
    pub shared: Rows,
    pub format: Format,
}

impl Table {
    pub fn plain(rows: usize, format: Format) -> Self {
        Self { own: Rows::zeroed(rows), shared: Rows::zeroed(0), format }
    }

    pub fn in_buckets(buckets: usize, rows: usize, format: Format) -> Self {
        Self { own: Rows::zeroed(buckets * rows), shared: Rows::zeroed(rows), format }
    }

    pub fn rows(&self) -> usize {
        self.own.weights.len()
    }

    pub fn every_row(&self) -> Vec<u16> {
        (0..self.rows() as u16).collect()
    }

    /// Takes the weights in play of a table with as many rows, or with those of one bucket.
    pub fn take_weights_of(&mut self, other: &Self) {
        let taken = other.in_play(Reading { rounded: false, output_factor: 1.0 });
        self.shared.weights.fill(Lanes::default());
        self.own.weights.iter_mut().zip(taken.iter().cycle()).for_each(|(own, &taken)| *own = taken);
    }

    /// The weights in play of a small table.
    pub fn in_play(&self, reading: Reading) -> Vec<Lanes> {
        let mut weights = vec![Lanes::default(); self.rows()];
        self.read(&self.every_row(), reading, &mut weights);
        weights
    }

    /// Gives the weights in play of the `used` rows, side by side.
    pub fn read(&self, used: &[u16], reading: Reading, weights: &mut [Lanes]) {
        read(self, used, reading, weights);
    }

    /// `gradient` has a row for each of `used`.
    pub fn descend(&mut self, used: &[u16], gradient: &[Lanes], rate: f32, step: &Step) {
        descend(self, used, gradient, rate, step.weight_decay);
    }

    pub fn descend_all(&mut self, gradient: &[Lanes], rate: f32, step: &Step) {
        self.descend(&self.every_row(), gradient, rate, step);
    }

    /// For a table with a row for each piece on each square: moves the rows of neighbouring squares toward each other,
    /// by this share of their difference. What a piece has learnt on one square then counts on the next.
    pub fn smooth(&mut self, share: f32) {
        if share > 0.0 {
            [&mut self.own, &mut self.shared].into_iter().for_each(|rows| smooth(&mut rows.weights, share));
        }
    }

    #[inline(always)]
    fn shared_row(&self, row: u16) -> Option<usize> {
        row.checked_rem(self.shared.weights.len() as u16).map(usize::from)
    }

    #[inline(always)]
    fn shared_weights(&self, row: u16) -> &Lanes {
        self.shared_row(row).map_or(&Lanes([0.0; UNITS]), |shared| &self.shared.weights[shared])
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn read(table: &Table, used: &[u16], reading: Reading, weights: &mut [Lanes]) {
    let Format { one, limit, gives_output } = table.format;
    let (factor, limit) =
        (if gives_output { reading.output_factor } else { 1.0 }, limit + ROUNDED_AWAY / one);
    for (slot, (&row, weights)) in used.iter().zip(weights).enumerate() {
        if let Some(&later) = used.get(slot + ROWS_AHEAD) {
            table.own.weights[usize::from(later)].prefetch();
        }
        let sum = (table.own.weights[usize::from(row)] + *table.shared_weights(row)) * factor;
        let sum = sum.clamp(-limit, limit);
        *weights =
            if reading.rounded { sum.map(|weight| (weight * one).round_ties_even() / one) } else { sum };
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn descend(table: &mut Table, used: &[u16], gradient: &[Lanes], rate: f32, weight_decay: f32) {
    let mut totals = vec![Lanes::default(); table.shared.weights.len()];
    for (&row, &gradient) in used.iter().zip(gradient) {
        let Some(shared) = table.shared_row(row) else { break };
        totals[shared] += gradient;
    }
    for (row, total) in totals.iter().enumerate() {
        table.shared.descend(row, total, rate, weight_decay);
    }
    let limit = table.format.limit;
    for (slot, (&row, gradient)) in used.iter().zip(gradient).enumerate() {
        if let Some(&later) = used.get(slot + ROWS_AHEAD) {
            table.own.weights[usize::from(later)].prefetch();
            table.own.moments[usize::from(later)].iter().for_each(Lanes::prefetch);
        }
        let (shared, row) = (*table.shared_weights(row), usize::from(row));
        table.own.descend(row, gradient, rate, weight_decay);
        let own = &mut table.own.weights[row];
        *own = own.zip(shared, |own, shared| clamp(own, -limit - shared, limit - shared));
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn smooth(rows: &mut [Lanes], share: f32) {
    // At a half, two rows meet.
    let share = share.min(0.5);
    for board in rows.as_chunks_mut::<64>().0 {
        let beside = (0..64).filter(|square| square % 8 < 7).map(|square| (square, square + 1));
        for (square, neighbour) in beside.chain((0..56).map(|square| (square, square + 8))) {
            let pull = board[neighbour].zip(board[square], |there, here| share * (there - here));
            board[square] += pull;
            board[neighbour] += pull * -1.0;
        }
    }
}

/// Lends this thread's room for the weights in play or the gradient of large tables. It stays in the
/// thread's cache from one tile to the next, and holds whatever the last user left.
pub fn with_scratch<T>(rows: usize, work: impl FnOnce(&mut [Lanes]) -> T) -> T {
    thread_local!(static SCRATCH: RefCell<Vec<Lanes>> = const { RefCell::new(Vec::new()) });
    SCRATCH.with_borrow_mut(|scratch| {
        if scratch.len() < rows {
            *scratch = large_table(rows.next_power_of_two());
        }
        work(&mut scratch[..rows])
    })
}

/// Rows are visited all over such a table, and huge pages spare most of their address translations.
pub fn large_table<T: Clone + Default>(len: usize) -> Vec<T> {
    let mut table = Vec::with_capacity(len);
    prefer_huge_pages(table.spare_capacity_mut());
    table.resize(len, T::default());
    table
}

/// The tables of a network file.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    HiddenWeights,
    HiddenBiases,
    ThreatWeights,
    OutputWeights,
    OutputBiases,
}

/// A table, and where the file keeps it.
pub struct Placed<'a> {
    pub table: &'a mut Table,
    pub part: Part,
    /// From a row and a lane to an index in the part, unless the lane is idle.
    pub index: Box<dyn Fn(usize, usize) -> Option<usize>>,
}

impl Table {
    pub fn placed(
        &mut self,
        part: Part,
        index: impl Fn(usize, usize) -> Option<usize> + 'static,
    ) -> Placed<'_> {
        Placed { table: self, part, index: Box::new(index) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn smoothing_hands_a_weight_to_the_next_squares_of_the_same_piece() {
        let (h8, mut rows) = (63, vec![Lanes::default(); 2 * 64]);
        rows[h8].0[0] = 1.0;
        smooth(&mut rows, 0.125);
        let spread = rows.iter().map(|row| row.0[0]).enumerate().filter(|&(_, weight)| weight != 0.0);
        let (squares, weights): (Vec<_>, Vec<_>) = spread.unzip();
        let (g7, h7, g8) = (54, 55, 62);
        assert!([h7, g8, h8].iter().all(|it| squares.contains(it)), "{squares:?}");
        assert!(squares.iter().all(|it| [g7, h7, g8, h8].contains(it)), "{squares:?}");
        assert_eq!(weights.iter().sum::<f32>(), 1.0);
    }
}
