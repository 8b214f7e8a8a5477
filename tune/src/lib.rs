//! The library behind the `tune` command. It is internal: use the command.

mod checkout;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod data;
#[doc(hidden)]
pub mod games;
#[doc(hidden)]
pub mod input;
#[doc(hidden)]
pub mod nnue;
#[doc(hidden)]
pub mod params;
#[doc(hidden)]
pub mod run;
#[doc(hidden)]
pub mod spsa;
#[doc(hidden)]
pub mod stats;
#[doc(hidden)]
pub mod texel;
