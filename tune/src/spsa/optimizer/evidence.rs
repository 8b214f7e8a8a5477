//! What noisy slopes say about each parameter: how sharply its Elo curves, and whether its start is off.
//!
//! Distances are in ranges, from the start. A parameter is modelled as losing `h * (x - best)^2` Elo, so
//! that a probe centred on `x` reads the slope `2 h (best - x)`. The curvatures `h` scatter around a median
//! that all parameters share, and an unknown share of the parameters is off: not at its best already.
//! Everything is averaged over small grids of these unknowns, weighted by how well they explain the slopes.

use std::array;

use libm::{exp, log};
use serde::{Deserialize, Serialize};

/// Curvatures from 1 to 300,000 Elo, evenly spaced in their logarithm.
const CURVATURES: usize = 22;
const LOG_CURVATURE_STEP: f64 = 0.6;
/// The deviation of log curvatures around their median, and of the median around its usual value.
const LOG_CURVATURE_SPREAD: f64 = 1.3;
const LOG_MEDIAN_SPREAD: f64 = 1.0;
/// The usual median curvature times the number of parameters: who tunes few, tunes those that matter.
const USUAL_TOTAL_CURVATURE: f64 = 2000.0;
/// What the starts may be like, with prior weights. Half the weight says that hardly any is off.
const STARTS: [(Starts, f64); 6] = [
    (Starts::Near { share_off: 0.01 }, 4.0),
    (Starts::Near { share_off: 0.1 }, 1.0),
    (Starts::Near { share_off: 0.3 }, 1.0),
    (Starts::Near { share_off: 0.6 }, 1.0),
    (Starts::Near { share_off: 0.9 }, 0.5),
    (Starts::Guessed, 0.5),
];
/// How far off a start usually is, and a guess, unless that would cost more than `MOST_USUAL_LOSS` Elo.
const USUAL_DISTANCE: f64 = 0.15;
const GUESS_DISTANCE: f64 = 0.3;
const MOST_USUAL_LOSS: f64 = 100.0;
/// On a lopsided curve, probes of half-width c balance about this times c^2 away from the best value.
const LOPSIDEDNESS: f64 = 0.9;
/// Readings that are pure noise favour a start that is off by these odds about one time in ten.
const LEAST_ODDS: f64 = 1.5;
/// Keeps divisions and logarithms finite where there is no evidence.
const TINY: f64 = 1e-100;

type Grid = [f64; CURVATURES];

#[derive(Clone, Copy, PartialEq)]
enum Starts {
    Near { share_off: f64 },
    Guessed,
}

/// One probe's reading of one parameter.
pub struct Reading {
    pub at: f64,
    /// Elo per range.
    pub slope: f64,
    /// One over the variance of `slope`.
    pub precision: f64,
    pub half_width: f64,
}

/// Precision-weighted sums over a parameter's readings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slopes {
    precision: f64,
    at: f64,
    at_squared: f64,
    slope: f64,
    at_times_slope: f64,
    half_width_squared: f64,
}

pub struct Belief {
    /// The probability that the start is not the best value.
    pub off: f64,
    /// Whether its own readings fit a start that is off better than one that is best. Without that, only the other
    /// parameters speak for a change.
    pub has_own_evidence: bool,
    /// The probability that the starts are guesses, which may lie anywhere in their ranges.
    pub guessed: f64,
    curvatures: Grid,
}

/// The likelihood of a parameter's readings at each curvature.
struct Likelihoods {
    if_best: Grid,
    if_off: Grid,
    if_guessed: Grid,
}

fn log_curvature(index: usize) -> f64 {
    LOG_CURVATURE_STEP * index as f64
}

/// An unnormalised Student density: its heavy tails let the games overrule a prior.
fn heavy_tailed(deviations: f64) -> f64 {
    const DEGREES: f64 = 7.0;
    libm::pow(1.0 + deviations * deviations / DEGREES, -(DEGREES + 1.0) / 2.0)
}

fn dot(left: &Grid, right: &Grid) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

fn normalised(weights: Grid) -> Grid {
    let total: f64 = weights.iter().sum();
    weights.map(|weight| weight / total)
}

