//! One number to tune.

use serde::{Deserialize, Serialize};

/// The field's usual settings, for parameters that come without their own.
const USUAL_C_END_PER_RANGE: f64 = 1.0 / 20.0;
pub const USUAL_R_END: f64 = 0.002;

/// Below this half-width, both sides of a probe could round to the same integer.
pub const MIN_INTEGER_PROBE: f64 = 0.5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub integer: bool,
    pub start: f64,
    pub min: f64,
    pub max: f64,
    /// The classic schedule's last probe size.
    pub c_end: f64,
    /// The classic schedule's last learning rate.
    pub r_end: f64,
}

impl Parameter {
    /// With the usual `c_end` and `r_end`.
    pub fn new(name: &str, integer: bool, start: f64, min: f64, max: f64) -> Self {
        let c_end = (max - min) * USUAL_C_END_PER_RANGE;
        let c_end = if integer { c_end.max(MIN_INTEGER_PROBE) } else { c_end };
        Self { name: name.to_owned(), integer, start, min, max, c_end, r_end: USUAL_R_END }
    }
}

/// Decimal text that shows whether the parameter is a float.
pub fn spelt(parameter: &Parameter, value: f64) -> String {
    if parameter.integer || value.fract() != 0.0 { value.to_string() } else { format!("{value}.0") }
}
