//! How files spell the parts of a record. Each function takes a field of text and gives a position (`fen`), a move
//! (`moves`), or a result or a score (`values`), in any of the spellings that tools use.

pub mod fen;
pub mod moves;
pub mod punctuation;
pub mod spelling;
pub mod values;
