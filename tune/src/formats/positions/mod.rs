//! Formats of positions that have one fixed spelling, such as binpack, bulletformat and viriformat. Each file here
//! turns the bytes of one format into records, and back if we write it.

pub mod binpack;
pub mod bullet;
pub mod lichess;
pub mod marlin;
pub mod nibbles;
pub mod plain;
pub mod records;
pub mod viri;
