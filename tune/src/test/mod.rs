//! `tune test`: patches, each against its base. A [`Request`] names the two sides and a [`Plan`] of games. The `queue`
//! keeps requests and their outcomes in a run's folder, `trial` takes one to its verdict, and [`Tests`] is the run.

mod identity;
mod outcome;
mod plan;
pub mod queue;
mod request;
mod run;
mod summary;
mod trial;

pub use plan::{Plan, option_of};
pub use request::Request;
pub use run::Tests;
pub use summary::Summary;
