//! A node of the main search, up to where its moves are tried.

use std::sync::atomic::Ordering::Relaxed;

use super::MAX_PLY;
use super::score::{TABLEBASE_WIN, is_decided, mated_at};
use super::statistics::Observer;
use super::table::{Bound, Entry};
use super::worker::Worker;
use crate::board::{Move, Position};
use crate::params::Params;

/// From this fifty-move clock on, stored scores may ignore a coming draw.
const CLOCK_NEARLY_FULL: u16 = 90;
/// A tablebase result is stored as if searched this much deeper.
const TABLEBASE_DEPTH_BONUS: i32 = 6;

pub(super) trait NodeType {
    const IS_PV: bool;
    const IS_ROOT: bool = false;
}

pub(super) struct Root;
pub(super) struct Pv;
pub(super) struct NonPv;

impl NodeType for Root {
    const IS_PV: bool = true;
    const IS_ROOT: bool = true;
}

impl NodeType for Pv {
    const IS_PV: bool = true;
}

impl NodeType for NonPv {
    const IS_PV: bool = false;
}

/// What a node is asked.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub(super) alpha: i32,
    pub(super) beta: i32,
    pub(super) depth: i32,
    pub(super) ply: usize,
    /// A cutoff is expected.
    pub(super) is_cut: bool,
    /// Left out, to see whether it is the only good move.
    pub(super) excluded: Option<Move>,
}

impl Request {
    /// Does the score reach `beta`?
    #[inline(always)]
    pub(super) fn test(beta: i32, depth: i32, ply: usize, is_cut: bool) -> Self {
        Self { alpha: beta - 1, beta, depth, ply, is_cut, excluded: None }
    }

    #[inline(always)]
    pub(super) fn window(alpha: i32, beta: i32, depth: i32, ply: usize) -> Self {
        Self { alpha, beta, depth, ply, is_cut: false, excluded: None }
    }
}

/// A request, with what was found out before trying moves.
pub(super) struct Node<'p> {
    pub(super) position: &'p Position,
    pub(super) alpha: i32,
    pub(super) beta: i32,
    pub(super) depth: i32,
    pub(super) ply: usize,
    pub(super) is_cut: bool,
    pub(super) excluded: Option<Move>,
    pub(super) entry: Option<Entry>,
    /// Legal.
    pub(super) table_move: Option<Move>,
    pub(super) was_pv: bool,
    /// The evals mean nothing in check.
    pub(super) raw_eval: i32,
    pub(super) eval: i32,
    /// The eval, or the table's score where that is known to be nearer the truth.
    pub(super) estimate: i32,
    /// The eval is higher than on this side's previous turn.
    pub(super) improving: bool,
}

