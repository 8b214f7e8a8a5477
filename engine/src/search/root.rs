//! The moves at the root, and what is known of each.

use std::cmp::Reverse;

use arrayvec::ArrayVec;

use super::MAX_PLY;
use super::score::INFINITE;
use super::table::Bound;
use crate::board::{MAX_MOVES, Move};

pub(super) type Line = ArrayVec<Move, MAX_PLY>;

#[derive(Clone)]
pub(super) struct RootMove {
    pub(super) mv: Move,
    /// In the search under way; `-INFINITE` for a move that is only known not to be the best.
    pub(super) rank_score: i32,
    /// The latest score, with its bound, depth and line.
    pub(super) score: i32,
    pub(super) bound: Bound,
    pub(super) depth: i32,
    pub(super) line: Line,
    pub(super) nodes: u64,
}

/// Best first. With `MultiPV`, those before `settled` already have their lines at this depth.
pub(super) struct RootMoves {
    pub(super) moves: Vec<RootMove>,
    pub(super) settled: usize,
}

impl RootMoves {
    pub(super) fn new() -> Self {
        Self { moves: Vec::with_capacity(MAX_MOVES), settled: 0 }
    }

    /// `score` stands in until a move has been searched.
    pub(super) fn reset(&mut self, moves: &[Move], score: i32) {
        self.moves.clear();
        self.moves.extend(moves.iter().map(|&mv| RootMove {
            mv,
            rank_score: -INFINITE,
            score,
            bound: Bound::Exact,
            depth: 0,
            line: Line::from_iter([mv]),
            nodes: 0,
        }));
        self.settled = 0;
    }

    pub(super) fn current_best(&self) -> &RootMove {
        &self.moves[self.settled]
    }

    pub(super) fn candidate(&mut self, mv: Move) -> Option<&mut RootMove> {
        self.moves[self.settled..].iter_mut().find(|root_move| root_move.mv == mv)
    }

    pub(super) fn begin_pass(&mut self) {
        self.moves[self.settled..].iter_mut().for_each(|root_move| root_move.rank_score = -INFINITE);
    }

    /// Brings the best candidate to the front. The standard stable sort would allocate.
    pub(super) fn promote_best(&mut self) {
        let candidates = &mut self.moves[self.settled..];
        let best = (0..candidates.len()).min_by_key(|&at| Reverse(candidates[at].rank_score)).unwrap_or(0);
        candidates[..=best].rotate_right(1);
    }

    /// Files the line just finished among the settled ones.
    pub(super) fn rank_current(&mut self) {
        let score = self.current_best().score;
        let place = self.moves[..self.settled].partition_point(|better| better.score >= score);
        self.moves[place..=self.settled].rotate_right(1);
    }
}
