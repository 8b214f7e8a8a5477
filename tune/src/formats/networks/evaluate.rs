//! The eval that an engine gets from a network of a [`Layout`], computed afresh and in the plainest way.

use bytemuck::cast_slice;
use temper_engine::internal::board::{Color, Piece, Position, Role, Square};
use temper_params::network::Network;

use super::layout::{Activation, Layout};

/// All that a network sees. Unlike a position, it may be one that is misread.
#[derive(Clone)]
pub struct Board {
    pub pieces: Vec<(Piece, Square)>,
    pub mover: Color,
}

impl Board {
    pub fn of(position: &Position) -> Self {
        let pieces = position.occupied().into_iter().filter_map(|it| Some((position.piece_at(it)?, it)));
        Self { pieces: pieces.collect(), mover: position.side_to_move() }
    }

    fn king(&self, color: Color) -> Square {
        let king = self.pieces.iter().find(|it| it.0 == Piece::new(color, Role::King));
        king.map_or(Square::new(0), |it| it.1)
    }
}

impl Layout {
    /// For the mover, before it is rounded.
    pub fn evaluate(&self, network: &Network, board: &Board) -> f64 {
        let (width, [hidden_one, output_one]) = (network.shape.width, self.quantisation.map(i64::from));
        let (hidden, outputs): (&[i16], &[i16]) =
            (cast_slice(&network.hidden_weights), cast_slice(&network.output_weights));
        let (bucket, mut total) = (self.output_bucket(board.pieces.len()), 0);
        for (half, color) in [board.mover, !board.mover].into_iter().enumerate() {
            let (view, mut sums) =
                (self.view(color, board.king(color)), cast_slice::<_, i16>(&network.hidden_biases).to_vec());
            for &(piece, square) in &board.pieces {
                let row = &hidden[view.input(piece, square) * width..][..width];
                sums.iter_mut().zip(row).for_each(|(sum, &weight)| *sum = sum.wrapping_add(weight));
            }
            for (&sum, &weight) in sums.iter().zip(&outputs[(2 * bucket + half) * width..]) {
                let active = i64::from(sum).clamp(0, hidden_one);
                let factor = if self.activation == Activation::Screlu { active } else { hidden_one };
                total += active * factor * i64::from(weight);
            }
        }
        total += hidden_one * i64::from(network.output_biases[bucket]);
        total as f64 * f64::from(self.scale) / (hidden_one * hidden_one * output_one) as f64
    }
}
