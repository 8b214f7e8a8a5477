//! Formats of positions that have one fixed spelling.

pub mod binpack;
pub mod bullet;
pub mod lichess;
pub mod marlin;
pub mod nibbles;
pub mod plain;
pub mod records;
pub mod viri;
