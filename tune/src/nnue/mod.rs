//! `tune nnue`: trains a network on the CPU, validates it, and promotes it if it wins.

mod checkpoint;
mod checks;
mod lanes;
mod loss;
mod model;
pub mod options;
mod prepared;
mod preview;
mod report;
pub mod run;
mod sample;
mod schedule;
mod start;
pub mod summary;
mod teacher;
mod tile;
mod train;
mod validate;

#[cfg(test)]
mod tests;
