//! Counts of game pairs, and the strength difference that they show.

use std::f64::consts::SQRT_2;
use std::fmt;
use std::ops::AddAssign;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{NELO_PER_DEVIATION, Z_95, elo_of_score};

/// The share of a pair's two points that each count stands for.
pub(super) const PAIR_SCORES: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];
/// Far above any real test, and low enough that sums of counts stay exact as floats.
const MAX_COUNT: u64 = 1_000_000_000_000;

/// How many pairs ended with 0, ½, 1, 1½ and 2 points for the first player.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pentanomial(pub [u64; 5]);

/// A strength difference. A figure is `None` where the counts don't define it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub elo: Option<f64>,
    /// Half the width of the 95% interval.
    pub elo_error: Option<f64>,
    pub nelo: Option<f64>,
    pub nelo_error: Option<f64>,
    /// Likelihood of superiority, from 0 to 1.
    pub los: Option<f64>,
}

impl Pentanomial {
    /// Counts one pair in which the first player scored `half_points` (0 to 4).
    pub fn add(&mut self, half_points: usize) {
        self.0[half_points] += 1;
    }

    pub fn pairs(&self) -> u64 {
        self.0.iter().sum()
    }

    /// Mean and variance of a pair's score, as a share of its two points.
    pub fn moments(&self) -> Option<(f64, f64)> {
        (self.pairs() > 0).then(|| moments(&self.0.map(|count| count as f64)))
    }

    pub fn estimate(&self) -> Estimate {
        let Some((mean, variance)) = self.moments() else {
            return Estimate::default();
        };
        let elo = elo_of_score(mean);
        // Pairs that all ended alike say nothing about the spread; "± 0.00" would be a lie.
        if variance == 0.0 {
            return Estimate { elo, ..Estimate::default() };
        }
        let pairs = self.pairs() as f64;
        let error = (variance / pairs).sqrt();
        let interval = elo_of_score(mean - Z_95 * error).zip(elo_of_score(mean + Z_95 * error));
        Estimate {
            elo,
            elo_error: interval.map(|(low, high)| (high - low) / 2.0),
            nelo: Some(NELO_PER_DEVIATION * (mean - 0.5) / (2.0 * variance).sqrt()),
            nelo_error: Some(Z_95 * NELO_PER_DEVIATION / (2.0 * pairs).sqrt()),
            los: Some(libm::erfc((0.5 - mean) / error / SQRT_2) / 2.0),
        }
    }
}

/// Mean and variance of [`PAIR_SCORES`] under `weights`, which need not sum to one.
pub(super) fn moments(weights: &[f64; 5]) -> (f64, f64) {
    let total: f64 = weights.iter().sum();
    let weighted = || weights.iter().zip(PAIR_SCORES);
    let mean = weighted().map(|(weight, score)| weight * score).sum::<f64>() / total;
    let squares: f64 = weighted().map(|(weight, score)| weight * (score - mean).powi(2)).sum();
    (mean, squares / total)
}

impl AddAssign for Pentanomial {
    fn add_assign(&mut self, other: Self) {
        for (count, more) in self.0.iter_mut().zip(other.0) {
            *count += more;
        }
    }
}

impl fmt::Display for Pentanomial {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

/// Reads `1,2,3,4,5`, or `[1, 2, 3, 4, 5]` as pasted from a result block.
impl FromStr for Pentanomial {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let counts: Vec<u64> = text
            .split(|c: char| c.is_whitespace() || ",;[]".contains(c))
            .filter(|field| !field.is_empty())
            .map(|field| {
                let count = field.parse().ok().filter(|&count| count <= MAX_COUNT);
                count.ok_or_else(|| format!("{field:?} is not a whole number from 0 to {MAX_COUNT}"))
            })
            .collect::<Result<_, _>>()?;
        let found = counts.len();
        counts
            .try_into()
            .map(Self)
            .map_err(|_| format!("expected five counts (pairs with 0, ½, 1, 1½ and 2 points), found {found}"))
    }
}
