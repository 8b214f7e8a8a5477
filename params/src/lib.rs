//! Reads, checks and writes a Temper parameter set: a folder with `eval.json` and `search.json`.
//!
//! The files are the interface (see `docs/parameters.md`). The Rust items are shared by Temper's own
//! crates and may change in any release.

mod document;
mod encoding;
mod entry;
mod error;
mod glob;
mod json;
mod schema;
mod set;
mod write;

#[doc(hidden)]
pub use crate::{
    entry::{Change, Element, Entry, ParamFile, Role},
    error::Error,
    glob::Glob,
    set::{ParamSet, find_dir},
    write::write_back,
};
