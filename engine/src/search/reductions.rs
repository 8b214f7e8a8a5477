//! Searching late moves less deeply, and again if they surprise.

use super::UNIT;
use super::candidate::Candidate;
use super::history::HISTORY_MAX;
use super::node::{Node, NodeType, NonPv, Request};
use super::statistics::{Observer, Statistics};
use super::table::Bound;
use super::worker::Worker;
use crate::board::Position;
use crate::params::Params;

/// At the next ply. They suggest that the remaining moves are as easy to refute.
const MANY_CUTOFFS: i32 = 3;

impl<P: Params, O: Observer> Worker<'_, P, O> {
    /// For the `number`th move, in multiples of `1 / UNIT` of a ply.
    #[inline(always)]
    pub(super) fn base_reduction(&self, depth: i32, number: i32) -> i32 {
        self.params.lmr_base()
            + self.log(depth) * self.log(number) / UNIT * self.params.lmr_log_factor() / UNIT
    }

    /// In whole plies.
    #[inline(always)]
    fn reduction<N: NodeType>(&self, node: &Node, candidate: &Candidate, alpha: i32) -> i32 {
        let params = self.params;
        if node.depth < params.lmr_min_depth() || candidate.number == 1 {
            return 0;
        }
        let is_killer =
            [0, 2].into_iter().any(|back| self.before(node.ply, back).killer == Some(candidate.mv));
        let is_often_refuted = self.before(node.ply + 1, 0).cutoffs >= MANY_CUTOFFS;
        let searched = node.entry.filter(|entry| entry.bound != Bound::None);
        let is_table_capture = node.table_move.is_some_and(|mv| node.position.is_noisy(mv));
        let deficit = if node.position.in_check() { 0 } else { (alpha - node.eval).clamp(0, 2 * UNIT) };
        let fractional = self.base_reduction(node.depth, candidate.number)
            + params.lmr_cutoffs() * i32::from(is_often_refuted)
            - params.lmr_correction() * self.before(node.ply, 0).correction.min(UNIT) / UNIT
            - params.lmr_killer() * i32::from(is_killer)
            - params.lmr_pv() * i32::from(node.was_pv)
            - params.lmr_pv_node() * i32::from(N::IS_PV)
            + params.lmr_table_low() * i32::from(node.was_pv && searched.is_some_and(|it| it.score <= alpha))
            - params.lmr_table_deep() * i32::from(searched.is_some_and(|it| it.depth >= node.depth))
            + params.lmr_table_capture() * i32::from(is_table_capture && candidate.is_quiet)
            - params.lmr_good_capture() * i32::from(!candidate.is_quiet && !candidate.loses_material)
            - params.lmr_threat() * i32::from(candidate.is_quiet && candidate.threatens)
            + params.lmr_careless()
                * i32::from(candidate.is_careless && !candidate.threatens && !candidate.gives_check)
            + params.lmr_loss() * i32::from(candidate.is_quiet && candidate.loses_material)
            + params.lmr_deficit() * deficit / UNIT
            + params.lmr_cut_node() * i32::from(node.is_cut)
            + params.lmr_not_improving() * i32::from(!node.improving)
            - params.lmr_check() * i32::from(candidate.gives_check)
            - params.lmr_capture() * i32::from(!candidate.is_quiet)
            - params.lmr_history() * candidate.history / HISTORY_MAX;
        fractional / UNIT
    }

    /// Whether a later move beats alpha, asked as cheaply as seems safe. What the reduced search finds may change the
    /// `depth` that the move deserves.
    #[inline(always)]
    pub(super) fn scout<N: NodeType>(
        &mut self,
        node: &Node,
        candidate: &Candidate,
        child: &Position,
        depth: &mut i32,
        [alpha, best]: [i32; 2],
    ) -> i32 {
        let (params, ply) = (self.params, node.ply);
        let ask = |depth, is_cut| Request::test(-alpha, depth, ply + 1, is_cut);
        // A reduced move keeps at least one full ply.
        let reduction = self.reduction::<N>(node, candidate, alpha).min(*depth - 1);
        if reduction <= 0 {
            return -self.search::<NonPv>(child, ask(*depth, !node.is_cut));
        }
        self.frame(ply).reduction = reduction;
        let score = -self.search::<NonPv>(child, ask(*depth - reduction, true));
        self.frame(ply).reduction = 0;
        self.count(|statistics| statistics.reduced += 1);

        let shortfall = alpha - score;
        if O::PROBES_NEAR_MISSES
            && !self.is_probing()
            && (0..=Statistics::WIDEST_NEAR_MISS).contains(&shortfall)
        {
            let full = self.probe(|worker| -worker.search::<NonPv>(child, ask(*depth, !node.is_cut)));
            self.count(|statistics| statistics.add_near_miss(shortfall, full > alpha));
        }
        if shortfall < params.lmr_near_miss_margin() {
            let (reduced_depth, lead) = (*depth - reduction, score - best);
            if shortfall < 0 {
                *depth += i32::from(lead > params.lmr_deeper_margin())
                    - i32::from(lead < params.lmr_shallower_margin());
            }
            if *depth <= reduced_depth {
                return score;
            }
            self.count(|statistics| statistics.searched_again += 1);
            let score = -self.search::<NonPv>(child, ask(*depth, !node.is_cut));
            self.learn_from_second_search(node, candidate, score > alpha);
            return score;
        }
        score
    }

    /// The parent's reduction was a guess, and the eval now shows what its move did. In plies.
    #[inline(always)]
    pub(super) fn hindsight_depth(&self, node: &Node) -> i32 {
        let (params, parent) = (self.params, self.before(node.ply, 1));
        let Some(parent_eval) = parent.eval else { return 0 };
        let parents_gain = -node.eval - parent_eval;
        if parent.reduction >= params.hindsight_extend_reduction()
            && parents_gain > params.hindsight_extend_margin()
        {
            1
        } else if parent.reduction >= params.hindsight_reduce_reduction()
            && -parents_gain > params.hindsight_reduce_margin()
        {
            -i32::from(node.depth > 1)
        } else {
            0
        }
    }

    /// Internal iterative reduction: a node that matters but has no table move is cheaper to search shallowly first.
    #[inline(always)]
    pub(super) fn needs_iir<N: NodeType>(&self, node: &Node) -> bool {
        (N::IS_PV || node.is_cut)
            && node.depth >= self.params.iir_min_depth().max(2)
            && node.table_move.is_none()
            && node.excluded.is_none()
    }

    #[inline(always)]
    pub(super) fn count(&mut self, update: impl FnOnce(&mut Statistics)) {
        if !self.is_probing() {
            self.observer.count(update);
        }
    }
}
