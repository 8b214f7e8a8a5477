//! marlinformat: 32 bytes a position, with all that a FEN holds, and White's score and result.

use temper_engine::internal::board::{Color, Piece, Position, Role, Setup, Square};

use super::nibbles;
use super::records::{self, RECORD_BYTES, Unpacked};
use crate::formats::Side;
use crate::formats::decoder::{Decoder, Format};
use crate::io::Source;

const CASTLING_ROOK: usize = 6;
const NO_EN_PASSANT: u8 = 64;
const BLACK_TO_MOVE: u8 = 0x80;

pub fn decoder(source: Source) -> Decoder {
    records::decoder(source, Format::new("marlinformat", "record", Side::White), unpack)
}

pub fn unpack(bytes: &[u8; RECORD_BYTES]) -> Option<Unpacked> {
    let &[ref board @ .., state, clock, move_low, move_high, score_low, score_high, half_points @ 0..=2, _] =
        bytes
    else {
        return None;
    };
    let mut setup = Setup {
        side_to_move: if state & BLACK_TO_MOVE == 0 { Color::White } else { Color::Black },
        en_passant: match state & !BLACK_TO_MOVE {
            NO_EN_PASSANT => None,
            square if matches!(square / 8, 2 | 5) => Some(Square::new(square.into())),
            _ => return None,
        },
        halfmove_clock: clock.into(),
        fullmove_number: u16::from_le_bytes([move_low, move_high]),
        ..Setup::default()
    };
    for (square, color, code) in nibbles::coloured(board)? {
        let role = if code == CASTLING_ROOK {
            setup.castling_rooks |= square.bit();
            Role::Rook
        } else {
            *Role::ALL.get(code)?
        };
        setup.board[square.index()] = Some(Piece::new(color, role));
    }
    Some(Unpacked { setup, score: i16::from_le_bytes([score_low, score_high]), half_points })
}

/// `score` and `result` are White's, and the position has at most [`nibbles::MAX_PIECES`].
pub fn encode(position: &Position, score: i16, result: f32, bytes: &mut Vec<u8>) {
    let mut pieces = 0u128;
    for (index, square) in position.occupied().into_iter().enumerate() {
        let piece = position.piece_at(square).expect("the square is occupied");
        let code = if position.castling_rooks().has(square) { CASTLING_ROOK } else { piece.role().index() };
        pieces |= u128::from(code as u8 + piece.color() as u8 * nibbles::BLACK_BIT) << (4 * index);
    }
    let en_passant = position.en_passant().map_or(NO_EN_PASSANT, |square| square.index() as u8);
    let mover = if position.side_to_move() == Color::White { 0 } else { BLACK_TO_MOVE };
    bytes.extend(position.occupied().0.to_le_bytes());
    bytes.extend(pieces.to_le_bytes());
    bytes.extend([en_passant | mover, position.halfmove_clock().try_into().unwrap_or(u8::MAX)]);
    bytes.extend(position.fullmove_number().to_le_bytes());
    bytes.extend(score.to_le_bytes());
    bytes.extend([(2.0 * result) as u8, 0]);
}
