//! Correction history: how far the eval has been from the search's result in similar positions.

use bytemuck::Zeroable;

use super::UNIT;
use super::history::{Context, nudge};
use crate::board::{Color, Position};
use crate::memory;
use crate::params::Params;

const ENTRIES: usize = 1 << 13;
/// Entries are in sixteenths of a centipawn.
const GRAIN: i32 = 16;
const ENTRY_MAX: i32 = 128 * GRAIN;
/// One result moves an entry by at most this.
const STEP_MAX: i32 = ENTRY_MAX / 4;
/// Each ply of depth teaches this fraction of the error, at a rate of 1.
const PLIES_TO_LEARN: i32 = 64;

/// Tables by pawns, White's pieces, Black's pieces and the last two moves; then by the side to move.
#[derive(Zeroable)]
pub(super) struct Corrections([[[i16; 2]; ENTRIES]; 4]);

#[inline(always)]
fn indices(position: &Position, context: Context) -> [usize; 4] {
    const SPREAD: usize = 0x9e37;
    let [last, own_last, _] = context.earlier;
    let moves = last.index() + own_last.index() * SPREAD;
    let pieces = |color| position.non_pawn_key(color) as usize;
    [position.pawn_key() as usize, pieces(Color::White), pieces(Color::Black), moves].map(|key| key % ENTRIES)
}

impl Corrections {
    #[inline(always)]
    pub(super) fn prefetch(&self, position: &Position, context: Context) {
        for (table, at) in self.0.iter().zip(indices(position, context)) {
            memory::prefetch(&table[at]);
        }
    }

    pub(super) fn clear(&mut self) {
        self.0.as_flattened_mut().fill([0; 2]);
    }

    /// In centipawns, for the side to move.
    #[inline(always)]
    pub(super) fn get(&self, position: &Position, context: Context, params: &impl Params) -> i32 {
        let at = indices(position, context);
        let entry = |table: usize| i32::from(self.0[table][at[table]][position.side_to_move().index()]);
        let weighted = entry(0) * params.correction_pawn()
            + (entry(1) + entry(2)) * params.correction_non_pawn()
            + entry(3) * params.correction_move();
        weighted / (UNIT * GRAIN)
    }

    pub(super) fn learn(
        &mut self,
        position: &Position,
        context: Context,
        error: i32,
        depth: i32,
        params: &impl Params,
    ) {
        let step = i64::from(error * GRAIN * depth) * i64::from(params.correction_rate())
            / i64::from(UNIT * PLIES_TO_LEARN);
        let step = step.clamp((-STEP_MAX).into(), STEP_MAX.into()) as i32;
        for (table, at) in self.0.iter_mut().zip(indices(position, context)) {
            nudge(&mut table[at][position.side_to_move().index()], step, ENTRY_MAX);
        }
    }
}
