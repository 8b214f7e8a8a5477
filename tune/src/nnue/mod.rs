//! `tune nnue`: trains a network on the CPU, validates it, and promotes it if it wins.

mod calibrate;
mod checkpoint;
mod checks;
mod loss;
pub mod model;
pub mod options;
mod prepared;
mod preview;
mod report;
pub mod run;
mod sample;
mod schedule;
pub mod start;
pub mod summary;
mod teacher;
mod train;
mod validate;

#[cfg(test)]
mod tests;

pub use prepared::FOLDER as PREPARED_FOLDER;
