//! What every architecture provides.

use rand::Rng;
use temper_engine::internal::board::{Color, Piece, Role, Square};
use temper_engine::internal::nnue::View;
use temper_params::network::{HIDDEN_ONE, MAX_OUTPUT_WEIGHT, OUTPUT_ONE, Shape};

use super::batch::Batch;
use super::lanes::Lanes;
use super::table::{Format, Placed, Reading, Step, Table};
use crate::io::seeds::Stream;

/// What the output weights can store. With it, no sum of 32 pieces and a bias overflows either.
pub const MAX_WEIGHT: f32 = MAX_OUTPUT_WEIGHT as f32 / OUTPUT_ONE as f32;
pub const HIDDEN: Format = Format { one: HIDDEN_ONE as f32, limit: MAX_WEIGHT, gives_output: false };

/// The centipawns of a pawn, knight, bishop, rook and queen.
pub type Material = [i32; 5];

/// Threads divide the hidden layer into tiles of a few units, not the batch into positions. So a thread's
/// weights stay in its own cache, no gradients need merging, and the thread count changes no bit of the result.
pub trait Layers: Send {
    /// Makes the output count material, with the other weights small and random.
    fn start(&mut self, material: Material, random: &mut Stream);

    /// The outputs without their bias.
    fn forward(&mut self, batch: &Batch, reading: Reading) -> Vec<f32>;

    /// Takes a step after `forward`. `slopes` are the derivatives of the loss by the outputs.
    fn backward(&mut self, batch: &Batch, slopes: &[f32], reading: Reading, step: &Step);

    /// By tile, in a checkpoint's order.
    fn tables(&mut self) -> Vec<Vec<Placed<'_>>>;
}

pub fn randomise(rows: &mut [Lanes], spread: f32, random: &mut Stream) {
    for row in rows {
        row.0.fill_with(|| random.random_range(-spread..spread));
    }
}

/// Gives the first `lanes` of every shared row its piece's value in outputs, times `share`.
pub fn count_material(table: &mut Table, shape: &Shape, material: Material, lanes: usize, share: f32) {
    let corner = Square::new(0);
    for (role, color) in Role::ALL.into_iter().flat_map(|role| Color::ALL.map(|color| (role, color))) {
        let value = material.get(role.index()).unwrap_or(&0) * color.sign();
        let first = View::new(shape, Color::White, corner).input(Piece::new(color, role), corner);
        for row in &mut table.shared.weights[first..first + 64] {
            row.0[..lanes].fill(value as f32 * share / shape.output_centipawns() as f32);
        }
    }
}
