//! How to fit.

use serde::{Deserialize, Serialize};

use super::model::loss::Loss;

pub const DEFAULT_VALIDATION: f64 = 0.1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Optimizer {
    #[default]
    Newton,
    Lbfgs,
    Adam,
}

impl Optimizer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Newton => "newton",
            Self::Lbfgs => "lbfgs",
            Self::Adam => "adam",
        }
    }
}

/// What labels and priors are chosen for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aim {
    /// The plain fit: the labels as given, and one ridge for all weights.
    #[default]
    Loss,
    /// Labels passed backward through each game, and priors that follow the tables.
    Play,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Options {
    /// Each recipe sets it.
    #[serde(skip)]
    pub aim: Aim,
    pub from_zero: bool,
    pub only: Vec<String>,
    pub freeze: Vec<String>,
    pub validation: f64,
    pub scale: Option<f64>,
    pub result_weight: f64,
    /// `None`: chosen by cross-validation.
    pub ridge: Option<f64>,
    pub loss: Loss,
    pub optimizer: Optimizer,
    pub epochs: Option<usize>,
    pub ablate: Option<String>,
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            aim: Aim::Loss,
            from_zero: false,
            only: Vec::new(),
            freeze: Vec::new(),
            validation: DEFAULT_VALIDATION,
            scale: None,
            result_weight: 1.0,
            ridge: None,
            loss: Loss::default(),
            optimizer: Optimizer::default(),
            epochs: None,
            ablate: None,
            seed: crate::io::seeds::FIXED,
        }
    }
}
