//! What a finished node teaches the histories.

use arrayvec::ArrayVec;

use super::UNIT;
use super::candidate::Candidate;
use super::history::PieceTo;
use super::node::Node;
use super::score::is_decided;
use super::statistics::Observer;
use super::table::Bound;
use super::worker::Worker;
use crate::board::Move;
use crate::params::Params;

/// `history_eval_gain` is per this many centipawns.
const EVAL_GAIN_UNIT: i32 = 16;

/// Moves that were searched and did not raise alpha.
pub(super) type Tried = ArrayVec<Move, 32>;

impl<P: Params, O: Observer> Worker<'_, P, O> {
    #[inline(always)]
    fn bonus(&self, depth: i32) -> i32 {
        let params = self.params;
        (params.history_bonus_base() + params.history_bonus_per_depth() * depth)
            .min(params.history_bonus_max())
    }

    #[inline(always)]
    fn malus(&self, depth: i32) -> i32 {
        let params = self.params;
        (params.history_malus_base() + params.history_malus_per_depth() * depth)
            .min(params.history_malus_max())
    }

    pub(super) fn learn_move_order(
        &mut self,
        node: &Node,
        bound: Bound,
        best_move: Option<Move>,
        tried: &Tried,
    ) {
        let Some(best) = best_move else { return self.reward_parent(node) };
        let (position, context) = (node.position, self.context(node.ply));
        let (bonus, malus, is_quiet) =
            (self.bonus(node.depth), self.malus(node.depth), !position.is_noisy(best));
        if is_quiet && bound == Bound::Lower {
            self.frame(node.ply).killer = Some(best);
        }
        let history = &mut self.state.tables.history;
        if is_quiet {
            history.reward_quiet(position, context, best, bonus, self.params);
        } else {
            history.reward_noisy(position, best, bonus);
        }
        for &mv in tried {
            if position.is_noisy(mv) {
                history.reward_noisy(position, mv, -malus);
            } else if is_quiet {
                history.reward_quiet(position, context, mv, -malus, self.params);
            }
        }
    }

    /// A reduced move has beaten alpha, and `has_held` at full depth or not.
    #[inline(always)]
    pub(super) fn learn_from_second_search(&mut self, node: &Node, candidate: &Candidate, has_held: bool) {
        let share = self.params.history_second_search();
        if share > 0 && candidate.is_quiet && !self.stopped && !self.is_probing() {
            let whole = if has_held { self.bonus(node.depth - 1) } else { -self.malus(node.depth - 1) };
            let (context, this) = (self.context(node.ply), PieceTo::of(node.position, candidate.mv));
            self.state.tables.history.reward_continuation(context, this, whole * share / UNIT, self.params);
        }
    }

    /// Nothing helped here, so the quiet move that led here was good.
    fn reward_parent(&mut self, node: &Node) {
        let parent = *self.before(node.ply, 1);
        if let Some(mv) = parent.mv.filter(|_| parent.is_quiet && node.excluded.is_none()) {
            let (bonus, context) =
                (self.bonus(node.depth) * self.params.history_fail_low() / UNIT, self.context(node.ply - 1));
            self.state.tables.history.reward_butterfly(!node.position.side_to_move(), context, mv, bonus);
            self.state.tables.history.reward_continuation(context, parent.piece_to, bonus, self.params);
        }
    }

    /// A quiet move that raised its side's eval is worth trying early elsewhere.
    #[inline(always)]
    pub(super) fn learn_from_eval(&mut self, node: &Node) {
        let parent = *self.before(node.ply, 1);
        if let (Some(mv), Some(parent_eval), true) =
            (parent.mv, parent.eval, parent.is_quiet && !self.is_probing())
        {
            let (cap, context) = (self.params.history_eval_cap(), self.context(node.ply - 1));
            let bonus = (-node.eval - parent_eval) * self.params.history_eval_gain() / EVAL_GAIN_UNIT;
            self.state.tables.history.reward_butterfly(
                !node.position.side_to_move(),
                context,
                mv,
                bonus.min(cap).max(-cap),
            );
        }
    }

    /// Only where the score shows the eval to be off, and no capture explains it.
    pub(super) fn learn_correction(
        &mut self,
        node: &Node,
        score: i32,
        bound: Bound,
        best_move: Option<Move>,
    ) {
        let position = node.position;
        let is_positional = !position.in_check() && best_move.is_none_or(|mv| !position.is_noisy(mv));
        if is_positional && !is_decided(score) && bound.settles(score, node.eval) {
            let context = self.context(node.ply);
            self.state.tables.corrections.learn(
                position,
                context,
                score - node.eval,
                node.depth,
                self.params,
            );
        }
    }
}
