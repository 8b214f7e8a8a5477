//! `tune nnue`: labelled positions come in, and a network goes to the gate. Read `run` first. It packs the data once
//! (`prepared`), trains a [`model::Model`] stage by stage (`train`), and checks the exported file against the eval in
//! use (`candidate`, `validate`, `checks`). `outside` has what differs for another author's engine.

mod calibrate;
mod candidate;
mod checkpoint;
pub mod checks;
mod loss;
pub mod model;
pub mod options;
mod outside;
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
pub mod trained_start;
mod validate;

#[cfg(test)]
mod tests;

pub use prepared::FOLDER as PREPARED_FOLDER;
