//! What both schedules work with: a budget of games, their noise, and probes.

use serde::{Deserialize, Serialize};

/// Elo per unit of a game's expected wins minus losses, between near equals.
pub const ELO_PER_POINT: f64 = 800.0 / std::f64::consts::LN_10;
/// The deviation of one game's wins minus losses that is assumed until games show the real one.
pub const USUAL_GAME_NOISE: f64 = 0.62;
/// The half-width of a noise band, in deviations.
pub const BAND_DEVIATIONS: f64 = 2.0;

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
