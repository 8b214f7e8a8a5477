//! Giving up on whole nodes, and on single moves, that are unlikely to matter.

use super::UNIT;
use super::candidate::Candidate;
use super::history::HISTORY_MAX;
use super::node::{Node, NonPv, Request};
use super::picker::Picker;
use super::score::{is_decided, is_loss, is_win};
use super::statistics::Observer;
use super::table::{Bound, Entry};
use super::threats::Threats;
use super::worker::{Worker, exchange_values};
use crate::params::Params;

/// After a verified null move, this many quarters of its depth go without another.
const NULL_FREE_QUARTERS: i32 = 3;

impl<P: Params, O: Observer> Worker<'_, P, O> {
    /// How many plies from here must have every move tried. Pruning trusts the eval, and would hide a
    /// sacrifice or a zugzwang that mates in a few moves. So each iteration holds a much shallower exact one.
    #[inline(always)]
    pub(super) fn full_width_plies(&self, ply: usize) -> i32 {
        self.root_depth / self.params.full_width_divisor().max(1) - ply as i32
    }

    /// Not near the root, nor before a way out of mate is known, nor where zugzwang is likely.
    #[inline(always)]
    pub(super) fn may_prune_moves(&self, node: &Node, best: i32) -> bool {
        self.full_width_plies(node.ply) <= 0
            && !is_loss(best)
            && node.position.officers(node.position.side_to_move()).any()
    }

    /// For a node off the principal variation and not in check.
    #[inline(always)]
    pub(super) fn prune_node(&mut self, node: &Node) -> Option<i32> {
        if is_decided(node.beta) {
            return None;
        }
        if self.reverse_futility(node) {
            return Some(node.beta + (node.estimate - node.beta) * self.params.rfp_blend() / UNIT);
        }
        self.razor(node).or_else(|| self.null_move(node)).or_else(|| self.probcut(node))
    }

    /// So far above beta that a quiet move is unlikely to lose the lead.
    #[inline(always)]
    fn reverse_futility(&self, node: &Node) -> bool {
        let params = self.params;
        let margin = params.rfp_base()
            + (params.rfp_margin() - params.rfp_cut_node() * i32::from(node.is_cut)) * node.depth
            + self.before(node.ply, 1).rfp_shift
            + params.rfp_correction() * self.before(node.ply, 0).correction / UNIT
            - params.rfp_improving() * i32::from(node.improving);
        node.depth <= params.rfp_max_depth() && node.estimate - margin.max(0) >= node.beta
    }

    /// A move that threatens, or has often been good, leaves the opponent's lead less sure, and a blunder surer.
    #[inline(always)]
    pub(super) fn rfp_shift(&self, candidate: &Candidate) -> i32 {
        let params = self.params;
        params.rfp_threat() * i32::from(candidate.threatens)
            - params.rfp_careless() * i32::from(candidate.is_careless | candidate.loses_material)
            + params.rfp_history() * candidate.history * i32::from(candidate.is_quiet) / HISTORY_MAX
    }

    /// So far below alpha that only a capture could help.
    #[inline(always)]
    fn razor(&mut self, node: &Node) -> Option<i32> {
        if node.depth > self.params.razor_max_depth()
            || node.estimate + self.params.razor_margin() * node.depth > node.alpha
        {
            return None;
        }
        let score = self.quiescence(node.position, node.alpha, node.beta, node.ply, true);
        (score <= node.alpha).then_some(score)
    }

    /// If passing still holds beta, so will a real move, unless this is zugzwang.
    #[inline(always)]
    fn null_move(&mut self, node: &Node) -> Option<i32> {
        let (params, position, ply) = (self.params, node.position, node.ply);
        // The table's score may come from a capture, which passing gives up.
        let spare_lead = node.estimate.min(node.eval)
            - node.beta
            - params.nmp_margin()
            - params.nmp_all_node_margin() * i32::from(!node.is_cut);
        if node.depth < params.nmp_min_depth()
            || spare_lead < 0
            || self.before(ply, 1).mv.is_none()
            || ply < self.null_move_min_ply
            || position.officers(position.side_to_move()).is_empty()
            || self.threats(position, ply).in_danger.any() && spare_lead < params.nmp_danger_margin()
        {
            return None;
        }
        let for_lead =
            ((node.estimate - node.beta) * params.nmp_per_eval() / UNIT).min(params.nmp_eval_cap());
        let depth =
            node.depth - ((params.nmp_base() + params.nmp_per_depth() * node.depth + for_lead) / UNIT).max(1);
        self.frame(ply).rfp_shift = 0;
        let mut child = *position;
        self.enter(&mut child, ply, None);
        let score = -self.search::<NonPv>(&child, Request::test(-node.alpha, depth, ply + 1, false));
        self.leave();
        if score < node.beta || self.stopped {
            return None;
        }
        if node.depth >= params.nmp_verify_depth() && self.null_move_min_ply == 0 {
            self.null_move_min_ply = ply + 1 + (depth.max(0) * NULL_FREE_QUARTERS / 4) as usize;
            let verified = self.search::<NonPv>(position, Request::test(node.beta, depth, ply, false));
            self.null_move_min_ply = 0;
            if verified < node.beta {
                return None;
            }
        }
        // A mate that needs the opponent to pass proves nothing.
        Some(if is_win(score) { node.beta } else { score })
    }

    /// A capture that beats beta by a margin in a shallow search would beat beta in a deep one.
    fn probcut(&mut self, node: &Node) -> Option<i32> {
        let (params, position, ply) = (self.params, node.position, node.ply);
        let target =
            node.beta + params.probcut_margin() - params.probcut_improving() * i32::from(node.improving);
        let depth = node.depth - params.probcut_reduction();
        let is_refuted = |entry: Entry| entry.depth > depth && entry.score < target;
        if node.depth < params.probcut_min_depth() || is_decided(target) || node.entry.is_some_and(is_refuted)
        {
            return None;
        }
        let mut picker = Picker::new(
            node.table_move.filter(|&mv| position.is_noisy(mv)),
            None,
            self.context(ply),
            &Threats::UNKNOWN,
        );
        picker.keep_only_noisy();
        self.frame(ply).rfp_shift = 0;
        while let Some(mv) = picker.next(position, &self.state.tables.history, params) {
            if !self.wins_at_least(position, mv, target - node.eval) {
                continue;
            }
            self.prefetch_entry(position, mv);
            let mut child = *position;
            self.enter(&mut child, ply, Some(mv));
            let mut score = -self.quiescence(&child, -target, 1 - target, ply + 1, false);
            if score >= target && depth > 0 {
                score =
                    -self.search::<NonPv>(&child, Request::test(1 - target, depth, ply + 1, !node.is_cut));
            }
            self.leave();
            if self.stopped {
                return Some(0);
            }
            if score >= target {
                let (eval, depth, was_pv) = (node.raw_eval, depth.max(0) + 1, node.was_pv);
                self.store(
                    position,
                    ply,
                    Entry { mv: Some(mv), score, eval, depth, bound: Bound::Lower, was_pv },
                );
                return Some(score);
            }
        }
        None
    }

    /// The table already holds what ProbCut would look for. This serves in check too.
    #[inline(always)]
    pub(super) fn probcut_by_table(&self, node: &Node) -> Option<i32> {
        let (entry, target) = (node.entry?, node.beta + self.params.probcut_table_margin());
        let is_deep = entry.depth > node.depth - self.params.probcut_reduction();
        (entry.score >= target
            && is_deep
            && entry.bound.settles(entry.score, target)
            && !is_decided(entry.score)
            && !is_decided(node.beta))
        .then_some(target)
    }

    /// Whether to skip a move. It may also tell the picker to skip further quiet ones.
    #[inline(always)]
    pub(super) fn prune_move(
        &self,
        node: &Node,
        candidate: &Candidate,
        alpha: i32,
        picker: &mut Picker,
    ) -> bool {
        if candidate.is_quiet {
            return self.is_hopeless(node, candidate, alpha, picker);
        }
        let (params, position, mv) = (self.params, node.position, candidate.mv);
        let depth = (node.depth - self.base_reduction(node.depth, candidate.number) / UNIT).max(0);
        let is_calm = !(position.in_check() || candidate.gives_check) && mv.promotion().is_none();
        let gain = position.victim(mv).map_or(0, |victim| exchange_values(params)[victim.index()]);
        let for_history = params.capture_history_margin() * candidate.history / HISTORY_MAX;
        let hope = node.eval
            + gain
            + for_history
            + params.capture_futility_base()
            + params.capture_futility_margin() * depth;
        is_calm && depth <= params.capture_futility_max_depth() && hope <= alpha
            || candidate.loses_material
                && !self.wins_at_least(position, mv, -params.see_noisy_margin() * node.depth - for_history)
    }
}
