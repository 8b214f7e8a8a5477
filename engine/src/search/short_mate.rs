//! An exact test for mate in two. The search can be slow to see one, as it assumes that moving beats passing.

use crate::board::{Move, Position};

pub(super) fn mates_in_two(position: &Position, mv: Move) -> bool {
    let after = position.play(mv);
    let replies = after.legal_moves();
    !replies.is_empty() && replies.iter().all(|&reply| has_mate_in_one(&after.play(reply)))
}

fn has_mate_in_one(position: &Position) -> bool {
    let is_mate = |after: Position| after.in_check() && after.legal_moves().is_empty();
    position.legal_moves().iter().any(|&mv| is_mate(position.play(mv)))
}
