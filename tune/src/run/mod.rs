//! What every long command needs: a run folder, checkpoints, progress, Ctrl-C and reports.

pub mod atomic;
mod chart;
mod dir;
mod hash;
mod home;
pub mod interrupt;
pub mod progress;
pub mod report;
pub mod seeds;
pub mod table;
mod write;

pub use dir::RunDir;
pub use hash::InputHash;
pub use home::{ParamsHome, holds_a_set, load_set};
pub use write::{WritePolicy, write_back, write_difference};
