//! Searching forced and critical moves deeper.

use std::ops::ControlFlow;

use super::UNIT;
use super::candidate::Candidate;
use super::node::{Node, NodeType, NonPv, Request};
use super::score::is_decided;
use super::statistics::Observer;
use super::table::{Bound, Entry};
use super::worker::Worker;
use crate::params::Params;

impl<P: Params, O: Observer> Worker<'_, P, O> {
    /// The plies to add to a move, or a score that ends the node.
    #[inline(always)]
    pub(super) fn extension<N: NodeType>(
        &mut self,
        node: &Node,
        candidate: &Candidate,
    ) -> ControlFlow<i32, i32> {
        // Past twice the nominal depth, extensions could feed each other without end.
        if N::IS_ROOT || node.ply as i32 >= 2 * self.root_depth {
            return ControlFlow::Continue(0);
        }
        let (params, position) = (self.params, node.position);
        if candidate.number == 1
            && position.in_check()
            && params.one_reply_extension() > 0
            && position.legal_moves().len() == 1
        {
            return ControlFlow::Continue(params.one_reply_extension());
        }
        if let Some(entry) = node
            .entry
            .filter(|entry| Some(candidate.mv) == node.table_move && self.may_be_singular(node, entry))
        {
            return self.singular_extension::<N>(node, entry, candidate.is_quiet);
        }
        if Some(candidate.mv) == node.table_move && self.seems_singular(node) {
            return ControlFlow::Continue(1);
        }
        let is_deep_check = candidate.gives_check && node.depth >= params.check_extension_min_depth();
        ControlFlow::Continue((is_deep_check && !candidate.loses_material).into())
    }

    #[inline(always)]
    fn may_be_singular(&self, node: &Node, entry: &Entry) -> bool {
        node.depth >= self.params.singular_min_depth()
            && entry.depth >= node.depth - self.params.singular_table_depth()
            && matches!(entry.bound, Bound::Lower | Bound::Exact)
            && !is_decided(entry.score)
    }

    /// Too shallow for a search to tell. The table move has cut off although the eval is poor, so it may be all there is.
    #[inline(always)]
    fn seems_singular(&self, node: &Node) -> bool {
        node.is_cut
            && node.depth < self.params.singular_min_depth()
            && !node.position.in_check()
            && node.eval + self.params.singular_shallow_margin() <= node.alpha
            && node.entry.is_some_and(|entry| entry.bound == Bound::Lower)
    }

    /// Searches without the table move, to see whether any other comes close to it.
    fn singular_extension<N: NodeType>(
        &mut self,
        node: &Node,
        entry: Entry,
        is_quiet: bool,
    ) -> ControlFlow<i32, i32> {
        let params = self.params;
        let bar = entry.score - params.singular_margin() * node.depth / UNIT;
        let request = Request {
            excluded: node.table_move,
            ..Request::test(bar, (node.depth - 1) / 2, node.ply, node.is_cut)
        };
        let others = self.search::<NonPv>(node.position, request);
        if others < bar {
            let may_double =
                !N::IS_PV && self.frame(node.ply).double_extensions < params.singular_max_doubles();
            let is_double = may_double && others < bar - params.singular_double_margin();
            let is_triple = is_double && is_quiet && others < bar - params.singular_third_ply_margin();
            ControlFlow::Continue(1 + i32::from(is_double) + i32::from(is_triple))
        } else if others >= node.beta && !N::IS_PV && !is_decided(others) {
            // Two moves beat beta, so one of them will hold.
            ControlFlow::Break(others)
        } else if entry.score >= node.beta {
            ControlFlow::Continue(-params.singular_negative())
        } else if node.is_cut {
            ControlFlow::Continue(-params.singular_negative_cut())
        } else {
            ControlFlow::Continue(0)
        }
    }
}
