//! `tune auto`: rounds of the other methods within a budget of time. Read [`Auto`] first. The `schedule` picks the next
//! stage, the `planner` sizes its round, and `steps` runs it on a copy of the engine. The best copy then goes through
//! the gate. `docs/auto.md` describes it.

mod disk;
mod last_test;
mod planner;
mod round;
mod run;
mod schedule;
mod settings;
mod steps;
mod summary;

pub use run::Auto;
pub use settings::{Settings, Stage, Teaching};
