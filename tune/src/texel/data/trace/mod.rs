//! Another engine's eval, read from the trace that it prints. The `reader` turns trace files into rows and a model,
//! `terms` collects the weights that they name, and `check` compares each row with the engine's own eval.
//! `docs/traces.md` has the format.

mod check;
mod piece;
mod reader;
mod terms;
#[cfg(test)]
mod tests;
mod words;

pub use self::check::check;
pub use self::reader::{Loaded, Reader};
