//! Pruning quiet moves by their hope: how far above the eval a search of the move might end.
//!
//! One sum stands for what other engines keep apart as futility, move count, history and exchange pruning. So a late
//! move survives if the eval is near alpha, and an early one goes if it is calm and the eval is far below.

use super::UNIT;
use super::candidate::Candidate;
use super::history::HISTORY_MAX;
use super::node::Node;
use super::picker::{Picker, Quiets, Stage};
use super::statistics::Observer;
use super::worker::Worker;
use crate::params::Params;

impl<P: Params, O: Observer> Worker<'_, P, O> {
    /// By how much the `number`th move may beat alpha, if it is calm and if it checks, before its history counts.
    #[inline(always)]
    fn spare_hope(&self, node: &Node, number: i32, alpha: i32) -> [i32; 2] {
        let params = self.params;
        let hope = params.hope_base()
            + params.hope_per_depth() * node.depth
            + params.hope_per_squared_depth() * node.depth * node.depth / UNIT
            + params.hope_improving() * i32::from(node.improving)
            + params.hope_cut_node() * i32::from(node.is_cut)
            - params.hope_late() * self.log(number) / UNIT;
        let lead = if node.position.in_check() { 0 } else { (node.eval - alpha).min(params.hope_lead()) };
        // A check may mate, however poor the eval is.
        [hope + lead, hope + lead.max(-params.hope_check_deficit()) + params.hope_check()]
    }

    /// Before the `number`th move, so that quiet moves which would only be pruned are not generated.
    #[inline(always)]
    pub(super) fn narrow_quiets(&self, node: &Node, number: i32, alpha: i32, picker: &mut Picker) {
        let params = self.params;
        let [calm, check] = self.spare_hope(node, number, alpha).map(|hope| hope + params.hope_unseen());
        if calm <= 0 {
            picker.narrow(if calm + params.hope_threat().max(params.hope_escape()) > 0 {
                Quiets::Forcing
            } else if check > 0 {
                Quiets::Checks
            } else {
                Quiets::None
            });
        }
    }

    /// If a calm move has no hope, the picker is told to skip those after it, which have less.
    #[inline(always)]
    pub(super) fn is_hopeless(
        &self,
        node: &Node,
        candidate: &Candidate,
        alpha: i32,
        picker: &mut Picker,
    ) -> bool {
        let params = self.params;
        let hope = self.spare_hope(node, candidate.number, alpha)[usize::from(candidate.gives_check)]
            + params.hope_history() * candidate.history / HISTORY_MAX
            + params.hope_threat() * i32::from(candidate.threatens)
            + params.hope_pawn_threat() * i32::from(candidate.threatens_pawn)
            + params.hope_escape() * i32::from(candidate.escapes);
        if hope <= 0 {
            if picker.stage == Stage::Quiet
                && !(candidate.gives_check | candidate.threatens | candidate.escapes)
            {
                picker.narrow(Quiets::Forcing);
            }
            return true;
        }
        let bearable = (hope - params.hope_loss_base()) * params.hope_loss() / UNIT;
        candidate.loses_material
            && (bearable <= 0 || !self.wins_at_least(node.position, candidate.mv, -bearable))
    }
}
