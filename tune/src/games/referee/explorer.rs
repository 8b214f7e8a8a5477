//! Random moves in games that are played for data. A search meets positions after poor moves all the time, and
//! games without any would never show an eval what those are worth.

use rand::Rng;
use temper_engine::internal::board::{Game, Move, Position};

use super::{PlayedMove, Score};
use crate::io::seeds::{self, Stream};

/// Beyond this lead there is little to learn, and the game is left to end.
const LOPSIDED_CENTIPAWNS: i64 = 400;
/// After so many plies without a capture or a pawn's move, a random one would only put off a draw.
const IDLE_PLIES: u16 = 20;

pub struct Explorer {
    share: f64,
    random: Stream,
}

impl Explorer {
    /// The draws follow from `start`, so a game is the same wherever it is played.
    pub fn new(share: f64, start: &Position) -> Self {
        Self { share, random: seeds::stream(start.key(), 0) }
    }

    /// Now and then a move to play in place of the engine's, where nothing hangs before or after it.
    pub fn random_move(&mut self, game: &Game, last: Option<&PlayedMove>) -> Option<PlayedMove> {
        let (position, lead) = (game.position(), Score::ordinal(last?.score?).abs());
        let is_open = || {
            lead < LOPSIDED_CENTIPAWNS
                && position.halfmove_clock() < IDLE_PLIES
                && !position.in_check()
                && !position.can_win_material()
        };
        if self.random.random::<f64>() >= self.share || !is_open() {
            return None;
        }
        let is_safe = |position: &Position, mv: Move| !position.play(mv).can_win_material();
        let line = game.clone().play_random(1, is_safe, &mut self.random)?;
        Some(PlayedMove { uci: position.move_text(line[0], true), is_random: true, ..PlayedMove::default() })
    }
}
