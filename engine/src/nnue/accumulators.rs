//! The hidden layer's sums, kept up to date move by move.
//!
//! Every set of sums remembers the pieces that it holds, and is updated by the difference to the position at
//! hand. So no kind of move needs a case of its own, and a node that is never evaluated costs nothing.

use std::sync::Arc;

use multiversion::multiversion;
use temper_params::network::{LANES, Lanes, Network};

use super::{View, layers, output_bucket};
use crate::board::{Bitboard, Color, Piece, Position, Role, Square};
use crate::search::MAX_PLY;

/// The squares that a plain move changes.
const ONE_MOVE: i32 = 2;

#[derive(Clone, Copy)]
struct Placement {
    by_role: [Bitboard; 6],
    by_color: [Bitboard; 2],
    mailbox: [Option<Piece>; 64],
}

impl Placement {
    const EMPTY: Self =
        Self { by_role: [Bitboard::EMPTY; 6], by_color: [Bitboard::EMPTY; 2], mailbox: [None; 64] };

    #[inline(always)]
    fn of(position: &Position) -> Self {
        Self {
            by_role: Role::ALL.map(|role| position.by_role(role)),
            by_color: Color::ALL.map(|color| position.by_color(color)),
            mailbox: *position.mailbox(),
        }
    }

    #[inline(always)]
    fn differences(&self, other: &Self) -> Bitboard {
        let roles = self.by_role.iter().zip(&other.by_role);
        let boards = roles.chain(self.by_color.iter().zip(&other.by_color));
        boards.fold(Bitboard::EMPTY, |changed, (&ours, &theirs)| changed | (ours ^ theirs))
    }
}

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
}

impl Accumulators {
    pub fn new(network: Arc<Network>) -> Self {
        Self {
            frames: vec![Frame { placement: Placement::EMPTY, views: [None; 2] }; MAX_PLY],
            sums: network.hidden_biases.repeat(2 * MAX_PLY),
            cached: vec![Placement::EMPTY; View::COUNT],
            cached_sums: network.hidden_biases.repeat(View::COUNT),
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
    let Accumulators { network, frames, sums, cached, cached_sums } = state;
    let len = network.shape.width / LANES;
    let span = |index: usize| index * len..(index + 1) * len;
    let mut views = [None; 2];
    for color in Color::ALL {
        let (view, side) = (View::new(&network.shape, color, position.king(color)), color.index());
        let own = span(2 * ply + side);
        if frames[base].views[side] == Some(view) {
            sums.copy_within(span(2 * base + side), own.start);
            update(&mut sums[own], network, view, [&frames[base].placement, &placement], changed);
        } else {
            let (old, cached_sums) = (&mut cached[view.index()], &mut cached_sums[span(view.index())]);
            update(cached_sums, network, view, [old, &placement], old.differences(&placement));
            *old = placement;
            sums[own].copy_from_slice(cached_sums);
        }
        views[side] = Some(view);
    }
    frames[ply] = Frame { placement, views };
    let (mover, pieces) = (position.side_to_move(), position.occupied().len() as usize);
    let sides = [&sums[span(2 * ply + mover.index())], &sums[span(2 * ply + (!mover).index())]];
    layers::output(network, sides, output_bucket(&network.shape, pieces))
}

#[inline(always)]
fn update(sums: &mut [Lanes], network: &Network, view: View, [old, new]: [&Placement; 2], changed: Bitboard) {
    let len = sums.len();
    let row = |placement: &Placement, square: Square| {
        let piece = placement.mailbox[square.index()].unwrap_or(Piece::WhitePawn);
        &network.hidden_weights[view.input(piece, square) * len..][..len]
    };
    for square in changed & (old.by_color[0] | old.by_color[1]) {
        layers::combine(sums, row(old, square), i16::wrapping_sub);
    }
    for square in changed & (new.by_color[0] | new.by_color[1]) {
        layers::combine(sums, row(new, square), i16::wrapping_add);
    }
}
