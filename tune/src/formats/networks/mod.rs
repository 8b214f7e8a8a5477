//! Networks of one hidden layer, as other engines and trainers keep them. A [`Layout`] says how an engine reads its
//! weights. `file` reads and writes them in that order, and `evaluate` does the engine's arithmetic. `bullet` reads a file
//! that comes with no description. `code` writes inference code for an engine that has none, in its own `numbering`.

pub mod bullet;
pub mod code;
mod evaluate;
mod file;
mod layout;
pub mod numbering;
#[cfg(test)]
mod tests;
mod trial;

pub use evaluate::Board;
pub use layout::{Activation, FirstSquare, InputOrder, Layout, Mirror, OutputOrder};
pub use trial::NetworkTrial;
