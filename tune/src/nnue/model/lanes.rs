//! A few hidden units side by side, as a value that stays in vector registers.

use std::ops::{Add, AddAssign, Mul};

use bytemuck::{Pod, Zeroable};
use temper_engine::internal::prefetch;
use temper_params::network::WIDTH_STEP;

pub const UNITS: usize = WIDTH_STEP;

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; UNITS]);

impl Lanes {
    #[inline(always)]
    pub fn zip(mut self, other: Self, operation: impl Fn(f32, f32) -> f32) -> Self {
        for unit in 0..UNITS {
            self.0[unit] = operation(self.0[unit], other.0[unit]);
        }
        self
    }

    #[inline(always)]
    pub fn map(self, operation: impl Fn(f32) -> f32) -> Self {
        self.zip(
            self,
            #[inline(always)]
            |value, _| operation(value),
        )
    }

    #[inline(always)]
    pub fn clamp(self, low: f32, high: f32) -> Self {
        self.map(|value| clamp(value, low, high))
    }

    /// Derivatives pass where `units`, which were clipped to `low` and 1, are at neither.
    #[inline(always)]
    pub fn unless_clipped(self, units: Self, low: f32) -> Self {
        self.zip(units, |slope, unit| if (unit > low) & (unit < 1.0) { slope } else { 0.0 })
    }

    /// `self * factor + addend`, rounded once.
    #[inline(always)]
    pub fn mul_add(&self, factor: f32, mut addend: Self) -> Self {
        for unit in 0..UNITS {
            addend.0[unit] = self.0[unit].mul_add(factor, addend.0[unit]);
        }
        addend
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(&self.0[0]);
        prefetch(&self.0[UNITS / 2]);
    }

    /// In a fixed order that suits vector instructions, so every machine gets the same bits.
    #[inline(always)]
    pub fn sum(self) -> f32 {
        let (eights, mut folded) = (self.0.as_chunks::<8>().0, [0.0; 8]);
        for eight in eights {
            for lane in 0..8 {
                folded[lane] += eight[lane];
            }
        }
        // The compiler would otherwise make all that leads here as narrow as the last addition: two lanes.
        let folded = std::hint::black_box(folded);
        ((folded[0] + folded[4]) + (folded[2] + folded[6]))
            + ((folded[1] + folded[5]) + (folded[3] + folded[7]))
    }
}

/// Unlike `f32::clamp`, this is two instructions whatever the bounds.
#[inline(always)]
pub fn clamp(value: f32, low: f32, high: f32) -> f32 {
    let value = if value < low { low } else { value };
    if value > high { high } else { value }
}

impl Add for Lanes {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.zip(other, f32::add)
    }
}

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul for Lanes {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        self.zip(other, f32::mul)
    }
}

impl Mul<f32> for Lanes {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        self.zip(Self([factor; UNITS]), f32::mul)
    }
}
