//! Positions: checked, filtered, converted and generated.

pub mod check;
pub mod convert;
pub mod generate;
pub mod held_out;
mod sorter;
pub mod teach;
