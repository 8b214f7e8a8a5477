//! The engine that a model is trained for, if that is not Temper.

use bytemuck::cast_slice;
use serde::{Deserialize, Serialize};
use temper_params::network::{Lanes, Network};

use super::layers::MAX_WEIGHT;
use super::table::Format;
use crate::formats::networks::Layout;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub layout: Layout,
    /// An output of 1.0, in the centipawns of the labels. The layout's `scale` is the same in the engine's own unit.
    pub centipawns: f32,
    /// The largest hidden weight, and the largest output weight.
    limits: [f32; 2],
}

impl Target {
    /// The limits leave room for the weights of the `start`.
    pub fn new(layout: Layout, start: Option<&Network>) -> Self {
        let [hidden_one, output_one] = layout.quantisation.map(|one| one as f32);
        // Fast inference multiplies an activation by its weight in 16 bits.
        let mut limits =
            [MAX_WEIGHT, MAX_WEIGHT.min((f32::from(i16::MAX) / hidden_one).floor() / output_one)];
        if let Some(start) = start {
            let largest = |table: &[Lanes]| {
                f32::from(cast_slice::<_, i16>(table).iter().map(|it| it.unsigned_abs()).max().unwrap_or(0))
            };
            limits[0] =
                limits[0].max(largest(&start.hidden_weights).max(largest(&start.hidden_biases)) / hidden_one);
            limits[1] = limits[1].max(largest(&start.output_weights) / output_one);
        }
        Self { centipawns: layout.scale as f32, layout, limits }
    }

    /// What one centipawn of the labels is to the engine.
    pub fn unit(&self) -> f32 {
        self.layout.scale as f32 / self.centipawns
    }

    /// Of the hidden layer, of the output weights and of the output biases.
    pub(super) fn formats(&self) -> [Format; 3] {
        let [hidden_one, output_one] = self.layout.quantisation.map(|one| one as f32);
        let one = hidden_one * output_one;
        [
            Format { one: hidden_one, limit: self.limits[0], gives_output: false },
            Format { one: output_one, limit: self.limits[1], gives_output: true },
            Format { one, limit: f32::from(i16::MAX) / one, gives_output: true },
        ]
    }
}
