//! How to train.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use temper_params::network::{Architecture, Shape};

use crate::formats::ReadOptions;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataOptions {
    pub files: Vec<PathBuf>,
    pub validation_files: Vec<PathBuf>,
    pub read: ReadOptions,
    /// The share of games held out, if there are no validation files.
    pub validation: f64,
    /// The share of the other positions that is trained on.
    pub sample: f64,
    pub seed: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    Material,
    /// The parameter set's network.
    Current,
    /// A network file, or a run with a checkpoint.
    Path(PathBuf),
}

/// `None` takes the default, or the starting network's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WantedShape {
    pub architecture: Option<Architecture>,
    #[serde(default)]
    pub threats: bool,
    pub king_buckets: Option<usize>,
    pub width: Option<usize>,
    pub output_buckets: Option<usize>,
}

impl WantedShape {
    pub fn admits(&self, shape: &Shape) -> bool {
        let sizes = [
            (self.king_buckets, shape.king_buckets()),
            (self.width, shape.width),
            (self.output_buckets, shape.output_buckets),
        ];
        sizes.iter().all(|&(wanted, found)| wanted.is_none_or(|wanted| wanted == found))
            && self.architecture.is_none_or(|wanted| wanted == shape.architecture)
            && (shape.threats || !self.threats)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Hidden,
    Output,
}

/// A layer that stays as it is during the first epochs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Freeze {
    pub layer: Layer,
    pub epochs: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LossOptions {
    /// The eval that predicts a score of 73%.
    pub scale: f32,
    pub result_weight: f32,
    pub huber_weight: f32,
    #[serde(default)]
    pub bucket_weighting: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// Positions labelled by the hand-written eval, before the first epoch.
    pub teach: u64,
    #[serde(default)]
    pub piece_square_epochs: u32,
    #[serde(default)]
    pub stack_epochs: u32,
    pub epochs: u32,
    #[serde(default)]
    pub threat_epochs: u32,
    pub finish_epochs: u32,
    #[serde(default)]
    pub calibrate_output: bool,
    pub batch: usize,
    pub rate: f32,
    pub rate_decay: f32,
    pub weight_decay: f32,
    pub freeze: Vec<Freeze>,
    pub loss: LossOptions,
    pub seed: u64,
}
