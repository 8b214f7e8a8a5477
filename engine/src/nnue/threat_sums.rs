//! What the threat inputs add to the hidden layer, kept up to date move by move.
//!
//! These sums are apart from those of the pieces, because they outlast a move of the king within its half.

use temper_params::network::{LANES, Lanes, Network};

use super::inputs::View;
use super::layers;
use super::placement::Placement;
use super::threats::{ThreatNumbering, Threats};
use crate::board::Bitboard;
use crate::search::MAX_PLY;

pub(super) struct ThreatSums {
    /// What was last evaluated at each ply, and whether each side saw it mirrored.
    frames: Vec<(Threats, [Option<bool>; 2])>,
    /// By ply, colour and unit.
    sums: Vec<Lanes>,
    /// By colour: the sums of pieces and threats together.
    totals: [Vec<Lanes>; 2],
}

impl ThreatSums {
    pub(super) fn new(network: &Network) -> Self {
        Self {
            frames: vec![(Threats::NONE, [None; 2]); MAX_PLY],
            sums: vec![Lanes::default(); 2 * MAX_PLY * network.shape.width / LANES],
            totals: [network.hidden_biases.clone(), network.hidden_biases.clone()],
        }
    }

    /// Goes from the placement `old`, which was evaluated at the ply `base`, to `new` at `ply`.
    #[inline(always)]
    pub(super) fn update(
        &mut self,
        network: &Network,
        views: [View; 2],
        [base, ply]: [usize; 2],
        [old, new]: [&Placement; 2],
        changed: Bitboard,
    ) {
        let (len, numbering, threats) =
            (network.shape.width / LANES, ThreatNumbering::get(), Threats::of(new));
        let (old_threats, were_mirrored) = &self.frames[base];
        for (side, view) in views.into_iter().enumerate() {
            let row = |placement, from, to| {
                &network.threat_weights[numbering.input(view, placement, from, to) * len..][..len]
            };
            let [source, own] = [base, ply].map(|ply| (2 * ply + side) * len);
            self.sums.copy_within(source..source + len, own);
            let (sums, mut counted) = (&mut self.sums[own..own + len], old_threats);
            if were_mirrored[side] == Some(view.is_mirrored()) {
                old_threats.each_not_in(
                    &threats,
                    old,
                    changed,
                    #[inline(always)]
                    |from, to| layers::combine(sums, row(old, from, to), i16::wrapping_sub),
                );
            } else {
                sums.fill(Lanes::default());
                counted = &Threats::NONE;
            }
            threats.each_not_in(
                counted,
                new,
                changed,
                #[inline(always)]
                |from, to| layers::combine(sums, row(new, from, to), i16::wrapping_add),
            );
        }
        self.frames[ply] = (threats, views.map(|view| Some(view.is_mirrored())));
    }

    /// `pieces` and the result are by colour.
    #[inline(always)]
    pub(super) fn added_to(&mut self, pieces: [&[Lanes]; 2], ply: usize) -> [&[Lanes]; 2] {
        let len = self.sums.len() / (2 * MAX_PLY);
        for (side, total) in self.totals.iter_mut().enumerate() {
            total.copy_from_slice(pieces[side]);
            layers::combine(total, &self.sums[(2 * ply + side) * len..][..len], i16::wrapping_add);
        }
        [&self.totals[0], &self.totals[1]]
    }
}
