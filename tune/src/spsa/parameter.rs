//! How the optimiser moves and probes a parameter.

use crate::formats::decimal;
pub use crate::formats::spsa::{MIN_INTEGER_PROBE, Parameter};

/// Significant digits of a float's range that are sent to engines and reported.
const FLOAT_DIGITS: i32 = 6;

impl Parameter {
    pub fn range(&self) -> f64 {
        self.max - self.min
    }

    pub fn clamp(&self, value: f64) -> f64 {
        value.clamp(self.min, self.max)
    }

    /// The distance of `value` from the start, in ranges.
    pub fn offset_of(&self, value: f64) -> f64 {
        (value - self.start) / self.range()
    }

    pub fn value_at(&self, offset: f64) -> f64 {
        self.start + offset * self.range()
    }

    /// The nearest legal value, without digits that mean nothing.
    pub fn round(&self, value: f64) -> f64 {
        if !self.integer && value == self.start {
            return value;
        }
        let decimals =
            if self.integer { 0 } else { (FLOAT_DIGITS - self.range().log10().ceil() as i32).max(0) };
        decimal::nearest(value, decimals as usize, [self.min, self.max])
    }

    /// Two different legal values, `half_width` either side of `centre`, the lower first. Integers are
    /// rounded down after adding `dither`, a uniform draw, so that they are right on average.
    pub fn straddle(&self, centre: f64, half_width: f64, dither: f64) -> [f64; 2] {
        let [low, high] = [centre - half_width, centre + half_width].map(|value| self.clamp(value));
        if !self.integer {
            return [self.round(low), self.round(high)];
        }
        let [low, high] = [low, high].map(|value| self.clamp((value + dither).floor()));
        if low < high {
            [low, high]
        } else if high < self.max {
            [low, high + 1.0]
        } else {
            [low - 1.0, high]
        }
    }
}
