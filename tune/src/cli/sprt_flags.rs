//! The flags that describe an SPRT.

use anyhow::Result;
use clap::Args;

use super::common::usage;
use super::value_enum::value_enum;
use crate::stats::{Bounds, Model, Sprt};

value_enum!(Model { Normalized "normalized", Logistic "logistic" });

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "SPRT")]
pub struct SprtFlags {
    /// Test whether the first player is E0 ahead (rejected) or E1 ahead (accepted)
    #[arg(long, value_name = "E0,E1", allow_hyphen_values = true)]
    sprt: Option<Bounds>,

    /// The chance of accepting a player that is only E0 ahead [default: 0.05]
    #[arg(long, value_name = "P", requires = "sprt")]
    alpha: Option<f64>,

    /// The chance of rejecting a player that is E1 ahead [default: 0.05]
    #[arg(long, value_name = "P", requires = "sprt")]
    beta: Option<f64>,

    /// The kind of Elo that the bounds are in [default: normalized]
    #[arg(long, requires = "sprt")]
    model: Option<Model>,
}

impl SprtFlags {
    pub fn sprt(&self) -> Result<Option<Sprt>> {
        let [alpha, beta] = [self.alpha, self.beta].map(|rate| rate.unwrap_or(Sprt::DEFAULT_ERROR_RATE));
        let sprt = self.sprt.map(|bounds| Sprt::new(bounds, alpha, beta, self.model.unwrap_or_default()));
        sprt.transpose().map_err(|error| usage(error.to_string()))
    }
}
