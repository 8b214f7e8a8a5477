//! The random numbers that make up a position's key.

use super::{Bitboard, Piece, Square};

const CASTLING_ROW: usize = Piece::COUNT;
const EN_PASSANT_ROW: usize = Piece::COUNT + 1;

static KEYS: [[u64; 64]; Piece::COUNT + 2] = {
    let (mut keys, mut at) = ([[0; 64]; Piece::COUNT + 2], 0);
    while at < keys.len() * 64 {
        keys[at / 64][at % 64] = split_mix(at as u64 + 2);
        at += 1;
    }
    keys
};

pub const BLACK_TO_MOVE: u64 = split_mix(1);

/// The `index`th output of SplitMix64.
const fn split_mix(index: u64) -> u64 {
    let mut bits = index.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

#[inline(always)]
pub fn piece(piece: Piece, square: Square) -> u64 {
    KEYS[piece.index()][square.index()]
}

#[inline]
pub fn castling(rooks: Bitboard) -> u64 {
    rooks.into_iter().fold(0, |key, rook| key ^ KEYS[CASTLING_ROW][rook.index()])
}

#[inline]
pub fn en_passant(square: Option<Square>) -> u64 {
    square.map_or(0, |square| KEYS[EN_PASSANT_ROW][square.index()])
}
