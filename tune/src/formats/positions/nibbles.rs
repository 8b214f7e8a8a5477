//! The board of every binary format: its occupied squares, then four bits for the piece on each.

use temper_engine::internal::board::{Bitboard, Square};

pub const MAX_PIECES: i32 = 32;

/// Each occupied square with its nibble, low nibbles first. `None` if there are too many pieces.
pub fn unpack(occupied: u64, nibbles: &[u8; 16]) -> Option<impl Iterator<Item = (Square, u8)>> {
    let nibbles = nibbles.iter().flat_map(|byte| [byte & 0xf, byte >> 4]);
    (Bitboard(occupied).len() <= MAX_PIECES).then(|| Bitboard(occupied).into_iter().zip(nibbles))
}
