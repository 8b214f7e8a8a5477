//! Positions: checked, filtered, converted and generated.

pub mod check;
pub mod convert;
pub mod generate;
mod sorter;
