//! The sequential probability ratio test on game pairs, with exact maximum likelihoods.

use std::f64::consts::SQRT_2;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::pentanomial::{PAIR_SCORES, moments};
use super::{NELO_PER_DEVIATION, Pentanomial, expected_score};

/// Stands in for a count of zero, so that every outcome stays possible.
const EMPTY_COUNT: f64 = 0.001;
const MAX_LINEARISATIONS: usize = 10;
const SETTLED_PROBABILITY: f64 = 1e-9;
const MAX_ROOT_STEPS: usize = 200;
const SETTLED_ROOT: f64 = 1e-14;
/// A test takes about this many games, over its width squared, when the truth is on a bound.
const GAMES_AT_UNIT_WIDTH: f64 = 640_000.0;

type Distribution = [f64; 5];

/// The unit of the bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Model {
    #[default]
    Normalized,
    Logistic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Accepted,
    Rejected,
    Undecided,
}

/// The two hypotheses: the candidate is `elo0` ahead, or `elo1` ahead.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub elo0: f64,
    pub elo1: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sprt {
    #[serde(flatten)]
    pub bounds: Bounds,
    /// The chance of accepting a candidate that is only `elo0` ahead.
    pub alpha: f64,
    /// The chance of rejecting one that is `elo1` ahead.
    pub beta: f64,
    pub model: Model,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SprtError {
    #[error("alpha and beta must be above 0 and sum to less than 1, but are {0} and {1}")]
    ErrorRates(f64, f64),
    #[error(
        "the likelihood equation has no root at {0} {1} Elo, so the LLR is undefined\n  \
         use bounds nearer to zero; --model logistic allows wider ones"
    )]
    NoRoot(f64, Model),
}

impl Sprt {
    pub const DEFAULT_ERROR_RATE: f64 = 0.05;

    /// Refuses settings under which the test could never decide.
    pub fn new(bounds: Bounds, alpha: f64, beta: f64, model: Model) -> Result<Self, SprtError> {
        if !(alpha > 0.0 && beta > 0.0 && alpha + beta < 1.0) {
            return Err(SprtError::ErrorRates(alpha, beta));
        }
        let sprt = Self { bounds, alpha, beta, model };
        sprt.llr(&Pentanomial([1; 5]))?;
        Ok(sprt)
    }

    /// The LLRs at which the test rejects and accepts.
    pub fn thresholds(&self) -> (f64, f64) {
        ((self.beta / (1.0 - self.alpha)).ln(), ((1.0 - self.beta) / self.alpha).ln())
    }

    /// Roughly how many more games it takes from this LLR. Only normalized bounds tell that.
    pub fn likely_games_after(&self, llr: f64) -> Option<f64> {
        let ((reject, accept), width) = (self.thresholds(), self.bounds.elo1 - self.bounds.elo0);
        // This is for a truth midway between the bounds. One that lies elsewhere takes about half as long.
        let midway = (llr - reject) * (accept - llr) * (NELO_PER_DEVIATION / width).powi(2);
        (self.model == Model::Normalized).then_some(midway.max(0.0) / 2.0)
    }

    pub fn verdict(&self, llr: f64) -> Verdict {
        let (reject, accept) = self.thresholds();
        if llr >= accept {
            Verdict::Accepted
        } else if llr <= reject {
            Verdict::Rejected
        } else {
            Verdict::Undecided
        }
    }

    /// Roughly how many games the test takes when the truth lies on a bound.
    pub fn typical_games(&self) -> u64 {
        (GAMES_AT_UNIT_WIDTH / (self.bounds.elo1 - self.bounds.elo0).powi(2)).ceil() as u64
    }

    /// The log-likelihood ratio of `elo1` to `elo0`.
    pub fn llr(&self, counts: &Pentanomial) -> Result<f64, SprtError> {
        if counts.pairs() == 0 {
            return Ok(0.0);
        }
        let counts = counts.0.map(|count| (count as f64).max(EMPTY_COUNT));
        let total: f64 = counts.iter().sum();
        let observed = counts.map(|count| count / total);
        let null = self.likeliest(&observed, self.bounds.elo0)?;
        let alternative = self.likeliest(&observed, self.bounds.elo1)?;
        Ok((0..counts.len()).map(|i| counts[i] * (alternative[i] / null[i]).ln()).sum())
    }

