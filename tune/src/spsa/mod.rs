//! `tune spsa`: tuning by games. Both sides of each game are the same engine, with every parameter nudged apart. The
//! user's [`Choices`] become [`Settings`], whose `target` lists the parameters. [`Spsa`] then plays the optimiser's
//! probes, and hands the values to the gate.

mod announce;
pub mod optimizer;
mod page;
mod parameter;
mod preflight;
mod run;
mod settings;
mod state;
mod summary;
pub mod target;

pub use parameter::Parameter;
pub use run::Spsa;
pub use settings::{Budget, Choices, Settings};
pub use summary::Summary;
