//! The network's arithmetic, in a form that the compiler turns into vector instructions.
//!
//! It is all wrapping integer arithmetic, so every instruction set gives the same result for any file.

use temper_params::network::{HIDDEN_ONE, LANES, Lanes, Network, OUTPUT_ONE};

#[inline(always)]
fn lane_by_lane(mut sums: Lanes, weights: Lanes, operation: impl Fn(i16, i16) -> i16) -> Lanes {
    for lane in 0..LANES {
        sums.0[lane] = operation(sums.0[lane], weights.0[lane]);
    }
    sums
}

#[inline(always)]
pub(super) fn combine(sums: &mut [Lanes], row: &[Lanes], operation: impl Fn(i16, i16) -> i16) {
    for (sum, &weights) in sums.iter_mut().zip(row) {
        *sum = lane_by_lane(*sum, weights, &operation);
    }
}

/// Gives `sums` the values of `base`, plus one row and minus others, in a single pass.
#[inline(always)]
pub(super) fn derive<const GONE: usize>(
    sums: &mut [Lanes],
    base: &[Lanes],
    added: &[Lanes],
    gone: [&[Lanes]; GONE],
) {
    for (at, (sum, &base)) in sums.iter_mut().zip(base).enumerate() {
        let mut result = lane_by_lane(base, added[at], i16::wrapping_add);
        for row in gone {
            result = lane_by_lane(result, row[at], i16::wrapping_sub);
        }
        *sum = result;
    }
}

/// In centipawns. `sums` has the mover's hidden layer first.
#[inline(always)]
pub(super) fn output(network: &Network, sums: [&[Lanes]; 2], bucket: usize) -> i32 {
    let len = sums[0].len();
    let (ours, theirs) = network.output_weights[2 * bucket * len..][..2 * len].split_at(len);
    let total = squared_dot(sums[0], ours).wrapping_add(squared_dot(sums[1], theirs));
    let total = i64::from(total / i32::from(HIDDEN_ONE)) + i64::from(network.output_biases[bucket]);
    (total * i64::from(network.shape.output_centipawns()) / (i64::from(HIDDEN_ONE) * i64::from(OUTPUT_ONE)))
        as i32
}

/// Multiplying by the weight before squaring keeps both factors within 16 bits.
#[inline(always)]
fn squared_dot(sums: &[Lanes], weights: &[Lanes]) -> i32 {
    #[cfg(target_arch = "x86_64")]
    if let Some(total) = super::avx2::squared_dot(sums, weights) {
        return total;
    }
    let (sums, weights): (&[i16], &[i16]) =
        (bytemuck::must_cast_slice(sums), bytemuck::must_cast_slice(weights));
    let mut total = 0_i32;
    for (&sum, &weight) in sums.iter().zip(weights) {
        let active = sum.clamp(0, HIDDEN_ONE);
        total = total.wrapping_add(i32::from(active.wrapping_mul(weight)) * i32::from(active));
    }
    total
}
