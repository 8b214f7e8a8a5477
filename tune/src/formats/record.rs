//! A labelled position, and the points of view that files give labels from.

use serde::{Deserialize, Serialize};
use temper_engine::internal::board::{Color, Move, Position};

/// From here up, a score in centipawns is a verdict and not an estimate. Engines show tablebase wins as anything
/// from 120 to 250 pawns, and mates above those.
pub const DECIDED_SCORE: i32 = 10_000;

#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub position: Position,
    /// White's share of the point, from 0 to 1.
    pub result: Option<f32>,
    /// White's centipawns. Never a mate or a tablebase win.
    pub score: Option<i32>,
    /// The reader has blended later scores of the game into it.
    pub is_passed_backward: bool,
    /// The same for all positions of a game, where the file marks games.
    pub game: Option<u64>,
    /// The move played here, or the best one.
    pub played: Option<Move>,
    /// The line it came from, or its number in a binary file.
    pub line: u64,
}

impl Record {
    pub fn new(position: Position, line: u64) -> Record {
        Record {
            position,
            result: None,
            score: None,
            is_passed_backward: false,
            game: None,
            played: None,
            line,
        }
    }

    pub fn is_labelled(&self) -> bool {
        self.result.is_some() || self.score.is_some()
    }
}

/// Whose point of view a label or score takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    White,
    Black,
    /// The side to move
    Mover,
    /// The side that has just moved
    Opponent,
}

impl Side {
    pub const ALL: [Side; 4] = [Side::White, Side::Black, Side::Mover, Side::Opponent];

    pub fn is_white_when(self, mover: Color) -> bool {
        match self {
            Side::White => true,
            Side::Black => false,
            Side::Mover => mover == Color::White,
            Side::Opponent => mover == Color::Black,
        }
    }

    /// Turns this side's result into White's, or back.
    pub fn white_result(self, result: f32, mover: Color) -> f32 {
        if self.is_white_when(mover) { result } else { 1.0 - result }
    }

    /// Turns this side's score into White's, or back.
    pub fn white_score(self, score: i32, mover: Color) -> i32 {
        if self.is_white_when(mover) { score } else { -score }
    }

    pub fn flag_value(self) -> &'static str {
        ["white", "black", "mover", "opponent"][self as usize]
    }

    pub fn description(self) -> &'static str {
        ["White's", "Black's", "the side to move's", "those of the side that has just moved"][self as usize]
    }
}

/// Names a game by what identifies it. Unlike the standard library's hashes, it never changes.
#[derive(Clone, Copy, Default)]
pub struct GameHash(u64);

impl GameHash {
    pub fn with(self, word: u64) -> GameHash {
        // The SplitMix64 step.
        let mut mixed = (self.0 ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        GameHash(mixed ^ (mixed >> 31))
    }

    pub fn with_text(self, text: &str) -> GameHash {
        text.bytes().fold(self, |hash, byte| hash.with(byte.into()))
    }

    /// The same moves get the same name in any file, so a game held twice lands on one side of a split.
    pub fn of_positions<'a>(positions: impl IntoIterator<Item = &'a Position>) -> u64 {
        positions.into_iter().fold(GameHash::default(), |hash, position| hash.with(position.key())).0
    }

    pub fn value(self) -> u64 {
        self.0
    }
}
