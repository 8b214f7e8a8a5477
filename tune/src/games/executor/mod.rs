//! Playing many games at once. A [`Job`] is a batch of games as plain data, and an [`Executor`] gives the results back
//! in the order of the jobs. The [`Backend`] decides whether this machine's threads play them or a cluster.

mod analyser;
mod backend;
pub mod cluster;
mod cores;
mod engine_pool;
mod forfeits;
mod job;
mod journal;
mod local;
mod reorder_buffer;

pub use analyser::{Analyser, Answer};
pub use backend::{Backend, Closing, Executor};
pub use cores::Cores;
pub use forfeits::Forfeits;
pub use job::{Job, JobResult, Seat};
pub use journal::Journal;
