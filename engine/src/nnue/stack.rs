//! The layers of `halfka` after the accumulator. Like `layers`, it is all wrapping integer arithmetic.

use bytemuck::must_cast_slice;
use temper_params::network::{
    FIRST_UNITS, HIDDEN_ONE, Lanes, MAX_WIDTH, Network, SECOND_INPUTS, SECOND_UNITS, STACK_ONE,
};

/// What 1.0 is in the stack's units: a quarter of the product of two full hidden units.
const ACTIVE_ONE: i32 = HIDDEN_ONE as i32 * HIDDEN_ONE as i32 / 4;
const WEIGHT_SHIFT: u32 = STACK_ONE.ilog2();

/// In centipawns. `sums` has the mover's accumulator first.
#[inline(always)]
pub(super) fn output(network: &Network, sums: [&[Lanes]; 2], bucket: usize) -> i32 {
    let (shape, width) = (&network.shape, network.shape.width);
    let [ours, theirs]: [&[i16]; 2] = [must_cast_slice(sums[0]), must_cast_slice(sums[1])];
    let mut stack: &[i16] = &must_cast_slice(&network.output_weights)[bucket * shape.output_len()..];
    let [first_weights, first_biases, second_weights, second_biases, output_weights] =
        shape.stack_parts().map(|len| stack.split_off(..len).unwrap_or_default());

    let mut products = [0; MAX_WIDTH];
    multiply_pairs(&ours[..width], &mut products[..width / 2]);
    multiply_pairs(&theirs[..width], &mut products[width / 2..width]);

    let mut active = [0; SECOND_INPUTS];
    for (unit, weights) in first_weights.chunks_exact(width).enumerate() {
        // A product is twice as fine as the stack's units.
        let sum = unit_sum(dot(&products[..width], weights) >> 1, first_biases[unit]);
        let clipped = sum.clamp(-ACTIVE_ONE, ACTIVE_ONE);
        active[unit] = ((clipped * clipped + ACTIVE_ONE / 2) / ACTIVE_ONE) as i16;
        active[FIRST_UNITS + 1 + unit] = clipped.max(0) as i16;
    }
    let mut second = [0; SECOND_UNITS];
    for (unit, weights) in second_weights.as_chunks::<SECOND_INPUTS>().0.iter().enumerate() {
        second[unit] = unit_sum(dot(&active, weights), second_biases[unit]).clamp(0, ACTIVE_ONE) as i16;
    }

    // A stored weight of 1 is one centipawn, in the last layer and in the piece-square outputs.
    let piece_square = i64::from(ours[width + bucket]) - i64::from(theirs[width + bucket]);
    let doubled = 2 * i64::from(network.output_biases[bucket]) + piece_square;
    let total = i64::from(dot(&second, output_weights)) + doubled * i64::from(ACTIVE_ONE / 2);
    (total + i64::from(ACTIVE_ONE / 2)).div_euclid(ACTIVE_ONE.into()) as i32
}

/// Each unit of the first half times its partner in the second, halved so that it fits 15 bits.
#[inline(always)]
fn multiply_pairs(sums: &[i16], products: &mut [i16]) {
    let (left, right) = sums.split_at(products.len());
    for ((product, &left), &right) in products.iter_mut().zip(left).zip(right) {
        let (left, right) = (left.clamp(0, HIDDEN_ONE) as u16, right.clamp(0, HIDDEN_ONE) as u16);
        *product = (left.wrapping_mul(right) >> 1) as i16;
    }
}

#[inline(always)]
fn dot(inputs: &[i16], weights: &[i16]) -> i32 {
    let mut total = 0_i32;
    for (&input, &weight) in inputs.iter().zip(weights) {
        total = total.wrapping_add(i32::from(input) * i32::from(weight));
    }
    total
}

/// Adds the bias, and rounds the weights' scale away.
#[inline(always)]
fn unit_sum(weighted: i32, bias: i16) -> i32 {
    weighted.wrapping_add(i32::from(bias) * ACTIVE_ONE + i32::from(STACK_ONE / 2)) >> WEIGHT_SHIFT
}
