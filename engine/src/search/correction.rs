//! Correction history: how far the eval has been from the search's result in similar positions.

use bytemuck::Zeroable;

use super::UNIT;
use super::history::{Context, nudge};
use crate::board::{Color, Position, Role};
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

const TABLES: usize = 6;

/// Tables by pawns, White's pieces, Black's pieces, the last two moves, the minor pieces and the major ones;
/// then by the side to move.
#[derive(Zeroable)]
pub(super) struct Corrections([[[i16; 2]; ENTRIES]; TABLES]);

/// For each table, the position's key and the table's weight. A table with no weight is not visited.
#[inline(always)]
fn entries(position: &Position, context: Context, params: &impl Params) -> [(usize, i32); TABLES] {
    const SPREAD: usize = 0x9e37;
    let [last, own_last, ..] = context.earlier;
    let pieces = |color| position.non_pawn_key(color) as usize;
    [
        (position.pawn_key() as usize, params.correction_pawn()),
        (pieces(Color::White), params.correction_non_pawn()),
        (pieces(Color::Black), params.correction_non_pawn()),
        (last.index() + own_last.index() * SPREAD, params.correction_move()),
        (key_of(position, Role::Knight, Role::Bishop), params.correction_minor()),
        (key_of(position, Role::Rook, Role::Queen), params.correction_major()),
    ]
}

/// A key of the squares on which each side has its king, or a piece of either role.
#[inline(always)]
fn key_of(position: &Position, role: Role, other: Role) -> usize {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let squares = position.by_role(role) | position.by_role(other) | position.by_role(Role::King);
    let mixed = (squares & position.by_color(Color::White)).0.wrapping_mul(ODD).rotate_left(32) ^ squares.0;
    (mixed.wrapping_mul(ODD) >> (u64::BITS - ENTRIES.ilog2())) as usize
}

impl Corrections {
    #[inline(always)]
    pub(super) fn prefetch(&self, position: &Position, context: Context, params: &impl Params) {
        for (table, (key, weight)) in self.0.iter().zip(entries(position, context, params)) {
            if weight != 0 {
                memory::prefetch(&table[key % ENTRIES]);
            }
        }
    }

    pub(super) fn clear(&mut self) {
        self.0.as_flattened_mut().fill([0; 2]);
    }

    /// In centipawns, for the side to move.
    #[inline(always)]
    pub(super) fn get(&self, position: &Position, context: Context, params: &impl Params) -> i32 {
        let mut weighted = 0;
        for (table, (key, weight)) in self.0.iter().zip(entries(position, context, params)) {
            if weight != 0 {
                weighted += i32::from(table[key % ENTRIES][position.side_to_move().index()]) * weight;
            }
        }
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
        for (table, (key, weight)) in self.0.iter_mut().zip(entries(position, context, params)) {
            if weight != 0 {
                nudge(&mut table[key % ENTRIES][position.side_to_move().index()], step, ENTRY_MAX);
            }
        }
    }
}
