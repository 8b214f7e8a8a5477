//! Reads, checks and writes a Temper parameter set: a folder with weights, margins and a network.
//!
//! The files are the interface (see `docs/parameters.md`). The Rust items are shared by Temper's own
//! crates and may change in any release.

mod choice;
mod document;
mod encoding;
mod entry;
mod error;
mod folder;
mod glob;
mod json;
#[doc(hidden)]
pub mod network;
mod schema;
mod set;
#[doc(hidden)]
pub mod system;
mod write;

#[doc(hidden)]
pub use crate::{
    choice::{Eval, EvalChoice},
    entry::{Change, Element, Entry, ParamFile, Role},
    error::Error,
    folder::{find_dir, holds_a_set, is_part_of_a_set},
    glob::Glob,
    json::Members,
    set::ParamSet,
    write::{replace_damaged_network, write_back},
};
