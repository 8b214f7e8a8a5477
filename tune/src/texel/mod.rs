//! Fits eval weights to labelled positions. `docs/texel.md` describes the method.
//!
//! Each folder uses only those before it: `model`, `data`, `optimize`, `diagnostics`. [`fit`] puts them together,
//! `recipe` makes candidates of fits, `report` shows the result, and [`run`] makes a run of it.

pub mod data;
mod diagnostics;
pub mod effort;
mod fit;
mod load;
pub mod model;
mod optimize;
pub mod options;
mod own_games;
mod plan;
pub mod probe;
mod recipe;
pub mod report;
pub mod run;
pub mod settings;
pub mod slow_engine;
mod stand_in;
#[cfg(test)]
mod tests;
