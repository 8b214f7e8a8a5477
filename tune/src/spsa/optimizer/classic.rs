//! The schedule of fishtest and OpenBench.

use serde::{Deserialize, Serialize};

use super::Estimate;
use super::plan::{BAND_DEVIATIONS, Plan, Probe};
use crate::spsa::Parameter;
use crate::spsa::parameter::MIN_INTEGER_PROBE;

const ALPHA: f64 = 0.602;
const GAMMA: f64 = 0.101;
/// The stability constant A, as a share of the iterations.
const STABILITY: f64 = 0.1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Classic {
    theta: Vec<f64>,
    /// The variance of a random walk with the steps that were taken.
    squared_steps: Vec<f64>,
}

/// c_k
fn probe_size(parameter: &Parameter, iterations: u64, k: u64) -> f64 {
    let size = parameter.c_end * libm::pow(iterations as f64 / k as f64, GAMMA);
    if parameter.integer { size.max(MIN_INTEGER_PROBE) } else { size }
}

/// a_k
fn gain(parameter: &Parameter, iterations: u64, k: u64) -> f64 {
    let stability = STABILITY * iterations as f64;
    let decay = libm::pow((stability + iterations as f64) / (stability + k as f64), ALPHA);
    parameter.r_end * parameter.c_end * parameter.c_end * decay
}

impl Classic {
    pub fn new(parameters: &[Parameter]) -> Self {
        let theta = parameters.iter().map(|parameter| parameter.start).collect();
        Self { theta, squared_steps: vec![0.0; parameters.len()] }
    }

    /// The centre and half-width of a probe.
    pub fn aim(&self, index: usize, parameter: &Parameter, plan: &Plan, iteration: u64) -> (f64, f64) {
        (self.theta[index], probe_size(parameter, plan.iterations, iteration))
    }

    pub fn learn(&mut self, parameters: &[Parameter], plan: &Plan, probe: &Probe, wins_minus_losses: f64) {
        let (iterations, k) = (plan.iterations, probe.iteration);
        for (index, parameter) in parameters.iter().enumerate() {
            let direction = (probe.sides[0][index] - probe.sides[1][index]).signum();
            let step =
                gain(parameter, iterations, k) / probe_size(parameter, iterations, k) * wins_minus_losses;
            self.theta[index] = parameter.clamp(self.theta[index] + step * direction);
            self.squared_steps[index] += step * step;
        }
    }

    pub fn estimates(&self, parameters: &[Parameter], plan: &Plan, done: u64) -> Vec<Estimate> {
        let estimate = |(index, parameter): (usize, &Parameter)| Estimate {
            iterate: self.theta[index],
            found: self.theta[index],
            noise: BAND_DEVIATIONS * self.squared_steps[index].sqrt(),
            value: self.theta[index],
            probe: probe_size(parameter, plan.iterations, done.max(1)),
        };
        parameters.iter().enumerate().map(estimate).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Optimizer, Schedule};
    use super::*;

    fn reference() -> Parameter {
        Parameter { c_end: 10.0, r_end: 0.002, ..Parameter::new("margin", false, 100.0, 0.0, 200.0) }
    }

    #[test]
    fn the_schedule_matches_the_reference_values() {
        for (k, c, a) in [(1, 21.547854, 0.844587), (1000, 10.725166, 0.288072), (2000, 10.0, 0.2)] {
            assert!((probe_size(&reference(), 2000, k) - c).abs() < 1e-6, "c at {k}");
            assert!((gain(&reference(), 2000, k) - a).abs() < 1e-6, "a at {k}");
        }
    }

    #[test]
    fn a_step_follows_the_sum_of_the_batch_and_is_clamped() {
        let plan = Plan { iterations: 2000, pairs: 8, in_flight: 1, seed: 1 };
        let mut optimizer = Optimizer::new(vec![reference()], Schedule::Classic, plan);
        let [first, second] = optimizer.ask().unwrap().sides.clone().map(|side| side[0]);
        assert!(((first - second).abs() / 2.0 - 21.547854).abs() < 1e-3);
        optimizer.tell(5.0);
        let expected = 100.0 + 0.844587 / 21.547854 * 5.0 * (first - second).signum();
        assert!((optimizer.estimates()[0].value - expected).abs() < 1e-6);

        optimizer.ask();
        optimizer.tell(1e6);
        assert!([0.0, 200.0].contains(&optimizer.estimates()[0].value));
    }
}
