//! A running player, in this process or another.

use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use temper_engine::internal::board::Game;

use super::{Clock, GameEnd, PlayedMove};
use crate::games::book::Opening;

/// The value of a parameter or an option.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Int(i64),
    Float(f64),
}

pub trait RunningEngine: Send {
    /// Forgets all earlier games, and takes on `values`. It is on no clock.
    fn new_game(&mut self, values: &[(String, Value)], chess960: bool) -> Result<()>;

    /// The move is not yet checked for legality.
    fn think(&mut self, turn: &Turn) -> Result<PlayedMove, Fault>;

    /// Whether a game may be adjudicated by them.
    fn has_sound_scores(&self) -> bool {
        true
    }

    /// If the player ponders: the reply that it expects to its last move.
    fn expected_reply(&self) -> Option<&str> {
        None
    }

    /// Starts to think about `turn`, which may never come, and returns at once.
    fn ponder(&mut self, _turn: &Turn) {}

    /// Ends any pondering, since the game is over.
    fn end_game(&mut self) {}
}

/// All that a player is told when it is to move.
pub struct Turn<'a> {
    pub game: &'a Game,
    pub opening: &'a Opening,
    pub played: &'a [PlayedMove],
    pub clock: &'a Clock,
    pub opponent_clock: &'a Clock,
}

/// Misbehaviour that forfeits a game. The text follows the engine's name.
#[derive(Debug, thiserror::Error)]
#[error("{detail}")]
pub struct Fault {
    pub ending: GameEnd,
    pub detail: String,
}

impl<'a> Turn<'a> {
    /// The first move after `opening`, which led to `game`, with no opponent.
    pub fn alone(game: &'a Game, opening: &'a Opening, clock: &'a Clock) -> Self {
        Self { game, opening, played: &[], clock, opponent_clock: clock }
    }
}

impl Fault {
    pub fn new(ending: GameEnd, detail: impl Into<String>) -> Self {
        Self { ending, detail: detail.into() }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
        }
    }
}
