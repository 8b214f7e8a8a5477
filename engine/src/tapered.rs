//! A middlegame and an endgame value in one integer, so that one addition serves both.

use std::ops::{AddAssign, Mul, Sub};

/// Room for any sum of weights, yet few enough that most weights fit in an instruction's 32-bit operand.
const MG_BITS: u32 = 22;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Zeroable)]
pub(crate) struct Tapered(i64);

impl Tapered {
    pub(crate) const ZERO: Self = Self(0);

    pub(crate) const fn new(mg: i32, eg: i32) -> Self {
        Self(((eg as i64) << MG_BITS) + mg as i64)
    }

    pub(crate) const fn mg(self) -> i32 {
        (self.0 as i32) << (32 - MG_BITS) >> (32 - MG_BITS)
    }

    pub(crate) const fn eg(self) -> i32 {
        ((self.0 - self.mg() as i64) >> MG_BITS) as i32
    }
}

impl AddAssign for Tapered {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl Sub for Tapered {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Mul<i32> for Tapered {
    type Output = Self;

    fn mul(self, count: i32) -> Self {
        Self(self.0 * i64::from(count))
    }
}
