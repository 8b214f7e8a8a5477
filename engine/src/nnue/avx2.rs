//! The output's sum of products in AVX2, since the compiler gives it only vectors of half the width.
//! docs/measurements.md has what that gains.
#![allow(unsafe_code)]

use std::arch::x86_64::{
    __m256i, _mm256_add_epi32, _mm256_madd_epi16, _mm256_max_epi16, _mm256_min_epi16, _mm256_mullo_epi16,
    _mm256_set1_epi16, _mm256_setzero_si256,
};

use bytemuck::must_cast;
use temper_params::network::{HIDDEN_ONE, Lanes};

/// `None` on a processor without AVX2.
#[inline(always)]
pub(super) fn squared_dot<const N: usize>(sums: [&[Lanes]; N], weights: &[Lanes]) -> Option<i32> {
    if !is_x86_feature_detected!("avx2") {
        return None;
    }
    // SAFETY: the function needs only AVX2, which this processor has.
    Some(unsafe { in_vectors(sums, weights) })
}

#[inline]
#[target_feature(enable = "avx2")]
fn in_vectors<const N: usize>(sums: [&[Lanes]; N], mut weights: &[Lanes]) -> i32 {
    let (zero, one) = (_mm256_setzero_si256(), _mm256_set1_epi16(HIDDEN_ONE));
    let mut totals = zero;
    for sums in sums {
        for (&sum, &weight) in sums.iter().zip(weights) {
            let active = _mm256_min_epi16(_mm256_max_epi16(must_cast(sum), zero), one);
            let products = _mm256_madd_epi16(_mm256_mullo_epi16(active, must_cast(weight)), active);
            totals = _mm256_add_epi32(totals, products);
        }
        weights = &weights[sums.len()..];
    }
    must_cast::<__m256i, [i32; 8]>(totals).into_iter().fold(0, i32::wrapping_add)
}
