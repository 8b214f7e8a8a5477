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

impl DataOptions {
    pub const USUAL_VALIDATION: f64 = 0.02;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    Material,
    /// The network of the parameter set, or of the other engine.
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

/// The parts that the start lacks. They have nothing to forget, so their rate is not lowered for its sake.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Growth {
    pub first_unit: Option<usize>,
    pub threats: bool,
    /// Their rate over that of the rest.
    pub rate_factor: f32,
}

impl Growth {
    pub const NONE: Self = Self { first_unit: None, threats: false, rate_factor: 1.0 };
}

impl Default for Growth {
    fn default() -> Self {
        Self::NONE
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// Positions labelled by the hand-written eval, before the first epoch.
    pub teach: u64,
    /// Every epoch takes fresh positions near those of the data, labelled by the network that was built into `tune`.
    #[serde(default)]
    pub copies_temper: bool,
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
    #[serde(default)]
    pub growth: Growth,
    pub rate_decay: f32,
    pub weight_decay: f32,
    /// As the weight decay, for the difference between the weights of a piece on two neighbouring squares.
    #[serde(default)]
    pub smoothing: f32,
    pub freeze: Vec<Freeze>,
    pub loss: LossOptions,
    pub seed: u64,
}

impl Training {
    pub const USUAL_RATE: f64 = 0.001;
    pub const USUAL_WEIGHT_DECAY: f64 = 0.01;
    pub const USUAL_SCALE: f64 = 250.0;
    pub const USUAL_RESULT_WEIGHT: f64 = 0.05;

    /// A batch of `halfka` uses thousands of rows, and a larger one shares their cost among more positions.
    pub fn usual_batch(shape: &Shape) -> usize {
        if shape.has_stacks() { 16384 } else { 2048 }
    }

    /// For labels as noisy as those of an engine's shallow games. The pulls stand for what is known before any data, so they
    /// fall as the data grows.
    pub fn guard_against_noise(&mut self, positions: u64) {
        /// These suit a million positions.
        const WEIGHT_DECAY: f32 = 0.3;
        const SMOOTHING: f32 = 10.0;
        let scarcity = (1e6 / positions as f32).min(1.0);
        self.weight_decay = self.weight_decay.max(WEIGHT_DECAY * scarcity);
        self.smoothing = SMOOTHING * scarcity;
    }

    /// With no epochs yet.
    pub fn usual(shape: &Shape, seed: u64) -> Self {
        Self {
            teach: 0,
            copies_temper: false,
            piece_square_epochs: 0,
            stack_epochs: 0,
            epochs: 0,
            threat_epochs: 0,
            finish_epochs: 0,
            calibrate_output: false,
            batch: Self::usual_batch(shape),
            rate: Self::USUAL_RATE as f32,
            growth: Growth::NONE,
            rate_decay: 1.0,
            weight_decay: Self::USUAL_WEIGHT_DECAY as f32,
            smoothing: 0.0,
            freeze: Vec::new(),
            loss: LossOptions {
                scale: Self::USUAL_SCALE as f32,
                result_weight: Self::USUAL_RESULT_WEIGHT as f32,
                huber_weight: 0.0,
                bucket_weighting: false,
            },
            seed,
        }
    }
}
