//! The move that a node is about to try.

use crate::board::Move;

/// A move, with what pruning, extending and reducing ask about it.
pub(super) struct Candidate {
    pub(super) mv: Move,
    /// From 1, pruned moves included.
    pub(super) number: i32,
    pub(super) is_quiet: bool,
    /// Comes after the table move and the good captures.
    pub(super) is_late: bool,
    pub(super) gives_check: bool,
    /// Known to lose no material, without working out the exchange.
    pub(super) is_safe: bool,
    /// Looked up only for a late move.
    pub(super) history: i32,
    pub(super) base_reduction: i32,
}
