//! What a file's scores count in.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::record::DECIDED_SCORE;

/// In any unit, mates and "no score" lie just below the largest 16-bit number.
const RESERVED_VALUES: f64 = 30_000.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScoreUnit {
    Cp,
    Pawns,
    /// This many to a pawn.
    PerPawn(f64),
}

impl ScoreUnit {
    /// The endgame value of a pawn in the Stockfish that defined binpack and `.plain`.
    pub const STOCKFISH: ScoreUnit = ScoreUnit::PerPawn(208.0);

    /// `None` for a mate, a tablebase win or a placeholder.
    pub fn centipawns(self, score: f64) -> Option<i32> {
        let centipawns = match self {
            ScoreUnit::Cp => score,
            ScoreUnit::Pawns => score * 100.0,
            ScoreUnit::PerPawn(units) => score * 100.0 / units,
        }
        .round();
        (score.abs() < RESERVED_VALUES && centipawns.abs() < f64::from(DECIDED_SCORE))
            .then_some(centipawns as i32)
    }
}

impl fmt::Display for ScoreUnit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            ScoreUnit::Cp => f.write_str("centipawns"),
            ScoreUnit::Pawns => f.write_str("pawns"),
            ScoreUnit::PerPawn(units) => write!(f, "units of {units} to a pawn"),
        }
    }
}
