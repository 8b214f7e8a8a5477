//! The network eval. It takes a position and gives its score, from piece-square inputs, a hidden layer for each side,
//! and an output or a layer stack that the material chooses. Read `accumulators` first: it keeps the hidden layer's
//! sums up to date, move by move. `docs/networks.md` has the formulas.

mod accumulators;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod inputs;
mod layers;
mod placement;
mod stack;
mod tactics;
mod threat_sums;
mod threats;

pub use accumulators::Accumulators;
pub use inputs::{View, output_bucket};
pub use placement::Placement;
pub use tactics::tactic_inputs;
pub use threats::{ThreatNumbering, Threats};

use crate::board::{Color, Position};

/// Against a lone king only the mate is left, which the hand-written eval knows how to steer for.
#[inline(always)]
pub(crate) fn is_for_network(position: &Position) -> bool {
    Color::ALL.into_iter().all(|color| position.by_color(color).several())
}
