//! Products with square matrices of `Lanes`. Every processor adds in the same order, and so gets the same bits.

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

use crate::nnue::model::lanes::{Lanes, UNITS};

pub type Matrix = [Lanes; UNITS];

pub fn matrices(rows: &[Lanes]) -> &[Matrix] {
    rows.as_chunks().0
}

pub fn transposed(matrix: &Matrix) -> Matrix {
    std::array::from_fn(|column| Lanes(std::array::from_fn(|row| matrix[row].0[column])))
}

/// Sets each of `products` to its row of `inputs` times the matrix.
#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
pub fn multiply(inputs: &[Lanes], matrix: &Matrix, products: &mut [Lanes]) {
    // As many rows at once as keep eight sums in flight.
    let done = match target_cfg_f!(target_feature = "avx512f") {
        true => multiply_by::<4>(inputs, matrix, products),
        false => multiply_by::<2>(inputs, matrix, products),
    };
    multiply_by::<1>(&inputs[done..], matrix, &mut products[done..]);
}

#[inline(always)]
fn multiply_by<const ROWS: usize>(inputs: &[Lanes], matrix: &Matrix, products: &mut [Lanes]) -> usize {
    for (inputs, products) in inputs.as_chunks::<ROWS>().0.iter().zip(products.as_chunks_mut::<ROWS>().0) {
        let mut sums = [Lanes::default(); ROWS];
        for (lane, weights) in matrix.iter().enumerate() {
            for row in 0..ROWS {
                sums[row] = weights.mul_add(inputs[row].0[lane], sums[row]);
            }
        }
        *products = sums;
    }
    inputs.len() / ROWS * ROWS
}

/// Adds the gradient of the matrix in [`multiply`]. `slopes` are the derivatives by the products.
#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
pub fn add_gradient(inputs: &[Lanes], slopes: &[Lanes], gradient: &mut Matrix) {
    match target_cfg_f!(target_feature = "avx512f") {
        true => add_gradient_by::<4>(inputs, slopes, gradient),
        false => add_gradient_by::<2>(inputs, slopes, gradient),
    }
}

#[inline(always)]
fn add_gradient_by<const ROWS: usize>(inputs: &[Lanes], slopes: &[Lanes], gradient: &mut Matrix) {
    for (group, rows) in gradient.as_chunks_mut::<ROWS>().0.iter_mut().enumerate() {
        let mut sums = *rows;
        for (inputs, slopes) in inputs.iter().zip(slopes) {
            for (row, sum) in sums.iter_mut().enumerate() {
                *sum = slopes.mul_add(inputs.0[group * ROWS + row], *sum);
            }
        }
        *rows = sums;
    }
}
