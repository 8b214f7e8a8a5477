//! A parameter's result, and the verdict on it.

use std::fmt;

use serde::Serialize;

use crate::spsa::Parameter;

/// Noise keeps knocking a value off its bound, so this share of the range counts as being there.
const NEAR_BOUND: f64 = 0.03;

/// What the games so far say about one parameter, in its own units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// Where the optimiser is probing.
    pub iterate: f64,
    /// The best value as the games show it, noise included.
    pub found: f64,
    /// How far from the start noise could have put `found`.
    pub noise: f64,
    /// The value to adopt, not yet rounded.
    pub value: f64,
    /// The half-width of its probes.
    pub probe: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Moved,
    Noise,
    AtBound,
}

impl Estimate {
    pub fn moved(&self, parameter: &Parameter) -> bool {
        (self.found - parameter.start).abs() > self.noise
    }

    pub fn verdict(&self, parameter: &Parameter) -> Verdict {
        let near_bound =
            |value: f64| (value - parameter.min).min(parameter.max - value) <= NEAR_BOUND * parameter.range();
        let moved = self.moved(parameter);
        // An average lags behind an iterate that has run into a bound.
        if near_bound(self.found) || (moved && near_bound(self.iterate)) {
            Verdict::AtBound
        } else if moved {
            Verdict::Moved
        } else {
            Verdict::Noise
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Moved => "moved",
            Self::Noise => "noise",
            Self::AtBound => "at its bound",
        })
    }
}