impl Slopes {
    pub fn add(&mut self, &Reading { at, slope, precision, half_width }: &Reading) {
        self.precision += precision;
        self.at += precision * at;
        self.at_squared += precision * at * at;
        self.slope += precision * slope;
        self.at_times_slope += precision * at * slope;
        self.half_width_squared += precision * half_width * half_width;
    }

    /// How far a lopsided curve can fool probes as wide as these were.
    fn bias(&self) -> f64 {
        LOPSIDEDNESS * self.half_width_squared / (self.precision + TINY)
    }

    /// The deviation that noise alone gives a parameter's position. A flat parameter makes a random walk
    /// of variance `walk`; the sharper it is, the closer it is held.
    pub fn noise(&self, belief: &Belief, walk: f64) -> f64 {
        // Twice the pull of a perfect estimator: an average of iterates also lags, which holds it back.
        const PULL: f64 = 8.0;
        let variances = array::from_fn(|index| {
            walk / (1.0 + walk * PULL * exp(2.0 * log_curvature(index)) * self.precision)
        });
        libm::hypot(dot(&belief.curvatures, &variances).sqrt(), self.bias())
    }

    fn likelihoods(&self) -> Likelihoods {
        let precision = self.precision + TINY;
        let (mean_at, mean_slope) = (self.at / precision, self.slope / precision);
        let scatter = self.at_squared - self.at * mean_at;
        let covariation = self.at_times_slope - self.at * mean_slope;
        let log_likelihood = |index: usize, distance: f64| {
            let curvature = exp(log_curvature(index));
            let distance_squared = (distance * distance).min(MOST_USUAL_LOSS / curvature);
            let best_variance = self.bias() * self.bias() + distance_squared;
            let fall = 2.0 * curvature;
            let slope_at_start = mean_slope + fall * mean_at;
            let variance = 1.0 / precision + fall * fall * best_variance;
            let fit_of_fall = -fall * covariation - fall * fall * scatter / 2.0;
            fit_of_fall - (slope_at_start * slope_at_start / variance + log(variance)) / 2.0
        };
        let logs: [Grid; 3] = [0.0, USUAL_DISTANCE, GUESS_DISTANCE]
            .map(|distance| array::from_fn(|index| log_likelihood(index, distance)));
        let top = logs.as_flattened().iter().copied().fold(f64::MIN, f64::max);
        let [if_best, if_off, if_guessed] = logs.map(|grid| grid.map(|value| exp(value - top)));
        Likelihoods { if_best, if_off, if_guessed }
    }
}

impl Belief {
    /// The geometric mean of the curvatures that fit.
    pub fn curvature(&self) -> f64 {
        exp(dot(&self.curvatures, &array::from_fn(log_curvature)))
    }
}

/// One hypothesis of what the parameters have in common.
struct Population {
    curvatures: Grid,
    starts: Starts,
    log_weight: f64,
}

impl Population {
    /// The share of the parameters that are off, and the likelihoods of such a one.
    fn off<'a>(&self, likelihoods: &'a Likelihoods) -> (f64, &'a Grid) {
        match self.starts {
            Starts::Near { share_off } => (share_off, &likelihoods.if_off),
            Starts::Guessed => (1.0, &likelihoods.if_guessed),
        }
    }

    /// The probability of a parameter's readings if it is at its best, and if it is off.
    fn explains(&self, likelihoods: &Likelihoods) -> [f64; 2] {
        let (share, if_off) = self.off(likelihoods);
        [(1.0 - share) * dot(&self.curvatures, &likelihoods.if_best), share * dot(&self.curvatures, if_off)]
    }
}

