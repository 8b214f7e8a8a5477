//! What every long command needs: a run folder, checkpoints, progress, Ctrl-C and reports.

mod dir;
mod hash;
pub mod interrupt;
pub mod progress;
pub mod seeds;

pub use dir::RunDir;
pub use hash::InputHash;
