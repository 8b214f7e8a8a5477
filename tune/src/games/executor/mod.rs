//! Jobs of games, and playing them on this machine's threads or on a cluster.

mod analyser;
mod backend;
pub mod cluster;
mod cores;
mod engine_pool;
mod forfeits;
mod job;
mod local;
mod reorder_buffer;

pub use analyser::{Analyser, Answer};
pub use backend::{Backend, Closing, Executor};
pub use cores::Cores;
pub use forfeits::Forfeits;
pub use job::{Job, JobResult, Seat};
