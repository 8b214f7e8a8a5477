//! The network eval: piece-square inputs, a hidden layer for each side, and an output chosen by material.

mod accumulators;
mod inputs;
mod layers;

pub use accumulators::Accumulators;
pub use inputs::{View, output_bucket};

use crate::board::{Color, Position};

/// Against a lone king only the mate is left, which the hand-written eval knows how to steer for.
#[inline(always)]
pub(crate) fn is_for_network(position: &Position) -> bool {
    Color::ALL.into_iter().all(|color| position.by_color(color).several())
}
