//! Scores: centipawns, then tablebase wins, then mates, which count plies from the root.

use std::fmt;

use super::MAX_PLY;

pub(super) const INFINITE: i32 = 32_001;
pub(super) const MATE: i32 = 32_000;
const SLOWEST_MATE: i32 = MATE - 2 * MAX_PLY as i32;
pub(super) const TABLEBASE_WIN: i32 = SLOWEST_MATE - 1;
/// The largest score that is only an estimate.
pub(super) const MAX_EVAL: i32 = TABLEBASE_WIN - 2 * MAX_PLY as i32;
/// How a tablebase win is shown.
const TABLEBASE_WIN_CP: i32 = 20_000;

pub(super) const fn is_win(score: i32) -> bool {
    score > MAX_EVAL
}

pub(super) const fn is_loss(score: i32) -> bool {
    score < -MAX_EVAL
}

pub(super) const fn is_decided(score: i32) -> bool {
    score.abs() > MAX_EVAL
}

pub(super) const fn mated_at(ply: usize) -> i32 {
    ply as i32 - MATE
}

/// For the side to move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score(pub(super) i32);

impl Score {
    /// Where the tablebases know the root's outcome, only a mate says more.
    pub(super) fn shown(score: i32, root_outcome: Option<i32>) -> Self {
        Self(root_outcome.filter(|_| !is_decided(score)).map_or(score, |outcome| outcome * TABLEBASE_WIN))
    }

    /// `None` for a mate.
    pub fn centipawns(self) -> Option<i32> {
        match self.0.abs() {
            SLOWEST_MATE.. => None,
            size if size > MAX_EVAL => Some(self.0.signum() * (TABLEBASE_WIN_CP - (TABLEBASE_WIN - size))),
            _ => Some(self.0),
        }
    }

    /// Negative if the side to move gets mated, and 0 if it already is.
    pub fn mate_in_moves(self) -> Option<i32> {
        (self.0.abs() >= SLOWEST_MATE).then(|| self.0.signum() * ((MATE - self.0.abs() + 1) / 2))
    }
}

/// As in a UCI `info` line.
impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.mate_in_moves() {
            Some(moves) => write!(formatter, "mate {moves}"),
            None => write!(formatter, "cp {}", self.centipawns().unwrap_or_default()),
        }
    }
}
