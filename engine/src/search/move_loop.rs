//! Trying a node's moves.

use std::ops::ControlFlow;

use super::UNIT;
use super::candidate::Candidate;
use super::learning::Tried;
use super::node::{Node, NodeType, Pv, Request};
use super::picker::Picker;
use super::score::{INFINITE, is_decided, mated_at};
use super::statistics::Observer;
use super::table::{Bound, Entry};
use super::worker::Worker;
use crate::board::Move;
use crate::params::Params;

impl<P: Params, O: Observer> Worker<'_, P, O> {
    #[inline(always)]
    pub(super) fn search_moves<N: NodeType>(&mut self, node: &Node) -> i32 {
        let (position, ply) = (node.position, node.ply);
        let (threats, context) = (self.threats(position, ply), self.context(ply));
        let mut picker = Picker::new(node.table_move, self.frame(ply).killer, context, &threats);
        let (mut alpha, mut best, mut best_move) = (node.alpha, -INFINITE, None);
        let (mut number, mut tried) = (0, Tried::new());

        while let Some(mv) = picker.next(position, &self.state.tables.history, self.params) {
            let place = if N::IS_ROOT { self.state.root.candidate(mv) } else { None };
            if Some(mv) == node.excluded || N::IS_ROOT && place.is_none() {
                continue;
            }
            self.prefetch_entry(position, mv);
            number += 1;
            let candidate = self.candidate(node, &threats, mv, number, picker.stage);
            if !N::IS_ROOT
                && self.may_prune_moves(node, best)
                && self.prune_move(node, &candidate, alpha, &mut picker)
            {
                continue;
            }
            let extension = match self.extension::<N>(node, &candidate) {
                ControlFlow::Continue(plies) => plies,
                ControlFlow::Break(score) => return score,
            };
            let nodes_before = self.nodes;
            let score = self.search_move::<N>(node, &candidate, extension, [alpha, best]);
            if self.stopped {
                return 0;
            }
            if let Some(place) = place {
                self.state.root.moves[place].nodes += self.nodes - nodes_before;
                if number == 1 || score > alpha {
                    self.record_root_score(place, score, Bound::of(score, node.beta, score > alpha));
                }
            }
            best = best.max(score);
            if score > alpha {
                (alpha, best_move) = (score, Some(mv));
                if N::IS_PV {
                    self.extend_line(ply, mv);
                }
                if score >= node.beta {
                    self.frame(ply).cutoffs += 1;
                    self.count(|statistics| statistics.cutoffs += 1);
                    self.count(|statistics| statistics.first_move_cutoffs += u64::from(number == 1));
                    break;
                }
            } else {
                // The list holds the early moves, whose failure says the most.
                let _ = tried.try_push(mv);
            }
            if !N::IS_ROOT && self.may_prune_moves(node, best) {
                self.narrow_quiets(node, number + 1, alpha, &mut picker);
            }
        }

        match (number, node.excluded) {
            (0, Some(_)) => node.alpha,
            (0, None) if position.in_check() => mated_at(ply),
            (0, None) => self.draw_score(ply),
            _ => {
                let best = self.tempered::<N>(node, best);
                self.finish_node::<N>(node, best, best_move, &tried);
                best
            }
        }
    }

    /// Principal variation search: only the first move, and one that beats it, gets the full window.
    #[inline(always)]
    fn search_move<N: NodeType>(
        &mut self,
        node: &Node,
        candidate: &Candidate,
        extension: i32,
        [alpha, best]: [i32; 2],
    ) -> i32 {
        let (ply, is_first) = (node.ply, candidate.number == 1);
        let mut depth = node.depth - 1 + extension;
        self.count(|statistics| statistics.moves += 1);
        self.frame(ply).double_extensions = self.before(ply, 1).double_extensions + i32::from(extension > 1);
        self.frame(ply).rfp_shift = self.rfp_shift(candidate);
        let mut child = *node.position;
        self.enter(&mut child, ply, Some(candidate.mv));
        let mut score = -INFINITE;
        if !(N::IS_PV && is_first) {
            score = self.scout::<N>(node, candidate, &child, &mut depth, [alpha, best]);
        }
        if N::IS_PV && (is_first || score > alpha) {
            score = -self.search::<Pv>(&child, Request::window(-node.beta, -alpha, depth, ply + 1));
        }
        self.leave();
        score
    }

    /// A shallow search overstates by how much it beats beta.
    #[inline(always)]
    fn tempered<N: NodeType>(&self, node: &Node, score: i32) -> i32 {
        if N::IS_ROOT || score <= node.beta || is_decided(score) || is_decided(node.beta) {
            return score;
        }
        let weight = self.params.cutoff_tempering();
        score - (score - node.beta) * weight / (weight + UNIT * node.depth).max(1)
    }

    #[inline(always)]
    fn finish_node<N: NodeType>(&mut self, node: &Node, score: i32, best_move: Option<Move>, tried: &Tried) {
        if self.is_probing() {
            return;
        }
        let bound = Bound::of(score, node.beta, best_move.is_some());
        self.learn_move_order(node, bound, best_move, tried);
        let is_whole_node = node.excluded.is_none() && !(N::IS_ROOT && self.state.root.settled > 0);
        if is_whole_node {
            self.learn_correction(node, score, bound, best_move);
            let (eval, depth, was_pv) = (node.raw_eval, node.depth, node.was_pv);
            self.store(node.position, node.ply, Entry { mv: best_move, score, eval, depth, bound, was_pv });
        }
    }

    fn extend_line(&mut self, ply: usize, mv: Move) {
        let (ours, deeper) = self.state.lines.split_at_mut(ply + 1);
        ours[ply].clear();
        ours[ply].push(mv);
        ours[ply].extend(deeper[0].iter().copied());
    }

    fn record_root_score(&mut self, place: usize, score: i32, bound: Bound) {
        let root_move = &mut self.state.root.moves[place];
        (root_move.rank_score, root_move.score) = (score, score);
        (root_move.depth, root_move.bound) = (self.root_depth, bound);
        self.state.root.set_line(place, &self.state.lines[1]);
    }
}
