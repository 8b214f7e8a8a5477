//! The optimiser: it hands out probes and sees nothing but game results.

mod auto;
mod classic;
mod estimate;
mod evidence;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::fmt;

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::Parameter;
use crate::run::seeds;
use auto::Auto;
use classic::Classic;
pub use estimate::{Estimate, Verdict};

/// Elo per unit of a game's expected wins minus losses, between near equals.
pub const ELO_PER_POINT: f64 = 800.0 / std::f64::consts::LN_10;
/// The deviation of one game's wins minus losses that is assumed until games show the real one.
pub const USUAL_GAME_NOISE: f64 = 0.62;
/// The half-width of a noise band, in deviations.
const BAND_DEVIATIONS: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// Finds its own probe sizes and gains, averages, and shrinks each change by its evidence
    Auto,
    /// The schedule of fishtest and OpenBench, from each parameter's c_end and r_end
    Classic,
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::Auto { "auto" } else { "classic" })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub iterations: u64,
    /// Game pairs in an iteration.
    pub pairs: u32,
    /// Probes handed out before the first result is needed.
    pub in_flight: u32,
    pub seed: u64,
}

impl Plan {
    pub fn games_per_iteration(&self) -> u64 {
        2 * u64::from(self.pairs)
    }

    pub fn games(&self) -> u64 {
        self.iterations * self.games_per_iteration()
    }
}

/// One iteration's two sets of values, to be played against each other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    /// From 1.
    pub iteration: u64,
    pub sides: [Vec<f64>; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Method {
    Auto(Auto),
    Classic(Classic),
}

/// Probe k is made from the results of probes up to k minus `in_flight`, so threads and timing change nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Optimizer {
    parameters: Vec<Parameter>,
    plan: Plan,
    done: u64,
    pending: VecDeque<Probe>,
    method: Method,
}

impl Optimizer {
    pub fn new(parameters: Vec<Parameter>, schedule: Schedule, plan: Plan) -> Self {
        let method = match schedule {
            Schedule::Auto => Method::Auto(Auto::new(&parameters, &plan)),
            Schedule::Classic => Method::Classic(Classic::new(&parameters)),
        };
        Self { parameters, plan, done: 0, pending: VecDeque::new(), method }
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Iterations whose results are in.
    pub fn done(&self) -> u64 {
        self.done
    }

    /// Probes that wait for a result, oldest first.
    pub fn pending(&self) -> impl Iterator<Item = &Probe> {
        self.pending.iter()
    }

    /// Changes the budget. Probes already handed out stay in it.
    pub fn set_iterations(&mut self, iterations: u64) {
        self.plan.iterations = iterations.max(self.done + self.pending.len() as u64);
    }

    /// Ends the budget here, and drops the probes in flight.
    pub fn stop(&mut self) {
        self.pending.clear();
        self.plan.iterations = self.done;
    }

    /// The next probe; `None` while the most are in flight, or when the budget is handed out.
    pub fn ask(&mut self) -> Option<&Probe> {
        let iteration = self.done + self.pending.len() as u64 + 1;
        if iteration > self.plan.iterations || self.pending.len() >= self.plan.in_flight as usize {
            return None;
        }
        let mut random = seeds::stream(self.plan.seed, iteration);
        let mut sides = [Vec::new(), Vec::new()];
        for (index, parameter) in self.parameters.iter().enumerate() {
            let (centre, half_width) = match &self.method {
                Method::Auto(auto) => auto.aim(index, parameter, random.random()),
                Method::Classic(classic) => classic.aim(index, parameter, &self.plan, iteration),
            };
            let values = parameter.straddle(centre, half_width, random.random());
            let first = usize::from(random.random::<bool>());
            sides[0].push(values[first]);
            sides[1].push(values[1 - first]);
        }
        self.pending.push_back(Probe { iteration, sides });
        self.pending.back()
    }

    /// Takes the result of the oldest pending probe, from its first side.
    pub fn tell(&mut self, wins_minus_losses: f64) {
        let probe = self.pending.pop_front().expect("a result has its probe");
        self.done += 1;
        match &mut self.method {
            Method::Auto(auto) => auto.learn(&self.parameters, &self.plan, &probe, wins_minus_losses),
            Method::Classic(classic) => {
                classic.learn(&self.parameters, &self.plan, &probe, wins_minus_losses)
            }
        }
    }

    pub fn estimates(&self) -> Vec<Estimate> {
        match &self.method {
            Method::Auto(auto) => auto.estimates(&self.parameters),
            Method::Classic(classic) => classic.estimates(&self.parameters, &self.plan, self.done),
        }
    }
}
