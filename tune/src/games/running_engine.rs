//! A running player, in this process or another.

use anyhow::Result;
use temper_engine::internal::board::Game;

use super::clock::Clock;
use super::in_process::InProcess;
use super::uci::UciEngine;
use super::{Cancel, GameEnd, Opening, PlayedMove, Player, Program, Value};

pub trait RunningEngine: Send {
    /// Forgets all earlier games, and takes on `values`. It is on no clock.
    fn new_game(&mut self, values: &[(String, Value)], chess960: bool) -> Result<()>;

    /// The move is not yet checked for legality.
    fn think(&mut self, turn: &Turn) -> Result<PlayedMove, Fault>;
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

/// Keeps a player running from one game to the next, and starts it again when it must.
#[derive(Default)]
pub struct EngineSlot(Option<Box<dyn RunningEngine>>);

impl EngineSlot {
    /// The player, ready for a new game. `player` must be the same on every call.
    pub fn ready(
        &mut self,
        player: &Player,
        values: &[(String, Value)],
        chess960: bool,
        cancel: &Cancel,
    ) -> Result<&mut dyn RunningEngine> {
        // One that died between games has forfeited nothing.
        let running =
            self.0.take().and_then(|mut running| running.new_game(values, chess960).ok().map(|()| running));
        let contender = match running {
            Some(running) => running,
            None => {
                let mut fresh = start(player, cancel)?;
                fresh.new_game(values, chess960)?;
                fresh
            }
        };
        Ok(self.0.insert(contender).as_mut())
    }

    /// Ends the player after a fault.
    pub fn evict(&mut self) {
        self.0 = None;
    }
}

fn start(player: &Player, cancel: &Cancel) -> Result<Box<dyn RunningEngine>> {
    Ok(match &player.program {
        Program::Temper(params) => Box::new(InProcess::new(params, player, cancel)?),
        Program::Uci(program) => Box::new(UciEngine::start(program, &player.options, cancel)?),
    })
}
