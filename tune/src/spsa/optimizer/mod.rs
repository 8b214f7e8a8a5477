//! The arithmetic of SPSA, with no games in it. An [`Optimizer`] hands out probes, which are two sets of values to play
//! against each other, and is told each result. `classic` is the schedule of fishtest, and `auto` ours, which learns
//! its step sizes from the `evidence`.

mod auto;
mod classic;
mod estimate;
mod evidence;
mod plan;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::fmt;

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::Parameter;
use crate::io::seeds;
use auto::Auto;
use classic::Classic;
pub use estimate::{Estimate, Verdict};
pub use plan::{ELO_PER_POINT, Plan, Probe, USUAL_GAME_NOISE};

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
