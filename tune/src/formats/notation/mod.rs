//! How files spell positions, moves, results and scores.

pub mod fen;
pub mod moves;
pub mod punctuation;
pub mod spelling;
pub mod values;
