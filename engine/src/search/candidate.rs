//! The move that a node is about to try.

use super::node::Node;
use super::picker::Stage;
use super::statistics::Observer;
use super::threats::Threats;
use super::worker::Worker;
use crate::board::Move;
use crate::params::Params;

/// A move, with what pruning, extending and reducing ask about it.
pub(super) struct Candidate {
    pub(super) mv: Move,
    /// From 1, pruned moves included.
    pub(super) number: i32,
    pub(super) is_quiet: bool,
    pub(super) gives_check: bool,
    /// Attacks a better or undefended piece, or brings a pawn near its end, and loses nothing by it.
    pub(super) threatens: bool,
    pub(super) threatens_pawn: bool,
    /// Moves a piece that is in danger.
    pub(super) escapes: bool,
    /// Is quiet, and leaves another piece in danger.
    pub(super) is_careless: bool,
    /// In the exchange on its square. For a capture, as the picker judged it.
    pub(super) loses_material: bool,
    pub(super) history: i32,
}

impl<P: Params, O: Observer> Worker<'_, P, O> {
    /// The picker is at `stage`.
    #[inline(always)]
    pub(super) fn candidate(
        &self,
        node: &Node,
        threats: &Threats,
        mv: Move,
        number: i32,
        stage: Stage,
    ) -> Candidate {
        let (position, history) = (node.position, &self.state.tables.history);
        let is_quiet = !position.is_noisy(mv);
        let (loses_material, history) = if is_quiet {
            let history = history.quiet(position.side_to_move(), self.context(node.ply));
            let is_safe = threats.enemy.spares(mv) || self.wins_at_least(position, mv, 0);
            (!is_safe, history.of(position.mover(mv), mv.from(), mv.to(), self.params))
        } else {
            (stage == Stage::BadNoisy, history.noisy(position, mv))
        };
        let [threatens, threatens_pawn] = threats.made_by(position, mv).map(|does| does & !loses_material);
        Candidate {
            mv,
            number,
            is_quiet,
            gives_check: position.seems_to_check(mv, &threats.checking_squares),
            threatens,
            threatens_pawn,
            escapes: threats.in_danger.has(mv.from()),
            is_careless: is_quiet & (threats.in_danger & !mv.from().bit()).any(),
            loses_material,
            history,
        }
    }
}
