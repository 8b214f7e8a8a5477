//! A layer stack from its first layer's sums on, for a block of examples.

use temper_params::network::FIRST_UNITS;

use super::matrix::{self, Matrix, matrices, transposed};
use crate::nnue::model::lanes::{Lanes, UNITS};

/// A stack's rows: the second layer's matrices for the squared and the plain units, then both layers' biases.
pub const FIRST_BIAS: usize = 2 * UNITS;
pub const SECOND_BIAS: usize = FIRST_BIAS + 1;
pub const ROWS: usize = SECOND_BIAS + 1;

/// The weights in play.
pub struct Stack<'a> {
    rows: &'a [Lanes],
    output: Lanes,
    back: [Matrix; 2],
}

/// The units of a forward pass.
pub struct Active {
    /// Clipped to ±1.
    first: Vec<Lanes>,
    second: Vec<Lanes>,
}

pub struct Gradient {
    pub rows: Vec<Lanes>,
    pub output: Lanes,
    /// For each example.
    pub by_first_sum: Vec<Lanes>,
}

impl<'a> Stack<'a> {
    pub fn new(rows: &'a [Lanes], output: Lanes) -> Self {
        Self { rows, output, back: [0, 1].map(|half| transposed(&matrices(rows)[half])) }
    }

    /// `first` holds the first layer's sums without their bias.
    pub fn forward(&self, mut first: Vec<Lanes>) -> Active {
        for sums in &mut first {
            *sums = (*sums + self.rows[FIRST_BIAS]).clamp(-1.0, 1.0);
            sums.0[FIRST_UNITS..].fill(0.0);
        }
        let [squared, plain] = second_inputs(&first);
        let [squared, plain] =
            [times(&squared, &matrices(self.rows)[0]), times(&plain, &matrices(self.rows)[1])];
        let unit =
            |(&squared, &plain): (&Lanes, &Lanes)| (squared + plain + self.rows[SECOND_BIAS]).clamp(0.0, 1.0);
        Active { first, second: squared.iter().zip(&plain).map(unit).collect() }
    }

    pub fn outputs(&self, active: &Active) -> impl Iterator<Item = f32> {
        active.second.iter().map(|&second| (second * self.output).sum())
    }

    pub fn backward(&self, Active { first, second }: &Active, slopes: &[f32]) -> Gradient {
        let (mut rows, mut output) = (vec![Lanes::default(); ROWS], Lanes::default());
        let mut by_second = Vec::with_capacity(slopes.len());
        for (&second, &slope) in second.iter().zip(slopes) {
            let by_sum = (self.output * slope).unless_clipped(second, 0.0);
            output += second * slope;
            rows[SECOND_BIAS] += by_sum;
            by_second.push(by_sum);
        }
        for (inputs, gradient) in second_inputs(first).iter().zip(rows.as_chunks_mut().0) {
            matrix::add_gradient(inputs, &by_second, gradient);
        }
        let [by_squared, by_plain] = self.back.each_ref().map(|back| times(&by_second, back));
        let mut by_first_sum = Vec::with_capacity(slopes.len());
        for ((&first, by_squared), by_plain) in first.iter().zip(by_squared).zip(by_plain) {
            let by_sum =
                (by_squared * first * 2.0).unless_clipped(first, -1.0) + by_plain.unless_clipped(first, 0.0);
            rows[FIRST_BIAS] += by_sum;
            by_first_sum.push(by_sum);
        }
        Gradient { rows, output, by_first_sum }
    }
}

fn second_inputs(first: &[Lanes]) -> [Vec<Lanes>; 2] {
    [first.iter().map(|&unit| unit * unit).collect(), first.iter().map(|unit| unit.clamp(0.0, 1.0)).collect()]
}

fn times(inputs: &[Lanes], matrix: &Matrix) -> Vec<Lanes> {
    let mut products = vec![Lanes::default(); inputs.len()];
    matrix::multiply(inputs, matrix, &mut products);
    products
}
