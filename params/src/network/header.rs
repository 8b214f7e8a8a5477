//! The JSON at the start of a network file. It names each part, so that a release can refuse what it lacks.

use serde::{Deserialize, Serialize};

use super::shape::{Architecture, FIRST_UNITS, KING_SQUARES, SECOND_UNITS, Shape};

const KNOWN: [(Architecture, bool); 5] = [
    (Architecture::Mirrored, false),
    (Architecture::Mirrored, true),
    (Architecture::Simple, false),
    (Architecture::HalfKa, false),
    (Architecture::HalfKa, true),
];

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Header {
    inputs: String,
    bucket_of_king: [u8; KING_SQUARES],
    layers: Vec<Layer>,
    output_buckets: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) learnt_from: Option<u64>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Layer {
    width: usize,
    activation: String,
}

impl Header {
    pub(super) fn of(
        &Shape { architecture, threats, bucket_of_king, width, output_buckets }: &Shape,
        learnt_from: Option<u64>,
    ) -> Self {
        let layer = |width, activation: &str| Layer { width, activation: activation.to_owned() };
        let (inputs, layers) = match architecture {
            Architecture::Mirrored => (
                if threats { "piece_square_threats" } else { "piece_square" },
                vec![layer(width, "squared_clipped_relu")],
            ),
            Architecture::Simple => ("unmirrored_piece_square", vec![layer(width, "squared_clipped_relu")]),
            Architecture::HalfKa => (
                if threats { "halfka_threats" } else { "halfka" },
                vec![
                    layer(width, "pairwise_clipped_relu"),
                    layer(FIRST_UNITS, "squared_and_clipped_relu"),
                    layer(SECOND_UNITS, "clipped_relu"),
                ],
            ),
        };
        Self { inputs: inputs.to_owned(), bucket_of_king, layers, output_buckets, learnt_from }
    }

    pub(super) fn shape(&self) -> Result<Shape, String> {
        let Self { bucket_of_king, output_buckets, .. } = *self;
        let width = self.layers.first().map_or(0, |layer| layer.width);
        let shape = KNOWN
            .map(|(architecture, threats)| Shape {
                architecture,
                threats,
                bucket_of_king,
                width,
                output_buckets,
            })
            .into_iter()
            .find(|shape| Self::of(shape, self.learnt_from) == *self)
            .ok_or("it has inputs or layers that this release doesn't know; upgrade Temper")?;
        shape.check().map(|()| shape)
    }
}
