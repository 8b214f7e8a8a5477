//! The moves at the root, and what is known of each.

use std::cmp::Reverse;

use arrayvec::ArrayVec;

use super::MAX_PLY;
use super::score::INFINITE;
use super::table::Bound;
use super::vote::Ballot;
use crate::board::{MAX_MOVES, Move};
use crate::memory;

pub(super) type Line = ArrayVec<Move, MAX_PLY>;

#[derive(Clone, Copy)]
pub(super) struct RootMove {
    pub(super) mv: Move,
    /// In the search under way; `-INFINITE` for a move that is only known not to be the best.
    pub(super) rank_score: i32,
    /// The latest score, with its bound and depth.
    pub(super) score: i32,
    pub(super) bound: Bound,
    pub(super) depth: i32,
    pub(super) nodes: u64,
    /// Its place in `RootMoves::lines`.
    slot: u16,
}

/// Best first. With `MultiPV`, those before `settled` already have their lines at this depth.
pub(super) struct RootMoves {
    pub(super) moves: Vec<RootMove>,
    pub(super) settled: usize,
    /// The last depth that was completed. It is set when the search ends.
    pub(super) depth: i32,
    /// Kept apart, since a very short search would spend a tenth of its time on moving them.
    lines: Box<[Line; MAX_MOVES]>,
}

impl RootMoves {
    pub(super) fn new() -> Self {
        Self {
            moves: Vec::with_capacity(MAX_MOVES),
            settled: 0,
            depth: 0,
            lines: memory::filled(Line::new()),
        }
    }

    /// `score` stands in until a move has been searched.
    pub(super) fn reset(&mut self, moves: &[Move], score: i32) {
        self.moves.clear();
        for (slot, &mv) in (0..).zip(moves) {
            let (rank_score, bound) = (-INFINITE, Bound::Exact);
            self.moves.push(RootMove { mv, rank_score, score, bound, depth: 0, nodes: 0, slot });
            self.set_line(self.moves.len() - 1, &[]);
        }
        self.settled = 0;
    }

    pub(super) fn current_best(&self) -> &RootMove {
        &self.moves[self.settled]
    }

    pub(super) fn ballot(&self) -> Ballot {
        Ballot { mv: self.moves[0].mv, score: self.moves[0].score, depth: self.depth }
    }

    /// Its place in `moves`, unless it is settled or left out.
    #[inline(always)]
    pub(super) fn candidate(&self, mv: Move) -> Option<usize> {
        Some(self.settled + self.moves[self.settled..].iter().position(|root_move| root_move.mv == mv)?)
    }

    /// The move at this place, and the best replies.
    pub(super) fn line(&self, place: usize) -> &[Move] {
        &self.lines[usize::from(self.moves[place].slot)]
    }

    pub(super) fn set_line(&mut self, place: usize, replies: &[Move]) {
        let RootMove { mv, slot, .. } = self.moves[place];
        let line = &mut self.lines[usize::from(slot)];
        line.clear();
        line.push(mv);
        line.extend(replies.iter().copied());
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