impl<P: Params, O: Observer> Worker<'_, P, O> {
    pub(super) fn search<N: NodeType>(&mut self, position: &Position, request: Request) -> i32 {
        let Request { mut alpha, mut beta, depth, ply, is_cut, excluded } = request;
        if N::IS_PV {
            self.state.lines[ply].clear();
        }
        let full_width = self.full_width_plies(ply);
        let depth = depth.max(full_width);
        if depth <= 0 {
            return self.quiescence(position, alpha, beta, ply, true);
        }
        if !N::IS_ROOT {
            if let Some(score) = self.trivial_score(position, ply) {
                return score;
            }
            if alpha < self.draw_score(ply) && self.can_repeat(position, ply) {
                alpha = self.draw_score(ply);
            }
            // No mate from here can beat one that is already known to be quicker.
            (alpha, beta) = (alpha.max(mated_at(ply)), beta.min(-mated_at(ply + 1)));
            if alpha >= beta {
                return alpha;
            }
        }

        let entry = if excluded.is_none() { self.table.probe(position.key(), ply) } else { None };
        // An entry may come from a search that pruned here, so it can't stand for one that must try every move.
        if let Some(entry) = entry.filter(|entry| !N::IS_PV && full_width <= 0 && entry.depth >= depth)
            && entry.bound.settles(entry.score, beta)
            && position.halfmove_clock() < CLOCK_NEARLY_FULL
        {
            return entry.score;
        }
        let stored_move = if N::IS_ROOT {
            Some(self.state.root.current_best().mv)
        } else {
            entry.and_then(|entry| entry.mv)
        };
        let mut node = Node {
            position,
            alpha,
            beta,
            depth: depth.min(MAX_PLY as i32),
            ply,
            is_cut,
            excluded,
            entry,
            table_move: stored_move.filter(|&mv| position.is_legal(mv)),
            was_pv: N::IS_PV || entry.is_some_and(|entry| entry.was_pv),
            raw_eval: 0,
            eval: 0,
            estimate: 0,
            improving: false,
        };
        if !N::IS_ROOT
            && let Some(score) = self.tablebase_score(&node)
        {
            return score;
        }

        self.evaluate_node(&mut node);
        self.frame(ply + 1).killer = None;
        self.frame(ply + 2).cutoffs = 0;
        self.frame(ply).double_extensions = self.before(ply, 1).double_extensions;
        if !N::IS_ROOT && !position.in_check() && excluded.is_none() {
            self.learn_from_eval(&node);
            node.depth += self.hindsight_depth(&node);
            if !N::IS_PV
                && let Some(score) = self.prune_node(&node)
            {
                if full_width <= 0 {
                    return score;
                }
                node.depth = full_width;
            }
        }
        if !N::IS_PV
            && full_width <= 0
            && position.halfmove_clock() < CLOCK_NEARLY_FULL
            && let Some(score) = self.probcut_by_table(&node)
        {
            return score;
        }
        if self.needs_iir::<N>(&node) {
            node.depth -= 1;
        }
        self.search_moves::<N>(&node)
    }

    /// The score of a node that needs no search.
    #[inline(always)]
    pub(super) fn trivial_score(&mut self, position: &Position, ply: usize) -> Option<i32> {
        self.selective_depth = self.selective_depth.max(ply);
        if self.must_stop() {
            Some(0)
        } else if self.is_draw(position, ply) {
            Some(self.draw_score(ply))
        } else if ply >= MAX_PLY - 1 {
            Some(self.raw_eval(position, ply))
        } else {
            None
        }
    }

    #[inline(always)]
    fn tablebase_score(&mut self, node: &Node) -> Option<i32> {
        let outcome = self.shared.tablebase?.outcome_after_zeroing(node.position)?;
        self.shared.tablebase_hits.fetch_add(1, Relaxed);
        let score = if outcome == 0 {
            self.draw_score(node.ply)
        } else {
            outcome * (TABLEBASE_WIN - node.ply as i32)
        };
        let (eval, depth) = (self.raw_eval(node.position, node.ply), node.depth + TABLEBASE_DEPTH_BONUS);
        let entry = Entry { mv: None, score, eval, depth, bound: Bound::Exact, was_pv: node.was_pv };
        self.store(node.position, node.ply, entry);
        Some(score)
    }

    /// Fills in the evals.
    #[inline(always)]
    fn evaluate_node(&mut self, node: &mut Node) {
        let (position, ply) = (node.position, node.ply);
        if position.in_check() {
            (self.frame(ply).eval, self.frame(ply).correction) = (None, 0);
            return;
        }
        if node.excluded.is_some() {
            node.eval = self.frame(ply).eval.unwrap_or(0);
        } else {
            node.raw_eval = node.entry.map_or_else(|| self.raw_eval(position, ply), |entry| entry.eval);
            node.eval = self.corrected(position, ply, node.raw_eval);
            self.frame(ply).eval = Some(node.eval);
            self.frame(ply).correction = (node.eval - node.raw_eval).abs();
            if node.entry.is_none() {
                self.store(position, ply, Entry::eval_only(node.raw_eval, node.was_pv));
            }
        }
        node.estimate = estimate(node.eval, node.entry);
        node.improving =
            self.before(ply, 2).eval.or(self.before(ply, 4).eval).is_none_or(|earlier| node.eval > earlier);
    }
}

#[inline(always)]
pub(super) fn estimate(eval: i32, entry: Option<Entry>) -> i32 {
    let is_better = |entry: &Entry| !is_decided(entry.score) && entry.bound.settles(entry.score, eval);
    entry.filter(is_better).map_or(eval, |entry| entry.score)
}
