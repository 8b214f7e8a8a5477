//! The numbers in an author's source code: found, named and replaced.
//!
//! A file comes in as text. [`Code`] is its parse, [`Definitions`] names every number in it, and [`splice`] gives the
//! text back with other values. `language` has the table of languages.

mod definitions;
mod initialiser;
mod language;
mod literal;
mod names;
mod places;
mod run_time;
mod splice;
mod syntax;
#[cfg(test)]
mod tests;
mod token;
mod tunables;
mod types;

pub use self::definitions::{Definition, Scope};
pub use self::initialiser::{NumberTable, SQUARES};
pub use self::language::Language;
pub use self::literal::Literal;
pub use self::names::Definitions;
pub use self::run_time::{Wanted, read_at_run_time, with_first_lines};
pub use self::splice::splice;
pub use self::token::{Code, Kind, Role, TOO_MANY_NUMBERS, Token};
pub use self::tunables::{Tunable, tunables};

/// That can be tuned at once. Each costs a pass over the positions at least.
pub const MAX_NUMBERS: usize = 20_000;

/// One character for each byte, so that a file in any encoding is written back as it was read.
pub fn text_of(bytes: &[u8]) -> String {
    encoding_rs::mem::decode_latin1(bytes).into_owned()
}

pub fn bytes_of(text: &str) -> Vec<u8> {
    encoding_rs::mem::encode_latin1_lossy(text).into_owned()
}
