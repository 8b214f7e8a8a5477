//! The numbers in an author's source code, found and replaced by one lexical method.
//!
//! C, C++, Rust, Go, Java, C#, JavaScript and Python all write a table as a name, an `=` and numbers in brackets.
//! Nothing here knows more of a language than its comments and strings.

mod definitions;
mod initialiser;
mod lexer;
mod literal;
mod splice;
#[cfg(test)]
mod tests;
mod types;

pub use self::definitions::{Definition, definitions};
pub use self::initialiser::{NumberTable, SQUARES};
pub use self::lexer::{Language, MAX_NUMBERS, TOO_MANY_NUMBERS, words};
pub use self::literal::Literal;
pub use self::splice::splice;

/// One character for each byte, so that a file in any encoding is written back as it was read.
pub fn text_of(bytes: &[u8]) -> String {
    encoding_rs::mem::decode_latin1(bytes).into_owned()
}

pub fn bytes_of(text: &str) -> Vec<u8> {
    encoding_rs::mem::encode_latin1_lossy(text).into_owned()
}
