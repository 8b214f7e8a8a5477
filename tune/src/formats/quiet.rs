//! What makes a position quiet: one where a static eval can be right.

use temper_engine::internal::board::{Move, Position};

use super::Skip;

pub const IN_CHECK: Skip = Skip::filtered("in check");
pub const TACTICAL: Skip = Skip::filtered("tactical");

/// A position is tactical if the move played captures, promotes or checks, or if any move wins material outright.
pub fn ensure_quiet(position: &Position, played: Option<Move>) -> Result<(), Skip> {
    if position.in_check() {
        Err(IN_CHECK)
    } else if played.is_some_and(|mv| is_forcing(position, mv)) || position.can_win_material() {
        Err(TACTICAL)
    } else {
        Ok(())
    }
}

pub fn is_forcing(position: &Position, mv: Move) -> bool {
    position.is_capture(mv) || mv.promotion().is_some() || position.play(mv).in_check()
}
