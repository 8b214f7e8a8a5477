//! `tune auto`: rounds of the other methods within a budget of time. `docs/auto.md` describes it.

mod disk;
mod last_test;
mod recipe;
mod round;
mod run;
mod schedule;
mod settings;
mod steps;
mod summary;

pub use run::Auto;
pub use settings::{Settings, Stage, Teaching};
