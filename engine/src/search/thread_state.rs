//! What a thread keeps from one search to the next. All its memory is allocated up front.

use bytemuck::Zeroable;

use super::correction::Corrections;
use super::history::History;
use super::root::{Line, RootMoves};
use super::{MAX_PLY, UNIT};
use crate::eval::PawnCache;
use crate::memory;
use crate::nnue::Accumulators;

pub(super) const LOG_TABLE_LEN: usize = 64;

#[derive(Zeroable)]
pub(super) struct Tables {
    pub(super) history: History,
    pub(super) corrections: Corrections,
    pub(super) pawn_cache: PawnCache,
}

pub(super) struct ThreadState {
    pub(super) tables: Box<Tables>,
    /// `None` if the hand-written eval plays.
    pub(super) accumulators: Option<Accumulators>,
    pub(super) root: RootMoves,
    /// The best line from each ply.
    pub(super) lines: Box<[Line; MAX_PLY + 1]>,
    /// Natural logarithms, in multiples of `1 / UNIT`.
    pub(super) logs: [i32; LOG_TABLE_LEN],
}

impl ThreadState {
    pub(super) fn new() -> Self {
        Self {
            tables: bytemuck::zeroed_box(),
            accumulators: None,
            root: RootMoves::new(),
            lines: memory::filled(Line::new()),
            logs: std::array::from_fn(|n| ((n.max(1) as f64).ln() * f64::from(UNIT)).round() as i32),
        }
    }
}
