//! Fits eval weights to labelled positions. `docs/texel.md` describes the method.
//!
//! Each folder uses only those before it: `model`, `data`, `optimize`, `diagnostics`. [`fit`] puts them together,
//! `report` shows the result, and [`job`] makes a run of it.

pub mod data;
mod diagnostics;
mod fit;
pub mod job;
pub mod model;
mod optimize;
pub mod options;
mod plan;
pub mod report;
#[cfg(test)]
mod tests;
