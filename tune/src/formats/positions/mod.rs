//! Formats of positions that have one fixed spelling.

pub mod binpack;
pub mod bullet;
pub mod lichess;
pub mod nibbles;
pub mod plain;