    /// Of the distributions that are `elo` ahead, the one under which `observed` is likeliest.
    fn likeliest(&self, observed: &Distribution, elo: f64) -> Result<Distribution, SprtError> {
        match self.model {
            Model::Logistic => with_zero_mean(observed, &PAIR_SCORES.map(|x| x - expected_score(elo))),
            Model::Normalized => with_t_value(observed, SQRT_2 * elo / NELO_PER_DEVIATION),
        }
        .ok_or(SprtError::NoRoot(elo, self.model))
    }
}

/// The likeliest distribution whose mean lies `t` deviations above ½. That constraint is not
/// linear, so it is linearised around the last answer until the answer settles.
fn with_t_value(observed: &Distribution, t: f64) -> Option<Distribution> {
    let mut current = [1.0 / PAIR_SCORES.len() as f64; 5];
    for _ in 0..MAX_LINEARISATIONS {
        let (mean, variance) = moments(&current);
        let constraint =
            PAIR_SCORES.map(|x| x - 0.5 - t * variance.sqrt() / 2.0 * (1.0 + (x - mean).powi(2) / variance));
        let previous = std::mem::replace(&mut current, with_zero_mean(observed, &constraint)?);
        if previous.iter().zip(current).all(|(old, new)| (old - new).abs() < SETTLED_PROBABILITY) {
            break;
        }
    }
    Some(current)
}

/// The likeliest distribution under which `f` has mean zero, if `f` takes both signs.
fn with_zero_mean(observed: &Distribution, f: &[f64; 5]) -> Option<Distribution> {
    let least = f.iter().copied().fold(f64::INFINITY, f64::min);
    let most = f.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if !(least < 0.0 && most > 0.0) {
        return None;
    }
    let multiplier = lagrange_multiplier(observed, f, -1.0 / most, -1.0 / least);
    let found: Distribution = std::array::from_fn(|i| observed[i] / (1.0 + multiplier * f[i]));
    found.iter().all(|p| p.is_finite() && *p > 0.0).then_some(found)
}

/// The root of Σ q f / (1 + L f), which falls from +∞ at `low` to -∞ at `high`: Newton's
/// method, with bisection whenever a step leaves the bracket.
fn lagrange_multiplier(observed: &Distribution, f: &[f64; 5], mut low: f64, mut high: f64) -> f64 {
    let mut root = 0.0;
    for _ in 0..MAX_ROOT_STEPS {
        let (mut value, mut descent) = (0.0, 0.0);
        for (q, f) in observed.iter().zip(f) {
            let term = f / (1.0 + root * f);
            value += q * term;
            descent += q * term * term;
        }
        let newton = root + value / descent;
        if (newton - root).abs() <= SETTLED_ROOT * root.abs().max(1.0) {
            break;
        }
        *(if value > 0.0 { &mut low } else { &mut high }) = root;
        root = if low < newton && newton < high { newton } else { low.midpoint(high) };
    }
    root
}

/// Reads `0,5`, or `[0.00, 5.00]` as pasted from a result block.
impl FromStr for Bounds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |field: &str| field.trim().parse::<f64>().ok().filter(|elo| elo.is_finite());
        let fields = text.trim().trim_matches(['[', ']']).split_once(',');
        match fields.and_then(|(low, high)| number(low).zip(number(high))) {
            Some((elo0, elo1)) if elo0 < elo1 => Ok(Self { elo0, elo1 }),
            Some(_) => Err("the first bound must be below the second".into()),
            None => Err("expected two numbers, such as 0,10 or -5,0".into()),
        }
    }
}

impl fmt::Display for Sprt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}, alpha {}, beta {}", self.bounds, self.model, self.alpha, self.beta)
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "[{:.2}, {:.2}]", self.elo0, self.elo1)
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Normalized => "normalized",
            Self::Logistic => "logistic",
        })
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Accepted => "accepted",
            Self::Rejected => "rejected",
            Self::Undecided => "undecided",
        })
    }
}
