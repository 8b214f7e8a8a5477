//! The board of every binary format: its occupied squares, then four bits for the piece on each.

use temper_engine::internal::board::{Bitboard, Color, Square};

pub const MAX_PIECES: i32 = 32;
pub const BLACK_BIT: u8 = 8;

/// Each occupied square with its nibble, low nibbles first. `None` if there are too many pieces.
pub fn unpack(occupied: u64, nibbles: &[u8; 16]) -> Option<impl Iterator<Item = (Square, u8)>> {
    let nibbles = nibbles.iter().flat_map(|byte| [byte & 0xf, byte >> 4]);
    (Bitboard(occupied).len() <= MAX_PIECES).then(|| Bitboard(occupied).into_iter().zip(nibbles))
}

/// For a little-endian board whose nibbles are a colour bit and three bits for the kind of piece.
pub fn coloured(board: &[u8; 24]) -> Option<impl Iterator<Item = (Square, Color, usize)>> {
    let (occupied, nibbles) = board.split_first_chunk()?;
    let piece = |(square, nibble): (Square, u8)| {
        (square, Color::ALL[usize::from(nibble / BLACK_BIT)], usize::from(nibble % BLACK_BIT))
    };
    Some(unpack(u64::from_le_bytes(*occupied), nibbles.first_chunk()?)?.map(piece))
}
