//! The conditions of play.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::limit::Limit;
use super::tablebase::Syzygy;
use super::time_control::seconds;

const ONE_SIDED: &str = "one-sided";
const ANY_SIGN: &str = "any-sign";

/// What the game flags of a command come to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GameSettings {
    /// For players that name none of their own.
    pub limit: Limit,
    /// `None` for the built-in openings.
    pub book: Option<PathBuf>,
    pub rules: Rules,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub resign: Option<Resign>,
    pub draw: Option<Draw>,
    /// A draw after this many moves by each side, the opening aside.
    pub max_moves: Option<u32>,
    /// `draw` and `max_moves` count moves from the position that the opening starts in.
    #[serde(default)]
    pub counts_from_start: bool,
    pub syzygy: Option<Syzygy>,
    /// Under a node or depth limit, an engine that takes longer over a move has hung.
    pub move_timeout_ms: u64,
    /// How far a timed player may overrun before it loses.
    pub time_margin_ms: u64,
    /// Before each game.
    #[serde(default)]
    pub pause_ms: u64,
    /// For data: the chance that a move in a calm position is made at random.
    #[serde(default)]
    pub exploration: f64,
}

/// A player loses once it has put itself `score` cp behind for `moves` moves in a row.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resign {
    pub moves: u32,
    pub score: u32,
    /// Otherwise the opponent must have put itself as far ahead, for as long.
    #[serde(default)]
    pub one_sided: bool,
    /// Only the last score must be the loser's. The others count by their size, whoever they favour.
    #[serde(default)]
    pub any_sign: bool,
}

/// A draw after move `from_move`, once both have scored within `score` cp for `moves` moves each.
/// A capture or a pawn's move starts the count again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    pub from_move: u32,
    pub moves: u32,
    pub score: u32,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            resign: Some(Resign { moves: 3, score: 600, one_sided: false, any_sign: false }),
            draw: Some(Draw { from_move: 40, moves: 8, score: 10 }),
            max_moves: None,
            counts_from_start: false,
            syzygy: None,
            move_timeout_ms: 60_000,
            time_margin_ms: 100,
            pause_ms: 0,
            exploration: 0.0,
        }
    }
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.resign {
            Some(Resign { moves, score, one_sided, any_sign }) => {
                let sides = if one_sided {
                    ", one-sided"
                } else if any_sign {
                    ", of any sign"
                } else {
                    ""
                };
                write!(f, "resign after {moves} moves at {score} cp{sides}; ")?;
            }
            None => write!(f, "no resigning; ")?,
        }
        match self.draw {
            Some(Draw { from_move, moves, score }) => {
                write!(f, "draw from move {from_move} after {moves} moves within {score} cp; ")?;
            }
            None => write!(f, "no adjudicated draws; ")?,
        }
        if let Some(moves) = self.max_moves {
            write!(f, "draw after {moves} moves; ")?;
        }
        if self.counts_from_start {
            write!(f, "moves count from the start of the opening; ")?;
        }
        if self.exploration > 0.0 {
            write!(f, "a chance of {} for a random move; ", self.exploration)?;
        }
        if self.pause_ms > 0 {
            write!(f, "{} ms between games; ", self.pause_ms)?;
        }
        if let Some(syzygy) = &self.syzygy {
            write!(f, "{syzygy}; ")?;
        }
        write!(f, "move timeout {} s; time margin {} ms", seconds(self.move_timeout_ms), self.time_margin_ms)
    }
}

fn numbers<const N: usize>(text: &str) -> Option<[u32; N]> {
    let numbers: Option<Vec<u32>> = text.split(',').map(|field| field.trim().parse().ok()).collect();
    numbers?.try_into().ok()
}

impl FromStr for Resign {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_word = |(_, word): &(&str, &str)| [ONE_SIDED, ANY_SIGN].contains(&word.trim());
        let (rest, word) = text.rsplit_once(',').filter(is_word).unwrap_or((text, ""));
        let [one_sided, any_sign] = [ONE_SIDED, ANY_SIGN].map(|known| word.trim() == known);
        match numbers(rest) {
            Some([moves @ (1..), score @ (1..)]) => Ok(Self { moves, score, one_sided, any_sign }),
            _ => Err("expected MOVES,CP with both above 0, such as 3,600 or 3,600,one-sided"),
        }
    }
}

impl FromStr for Draw {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match numbers(text) {
            Some([from_move, moves @ (1..), score]) => Ok(Self { from_move, moves, score }),
            _ => Err("expected FROM,MOVES,CP with MOVES above 0, such as 40,8,10"),
        }
    }
}
