//! The unit of work: games to play, described in full, and their results.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{GameRecord, Opening, Player, Rules};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Int(i64),
    Float(f64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    pub player: Arc<Player>,
    /// For this job only: elements of the parameter set in process, options of a UCI program.
    pub values: Vec<(String, Value)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// Two seats play each opening twice, with colours swapped. One plays itself, once.
    pub seats: Vec<Seat>,
    pub openings: Vec<Opening>,
    pub rules: Rules,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobResult {
    /// In the order of the openings; the first seat has White first.
    pub games: Vec<GameRecord>,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
        }
    }
}

impl Seat {
    pub fn new(player: &Arc<Player>) -> Self {
        Self { player: Arc::clone(player), values: Vec::new() }
    }
}

impl Job {
    pub fn pairs(seats: [Seat; 2], openings: Vec<Opening>, rules: Rules) -> Self {
        Self { seats: seats.into(), openings, rules }
    }

    pub fn self_play(seat: Seat, openings: Vec<Opening>, rules: Rules) -> Self {
        Self { seats: vec![seat], openings, rules }
    }

    pub fn game_count(&self) -> usize {
        self.seats.len() * self.openings.len()
    }

    /// The opening of the `index`-th game, and the seat that has White in it.
    pub(super) fn game(&self, index: usize) -> (&Opening, usize) {
        (&self.openings[index / self.seats.len()], index % self.seats.len())
    }
}

impl JobResult {
    /// The first seat's.
    pub fn wins_minus_losses(&self) -> i64 {
        self.games.iter().map(|game| game.half_points() as i64 - 1).sum()
    }

    /// The first seat's half points, 0 to 4, in each pair.
    pub fn pair_scores(&self) -> impl Iterator<Item = usize> {
        self.games.chunks_exact(2).map(|pair| pair.iter().map(GameRecord::half_points).sum())
    }
}
