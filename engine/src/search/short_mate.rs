//! An exact test for mate in two. The search can be slow to see one, as it assumes that moving beats passing.

use crate::board::{Move, Position};

/// A line that starts with `mv`, if every reply to it allows mate.
pub(super) fn mate_in_two(position: &Position, mv: Move) -> Option<[Move; 3]> {
    let (after, mut line) = (position.play(mv), None);
    for reply in after.legal_moves() {
        line = Some([mv, reply, mate_in_one(&after.play(reply))?]);
    }
    line
}

fn mate_in_one(position: &Position) -> Option<Move> {
    let is_mate = |after: Position| after.in_check() && after.legal_moves().is_empty();
    position
        .legal_moves()
        .into_iter()
        .find(|&mv| !position.is_fifty_move_draw() && is_mate(position.play(mv)))
}