/// Every hypothesis, weighted by its prior and by how well it explains all the readings.
fn populations(all: &[Likelihoods]) -> Vec<Population> {
    let usual_log_median = log(USUAL_TOTAL_CURVATURE / all.len() as f64);
    let mut populations = Vec::new();
    for log_median in (0..CURVATURES).step_by(2).map(log_curvature) {
        let around_median = |index| heavy_tailed((log_curvature(index) - log_median) / LOG_CURVATURE_SPREAD);
        let curvatures = normalised(array::from_fn(around_median));
        let median_weight = heavy_tailed((log_median - usual_log_median) / LOG_MEDIAN_SPREAD);
        for (starts, starts_weight) in STARTS {
            let mut population = Population { curvatures, starts, log_weight: 0.0 };
            let fit: f64 = all.iter().map(|one| log(population.explains(one).iter().sum())).sum();
            population.log_weight = log(median_weight * starts_weight) + fit;
            populations.push(population);
        }
    }
    populations
}

/// A belief for each parameter, in which the others' readings play a part.
pub fn beliefs<'a>(slopes: impl Iterator<Item = &'a Slopes>) -> Vec<Belief> {
    let all: Vec<_> = slopes.map(Slopes::likelihoods).collect();
    let populations = populations(&all);
    let top = populations.iter().map(|population| population.log_weight).fold(f64::MIN, f64::max);
    let weights: Vec<_> = populations.iter().map(|population| exp(population.log_weight - top)).collect();
    let total: f64 = weights.iter().sum();
    let shared_curvatures = array::from_fn(|index| {
        populations
            .iter()
            .zip(&weights)
            .map(|(population, weight)| weight * population.curvatures[index])
            .sum()
    });
    let belief = |likelihoods: &Likelihoods| {
        let mut belief =
            Belief { off: 0.0, has_own_evidence: false, guessed: 0.0, curvatures: [0.0; CURVATURES] };
        for (population, weight) in populations.iter().zip(&weights) {
            let [if_best, if_off] = population.explains(likelihoods);
            if population.starts == Starts::Guessed {
                belief.guessed += weight / total;
            }
            let weight = weight / total / (if_best + if_off);
            let (share, likelihoods_if_off) = population.off(likelihoods);
            belief.off += weight * if_off;
            for (index, probability) in belief.curvatures.iter_mut().enumerate() {
                let likelihood =
                    (1.0 - share) * likelihoods.if_best[index] + share * likelihoods_if_off[index];
                *probability += weight * population.curvatures[index] * likelihood;
            }
        }
        let fit = |likelihoods: &Grid| dot(&shared_curvatures, likelihoods);
        belief.has_own_evidence = fit(&likelihoods.if_off).max(fit(&likelihoods.if_guessed))
            > LEAST_ODDS * fit(&likelihoods.if_best);
        belief
    };
    all.iter().map(belief).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Exact slopes of a bowl, read at a few places.
    fn bowl(curvature: f64, best: f64) -> Slopes {
        let mut slopes = Slopes::default();
        for at in [-0.1, 0.0, 0.1, 0.2] {
            slopes.add(&Reading {
                at,
                slope: 2.0 * curvature * (best - at),
                precision: 0.1,
                half_width: 0.1,
            });
        }
        slopes
    }

    #[test]
    fn clear_slopes_give_the_curvature_and_tell_a_start_that_is_off() {
        let beliefs = beliefs([bowl(400.0, 0.15), bowl(120.0, 0.0)].iter());
        assert!((beliefs[0].curvature() / 400.0 - 1.0).abs() < 0.1, "{}", beliefs[0].curvature());
        assert!((beliefs[1].curvature() / 120.0 - 1.0).abs() < 0.1, "{}", beliefs[1].curvature());
        assert!(beliefs[0].off > 0.99 && beliefs[1].off < 0.3, "{} {}", beliefs[0].off, beliefs[1].off);
    }

    #[test]
    fn starts_are_taken_for_guesses_only_if_many_are_far_off() {
        let guessed = |bests: [f64; 12]| beliefs(bests.map(|best| bowl(300.0, best)).iter())[0].guessed;
        assert!(guessed(array::from_fn(|index| [0.3, -0.35][index % 2])) > 0.95);
        assert!(guessed(array::from_fn(|index| [0.1, -0.1][index % 2])) < 0.05);
        assert!(guessed(array::from_fn(|index| if index == 0 { 0.35 } else { 0.0 })) < 0.05);
    }
}
