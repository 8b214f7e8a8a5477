//! The checkpoint: the optimiser, and the paths that the report draws.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Settings;
use super::optimizer::Optimizer;
use crate::games::{Forfeits, JobResult};

/// The history keeps between half this many snapshots and all of them.
const MAX_SNAPSHOTS: usize = 128;

#[derive(Serialize, Deserialize)]
pub struct State {
    pub optimizer: Optimizer,
    pub forfeits: Forfeits,
    /// Spent on games, before and after any resume.
    pub seconds: f64,
    pub history: Vec<Snapshot>,
    snapshot_gap: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    pub iteration: u64,
    /// Each parameter's iterate, found value and noise.
    pub values: Vec<[f32; 3]>,
}

impl State {
    pub fn new(settings: &Settings, threads: usize) -> Result<Self> {
        let parameters = settings.target.tuned().cloned().collect();
        let optimizer = Optimizer::new(parameters, settings.schedule, settings.plan(threads)?);
        let mut state = Self {
            optimizer,
            forfeits: Forfeits::default(),
            seconds: 0.0,
            history: Vec::new(),
            snapshot_gap: 1,
        };
        state.history.push(state.snapshot());
        Ok(state)
    }

    pub fn snapshot(&self) -> Snapshot {
        let estimates = self.optimizer.estimates().into_iter();
        let values =
            estimates.map(|one| [one.iterate, one.found, one.noise].map(|value| value as f32)).collect();
        Snapshot { iteration: self.optimizer.done(), values }
    }

    pub fn record(&mut self, name: &str, result: &JobResult) -> Result<()> {
        self.forfeits.record([name; 2], result)?;
        self.optimizer.tell(result.wins_minus_losses() as f64);
        if self.optimizer.done().is_multiple_of(self.snapshot_gap) {
            self.history.push(self.snapshot());
        }
        if self.history.len() > MAX_SNAPSHOTS {
            self.snapshot_gap *= 2;
            self.history.retain(|snapshot| snapshot.iteration.is_multiple_of(self.snapshot_gap));
        }
        Ok(())
    }

    /// Fits the iterations to the time that is left, at the pace so far.
    pub fn fit_to(&mut self, budget_seconds: f64) {
        let done = self.optimizer.done();
        if self.seconds >= budget_seconds {
            self.optimizer.stop();
        } else if done > 0 {
            self.optimizer.set_iterations((done as f64 * budget_seconds / self.seconds).ceil() as u64);
        }
    }
}
