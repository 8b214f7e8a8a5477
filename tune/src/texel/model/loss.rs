//! The logistic curve and the two losses, in plain arithmetic that vectorises.

use std::f64::consts::{LN_2, LOG2_E};

use serde::{Deserialize, Serialize};

/// Beyond this many scales the prediction is 0 or 1 to the last bit.
const MAX_LOGIT: f64 = 40.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    #[default]
    Squared,
    CrossEntropy,
}

impl Loss {
    /// The derivative of the loss by the logit.
    #[inline(always)]
    pub fn slope(self, predicted: f64, label: f64) -> f64 {
        match self {
            Self::Squared => 2.0 * (predicted - label) * predicted * (1.0 - predicted),
            Self::CrossEntropy => predicted - label,
        }
    }

    /// The Gauss-Newton second derivative by the logit.
    pub fn curvature(self, predicted: f64) -> f64 {
        let steepness = predicted * (1.0 - predicted);
        match self {
            Self::Squared => 2.0 * steepness * steepness,
            Self::CrossEntropy => steepness,
        }
    }
}

/// The expected score at `logit`, which is eval / scale.
#[inline(always)]
pub fn logistic(logit: f64) -> f64 {
    1.0 / (1.0 + exp(-logit))
}

#[inline(always)]
pub fn cross_entropy(logit: f64, label: f64) -> f64 {
    let above_zero = if logit > 0.0 { logit } else { 0.0 };
    above_zero - logit * label + ln_1p(exp(-logit.abs()))
}

/// 2^k times a Taylor series in the remainder; good to 12 digits.
#[inline(always)]
fn exp(x: f64) -> f64 {
    // Adding this leaves a number's nearest integer in the lowest bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    const FACTORIALS: [f64; 11] = [1., 1., 2., 6., 24., 120., 720., 5040., 40320., 362_880., 3_628_800.];
    let x = if x > MAX_LOGIT { MAX_LOGIT } else { x };
    let x = if x < -MAX_LOGIT { -MAX_LOGIT } else { x };
    let shifted = x * LOG2_E + ROUNDER;
    let power =
        f64::from_bits((shifted.to_bits() << (f64::MANTISSA_DIGITS - 1)).wrapping_add(1f64.to_bits()));
    let remainder = x - (shifted - ROUNDER) * LN_2;
    let term = |n: usize| 1.0 / FACTORIALS[n];
    let pair = |n: usize| term(n) + term(n + 1) * remainder;
    let square = remainder * remainder;
    let high = pair(6) + square * (pair(8) + square * term(10));
    power * (pair(0) + square * (pair(2) + square * (pair(4) + square * high)))
}

/// For `x` from 0 to 1, by the series of atanh.
#[inline(always)]
fn ln_1p(x: f64) -> f64 {
    const TERMS: u32 = 12;
    let ratio = x / (2.0 + x);
    2.0 * ratio * (0..TERMS).rev().fold(0.0, |sum, n| sum * ratio * ratio + 1.0 / f64::from(2 * n + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_library() {
        for logit in (-300..=300).map(|tenths| f64::from(tenths) / 10.0) {
            assert!((logistic(logit) - 1.0 / (1.0 + (-logit).exp())).abs() < 1e-12, "{logit}");
            let expected = 0.25 * (-logit).exp().ln_1p() + 0.75 * logit.exp().ln_1p();
            assert!((cross_entropy(logit, 0.25) - expected).abs() < 1e-11, "{logit}");
        }
        assert!(logistic(-1e300) < 1e-17 && logistic(1e300) == 1.0);
    }
}
