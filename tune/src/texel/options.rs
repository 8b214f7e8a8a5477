//! How to fit.

use serde::{Deserialize, Serialize};

use super::model::loss::Loss;

pub const DEFAULT_VALIDATION: f64 = 0.1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Optimizer {
    /// L-BFGS preconditioned by the Gauss-Newton matrix; about ten passes
    #[default]
    Newton,
    /// L-BFGS preconditioned by its diagonal alone; taken by itself past 2,000 features
    Lbfgs,
    /// Full-batch Adam at rate 1, as other tuners do it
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Options {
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
            seed: crate::run::seeds::FIXED,
        }
    }
}
