//! Another engine's eval, read from the trace that it prints. `docs/traces.md` has the format.

mod check;
mod piece;
mod reader;
mod terms;
#[cfg(test)]
mod tests;
mod words;

pub use self::check::check;
pub use self::reader::{Loaded, Reader};
