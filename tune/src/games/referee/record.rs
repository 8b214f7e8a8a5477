//! A finished game.

use std::fmt;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use temper_engine::internal::board::{Color, Move, Position};

use crate::games::book::Opening;

/// From the side of the player who reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Score {
    Centipawns(i32),
    /// In moves; negative when being mated.
    Mate(i32),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlayedMove {
    pub uci: String,
    pub score: Option<Score>,
    /// 0 if the engine reported none, as for `nodes`.
    pub depth: u32,
    pub nodes: u64,
    pub micros: u64,
    /// The referee chose it, and no engine was asked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_random: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GameResult {
    WhiteWins,
    Draw,
    BlackWins,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GameEnd {
    Checkmate,
    AdjudicatedWin,
    AdjudicatedDraw,
    Tablebase,
    MoveCap,
    Repetition,
    FiftyMoves,
    InsufficientMaterial,
    Stalemate,
    /// The game is drawn if the other side cannot mate.
    TimeLoss,
    Hang,
    Crash,
    Flood,
    IllegalMove,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GameRecord {
    pub opening: Opening,
    /// Which of the job's seats had White.
    pub white_seat: usize,
    /// The moves after the opening.
    pub moves: Vec<PlayedMove>,
    pub result: GameResult,
    pub ending: GameEnd,
    /// After a forfeit, what the side to move did.
    pub fault: Option<String>,
}

impl Score {
    /// On one scale, with every mate beyond every centipawn score.
    pub(super) fn ordinal(self) -> i64 {
        match self {
            Self::Centipawns(centipawns) => centipawns.into(),
            Self::Mate(1..) => i64::MAX,
            Self::Mate(_) => -i64::MAX,
        }
    }
}

impl GameResult {
    pub fn white_score(self) -> f32 {
        self.half_points(true) as f32 / 2.0
    }

    /// 0 for a loss, 1 for a draw and 2 for a win.
    pub fn half_points(self, for_white: bool) -> usize {
        match (self, for_white) {
            (Self::Draw, _) => 1,
            (Self::WhiteWins, true) | (Self::BlackWins, false) => 2,
            _ => 0,
        }
    }

    pub(super) fn loss_for(white: bool) -> Self {
        if white { Self::BlackWins } else { Self::WhiteWins }
    }
}

impl fmt::Display for GameResult {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::WhiteWins => "1-0",
            Self::Draw => "1/2-1/2",
            Self::BlackWins => "0-1",
        })
    }
}

impl GameEnd {
    /// Ended by misbehaving, not at the board.
    pub fn is_forfeit(self) -> bool {
        matches!(self, Self::TimeLoss | Self::Hang | Self::Crash | Self::Flood | Self::IllegalMove)
    }
}

impl fmt::Display for GameEnd {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Checkmate => "checkmate",
            Self::AdjudicatedWin => "adjudicated win",
            Self::AdjudicatedDraw => "adjudicated draw",
            Self::Tablebase => "tablebase",
            Self::MoveCap => "move cap",
            Self::Repetition => "repetition",
            Self::FiftyMoves => "fifty moves",
            Self::InsufficientMaterial => "insufficient material",
            Self::Stalemate => "stalemate",
            Self::TimeLoss => "loss on time",
            Self::Hang => "hang",
            Self::Crash => "crash",
            Self::Flood => "flooded output",
            Self::IllegalMove => "illegal move",
        })
    }
}

impl GameRecord {
    /// The first seat's half points.
    pub fn half_points(&self) -> usize {
        self.result.half_points(self.white_seat == 0)
    }

    /// The seat that forfeited, if one did.
    pub fn forfeited_by(&self) -> Option<usize> {
        self.ending.is_forfeit().then(|| self.white_seat ^ usize::from(!self.ends_on_whites_turn()))
    }

    pub fn ends_on_whites_turn(&self) -> bool {
        let black_starts = self.opening.start().is_ok_and(|start| start.side_to_move() == Color::Black);
        (usize::from(black_starts) + self.plies()).is_multiple_of(2)
    }

    /// With those of the opening.
    pub fn plies(&self) -> usize {
        self.opening.moves.split_ascii_whitespace().count() + self.moves.len()
    }

    /// Each move after the opening, with the position before it and the mover's score.
    pub fn replay(&self) -> Result<Vec<(Position, Move, Option<Score>)>> {
        let mut position = *self.opening.game()?.position();
        let step = |played: &PlayedMove| {
            let before = position;
            let mv = before.parse_move(&played.uci);
            let mv = mv.with_context(|| format!("{} is illegal in {}", played.uci, before.fen()))?;
            position = before.play(mv);
            Ok((before, mv, played.score))
        };
        self.moves.iter().map(step).collect()
    }
}
