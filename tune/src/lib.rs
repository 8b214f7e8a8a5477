//! The library behind the `tune` command. It is internal: use the command.

#![doc(hidden)]

pub mod auto;
pub mod cli;
pub mod data;
pub mod formats;
pub mod games;
pub mod gate;
pub mod io;
pub mod matches;
pub mod nnue;
pub mod report;
pub mod run;
pub mod spsa;
pub mod stats;
pub mod subject;
pub mod test;
pub mod texel;
