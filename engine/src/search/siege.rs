//! Positions where a lead in material says little.
//!
//! After a sacrifice, pruning by the eval would hide the quiet moves that close a mating net. Looking for
//! them loses games, so only analysis does.

use super::node::Node;
use crate::board::{Color, Control, Position, attacks};
use crate::params::Params;

/// One side leads by far, but its king is under attack and has little room.
#[inline(always)]
pub(super) fn is_siege(node: &Node, params: &impl Params) -> bool {
    let (position, lead) = (node.position, node.eval - node.beta);
    let leader = if lead > 0 { position.side_to_move() } else { !position.side_to_move() };
    lead.abs() >= params.siege_min_lead() && is_hemmed_in(position, leader, params)
}

fn is_hemmed_in(position: &Position, leader: Color, params: &impl Params) -> bool {
    if (position.by_color(!leader) & position.straight_sliders()).is_empty() {
        return false;
    }
    let (ring, attacked) = (attacks::king(position.king(leader)), Control::of(position, !leader).any);
    (ring & attacked).len() >= params.siege_min_attacked()
        && (ring & !attacked & !position.by_color(leader)).len() <= params.siege_max_flights()
}
