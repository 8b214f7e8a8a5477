//! The hidden layer's sums, kept up to date move by move.
//!
//! Every set of sums remembers the pieces that it holds, and is updated by the difference to the position at
//! hand. So no kind of move needs a case of its own, and a node that is never evaluated costs nothing.

use std::sync::Arc;

use multiversion::multiversion;
use temper_params::network::{LANES, Lanes, Network};

use super::inputs::{View, output_bucket};
use super::placement::Placement;
use super::threat_sums::ThreatSums;
use super::{layers, stack, tactics};
use crate::board::{Bitboard, Color, Position, Square};
use crate::search::MAX_PLY;

/// The squares that a plain move changes.
const ONE_MOVE: i32 = 2;

/// What was last evaluated at one ply.
#[derive(Clone, Copy)]
struct Frame {
    placement: Placement,
    views: [Option<View>; 2],
}

pub struct Accumulators {
    network: Arc<Network>,
    frames: Vec<Frame>,
    /// By ply, colour and unit.
    sums: Vec<Lanes>,
    /// The last position of each view, for a king that comes back to a bucket.
    cached: Vec<Placement>,
    cached_sums: Vec<Lanes>,
    threats: Option<ThreatSums>,
}

impl Accumulators {
    pub fn new(network: Arc<Network>) -> Self {
        Self {
            frames: vec![Frame { placement: Placement::EMPTY, views: [None; 2] }; MAX_PLY],
            sums: network.hidden_biases.repeat(2 * MAX_PLY),
            cached: vec![Placement::EMPTY; View::COUNT],
            cached_sums: network.hidden_biases.repeat(View::COUNT),
            threats: (network.shape.threats && network.shape.has_stacks()).then(|| ThreatSums::new(&network)),
            network,
        }
    }

    /// In centipawns, for the side to move. `ply` only says where to look for a similar position.
    #[inline(always)]
    pub fn evaluate(&mut self, position: &Position, ply: usize) -> i32 {
        evaluate(self, position, ply % MAX_PLY)
    }

    /// Mostly the parent; if that was not evaluated, a sibling or the grandparent.
    #[inline(always)]
    fn nearest(&self, placement: &Placement, ply: usize) -> (usize, Bitboard) {
        let candidate = |ply: usize| (ply, self.frames[ply].placement.differences(placement));
        let mut nearest = candidate(ply.saturating_sub(1));
        if nearest.1.len() > ONE_MOVE {
            for other in [candidate(ply), candidate(ply.saturating_sub(2))] {
                if other.1.len() < nearest.1.len() {
                    nearest = other;
                }
            }
        }
        nearest
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn evaluate(state: &mut Accumulators, position: &Position, ply: usize) -> i32 {
    let placement = Placement::of(position);
    let (base, changed) = state.nearest(&placement, ply);
    let Accumulators { network, frames, sums, cached, cached_sums, threats } = state;
    let len = network.shape.row_len() / LANES;
    let span = |index: usize| index * len..(index + 1) * len;
    let views = Color::ALL.map(|color| View::new(&network.shape, color, position.king(color)));
    for (side, view) in views.into_iter().enumerate() {
        let own = span(2 * ply + side);
        if frames[base].views[side] == Some(view) {
            let placements = [&frames[base].placement, &placement];
            match sums.get_disjoint_mut([own.clone(), span(2 * base + side)]) {
                Ok([own, base]) => derive(own, base, network, view, placements, changed),
                Err(_) => update(&mut sums[own], network, view, placements, changes(placements, changed)),
            }
        } else {
            let (old, cached_sums) = (&mut cached[view.index()], &mut cached_sums[span(view.index())]);
            let placements = [&*old, &placement];
            update(cached_sums, network, view, placements, changes(placements, old.differences(&placement)));
            *old = placement;
            sums[own].copy_from_slice(cached_sums);
        }
    }
    let mut by_color = [&sums[span(2 * ply)], &sums[span(2 * ply + 1)]];
    if let Some(threats) = threats {
        threats.update(network, views, [base, ply], [&frames[base].placement, &placement], changed);
        by_color = threats.added_to(by_color, ply);
    }
    frames[ply] = Frame { placement, views: views.map(Some) };
    let (mover, pieces) = (position.side_to_move(), position.occupied().len() as usize);
    let (sides, bucket) =
        ([by_color[mover.index()], by_color[(!mover).index()]], output_bucket(&network.shape, pieces));
    if network.shape.has_stacks() {
        stack::output(network, sides, bucket)
    } else if network.shape.threats {
        tactics::output(network, position, sides, bucket)
    } else {
        layers::output(network, sides, bucket)
    }
}

#[inline(always)]
fn row_of<'a>(
    network: &'a Network,
    view: View,
    len: usize,
    placement: &Placement,
    square: Square,
) -> &'a [Lanes] {
    &network.hidden_weights[view.input(placement.piece_on(square), square) * len..][..len]
}

/// Gives `sums` the values of `base`, updated.
#[inline(always)]
fn derive(
    sums: &mut [Lanes],
    base: &[Lanes],
    network: &Network,
    view: View,
    [old, new]: [&Placement; 2],
    changed: Bitboard,
) {
    let (len, [gone, added]) = (sums.len(), changes([old, new], changed));
    let row = |placement, square| row_of(network, view, len, placement, square);
    let rest = |squares: Bitboard| squares ^ squares.first().bit();
    if gone.is_empty() || added.is_empty() {
        sums.copy_from_slice(base);
        update(sums, network, view, [old, new], [gone, added]);
    } else if gone.len() == added.len() + 1 {
        let taken = [row(old, gone.first()), row(old, rest(gone).first())];
        layers::derive(sums, base, row(new, added.first()), taken);
        update(sums, network, view, [old, new], [rest(rest(gone)), rest(added)]);
    } else {
        layers::derive(sums, base, row(new, added.first()), [row(old, gone.first())]);
        update(sums, network, view, [old, new], [rest(gone), rest(added)]);
    }
}

/// Takes away the pieces of `old` that are `gone`, and adds those of `new`.
#[inline(always)]
fn update(
    sums: &mut [Lanes],
    network: &Network,
    view: View,
    [old, new]: [&Placement; 2],
    [mut gone, mut added]: [Bitboard; 2],
) {
    let len = sums.len();
    let row = |placement, square| row_of(network, view, len, placement, square);
    for (from, to) in gone.into_iter().zip(added) {
        layers::exchange(sums, row(old, from), row(new, to));
        (gone, added) = (gone ^ from.bit(), added ^ to.bit());
    }
    for square in gone {
        layers::combine(sums, row(old, square), i16::wrapping_sub);
    }
    for square in added {
        layers::combine(sums, row(new, square), i16::wrapping_add);
    }
}

/// The squares of the pieces that are gone, and of those that have come.
#[inline(always)]
fn changes([old, new]: [&Placement; 2], changed: Bitboard) -> [Bitboard; 2] {
    [changed & old.occupied(), changed & new.occupied()]
}
