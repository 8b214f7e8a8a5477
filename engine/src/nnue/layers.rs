//! The network's arithmetic, in a form that the compiler turns into vector instructions.
//!
//! It is all wrapping integer arithmetic, so every instruction set gives the same result for any file.

use temper_params::network::{HIDDEN_ONE, LANES, Lanes, Network, OUTPUT_ONE};

#[inline(always)]
pub(super) fn lane_by_lane(mut sums: Lanes, weights: Lanes, operation: impl Fn(i16, i16) -> i16) -> Lanes {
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

#[inline(always)]
pub(super) fn exchange(sums: &mut [Lanes], gone: &[Lanes], added: &[Lanes]) {
    for ((sum, &gone), &added) in sums.iter_mut().zip(gone).zip(added) {
        *sum = lane_by_lane(lane_by_lane(*sum, added, i16::wrapping_add), gone, i16::wrapping_sub);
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

/// In centipawns. `sums` are the pieces of the mover's hidden layer, and then those of the other side's.
#[inline(always)]
pub(super) fn output<const N: usize>(network: &Network, sums: [&[Lanes]; N], bucket: usize) -> i32 {
    let total = squared_dot(sums, &network.output_weights[bucket * 2 * network.shape.width / LANES..]);
    let total = i64::from(total / i32::from(HIDDEN_ONE)) + i64::from(network.output_biases[bucket]);
    (total * i64::from(network.shape.output_centipawns()) / (i64::from(HIDDEN_ONE) * i64::from(OUTPUT_ONE)))
        as i32
}

/// Multiplying by the weight before squaring keeps both factors within 16 bits.
#[inline(always)]
fn squared_dot<const N: usize>(sums: [&[Lanes]; N], mut weights: &[Lanes]) -> i32 {
    #[cfg(target_arch = "x86_64")]
    if let Some(total) = super::avx2::squared_dot(sums, weights) {
        return total;
    }
    let mut total = 0_i32;
    for sums in sums {
        let pairs = bytemuck::must_cast_slice::<_, i16>(sums).iter().zip(bytemuck::must_cast_slice(weights));
        for (&sum, &weight) in pairs {
            let active = sum.clamp(0, HIDDEN_ONE);
            total = total.wrapping_add(i32::from(active.wrapping_mul(weight)) * i32::from(active));
        }
        weights = &weights[sums.len()..];
    }
    total
}
