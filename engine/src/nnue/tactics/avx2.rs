//! [`Sets`] in AVX2, which is faster than what the compiler makes of the plain form. docs/measurements.md has the gain.
#![allow(unsafe_code)]

use std::arch::x86_64::{
    __m256i, _mm_cvtsi32_si128, _mm256_add_epi64, _mm256_and_si256, _mm256_cmpeq_epi64, _mm256_or_si256,
    _mm256_permute2x128_si256, _mm256_shuffle_epi32, _mm256_sll_epi64, _mm256_srl_epi64, _mm256_xor_si256,
};
use std::ops::{Add, BitAnd, BitOr, Not};

use bytemuck::must_cast;

use super::inputs::{Inputs, find};
use super::sets::Sets;
use crate::board::Position;

/// It is private, and only `find_in_vectors` names it.
#[derive(Clone, Copy)]
struct Vector(__m256i);

/// False on a processor that lacks the instructions.
#[inline(always)]
pub(super) fn try_find(position: &Position, inputs: &mut Inputs) -> bool {
    let is_able = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt");
    if is_able {
        // SAFETY: this processor has all that the function needs.
        unsafe { find_in_vectors(position, inputs) };
    }
    is_able
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn find_in_vectors(position: &Position, inputs: &mut Inputs) {
    find::<Vector>(position, inputs);
}

macro_rules! vector {
    ($instruction:expr) => {
        // SAFETY: the instruction touches no memory and needs only AVX2, without which no `Vector` is made.
        Vector(unsafe { $instruction })
    };
}

impl Sets for Vector {
    #[inline(always)]
    fn new(lanes: [u64; 4]) -> Self {
        Self(must_cast(lanes))
    }

    #[inline(always)]
    fn lanes(self) -> [u64; 4] {
        must_cast(self.0)
    }

    #[inline(always)]
    fn shifted(self, bits: i32) -> Self {
        if bits > 0 {
            vector!(_mm256_sll_epi64(self.0, _mm_cvtsi32_si128(bits)))
        } else {
            vector!(_mm256_srl_epi64(self.0, _mm_cvtsi32_si128(-bits)))
        }
    }

    #[inline(always)]
    fn where_empty(self) -> Self {
        vector!(_mm256_cmpeq_epi64(self.0, Self::all(0).0))
    }

    #[inline(always)]
    fn opposite(self) -> Self {
        vector!(_mm256_shuffle_epi32::<0b01_00_11_10>(self.0))
    }

    #[inline(always)]
    fn firsts_with(self, other: Self) -> Self {
        vector!(_mm256_permute2x128_si256::<0x20>(self.0, other.0))
    }

    #[inline(always)]
    fn seconds_with(self, other: Self) -> Self {
        vector!(_mm256_permute2x128_si256::<0x31>(self.0, other.0))
    }

    #[inline(always)]
    fn swapped(self) -> Self {
        vector!(_mm256_permute2x128_si256::<0x01>(self.0, self.0))
    }
}

macro_rules! operators {
    ($($trait:ident, $method:ident, $instruction:path;)*) => {$(
        impl $trait for Vector {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                vector!($instruction(self.0, other.0))
            }
        }
    )*};
}

operators!(BitAnd, bitand, _mm256_and_si256; BitOr, bitor, _mm256_or_si256; Add, add, _mm256_add_epi64;);

impl Not for Vector {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        vector!(_mm256_xor_si256(self.0, Self::all(u64::MAX).0))
    }
}
