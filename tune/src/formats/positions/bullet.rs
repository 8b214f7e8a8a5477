//! bulletformat: 32 bytes a position, turned so that the side to move plays up the board.
//! It keeps no colours, castling rights or clocks, so every position comes back with White to move.

use bulletformat::{BulletFormat, ChessBoard};
use temper_engine::internal::board::{Color, Piece, Position, Role, Setup, Square};

use super::nibbles;
use super::records::{self, RECORD_BYTES, Unpacked};
use crate::formats::Side;
use crate::formats::decoder::{Decoder, Format};
use crate::io::Source;

pub fn decoder(source: Source) -> Decoder {
    records::decoder(source, Format::new("bulletformat", "record", Side::Mover), unpack)
}

pub fn unpack(bytes: &[u8; RECORD_BYTES]) -> Option<Unpacked> {
    let &[ref board @ .., score_low, score_high, half_points @ 0..=2, own_king, _, _, _, _] = bytes else {
        return None;
    };
    let mut setup = Setup::default();
    for (square, color, code) in nibbles::coloured(board)? {
        setup.board[square.index()] = Some(Piece::new(color, *Role::ALL.get(code)?));
    }
    let is_consistent =
        *setup.board.get(usize::from(own_king))? == Some(Piece::new(Color::White, Role::King));
    is_consistent.then_some(Unpacked {
        setup,
        score: i16::from_le_bytes([score_low, score_high]),
        half_points,
    })
}

/// Whether the record also has the opponent's king, as the opponent sees the board.
pub fn names_both_kings(bytes: &[u8; RECORD_BYTES]) -> bool {
    const OPPONENT_KING_AT: usize = 28;
    let square = Square::new(bytes[OPPONENT_KING_AT].into()).flipped();
    unpack(bytes)
        .is_some_and(|it| it.setup.board[square.index()] == Some(Piece::new(Color::Black, Role::King)))
}

/// `score` and `result` are White's, and the position has at most [`nibbles::MAX_PIECES`].
pub fn encode(position: &Position, score: i32, result: f32, bytes: &mut Vec<u8>) {
    let bitboards = std::array::from_fn(|index| match index.checked_sub(Color::ALL.len()) {
        None => position.by_color(Color::ALL[index]).0,
        Some(role) => position.by_role(Role::ALL[role]).0,
    });
    let board = ChessBoard::from_raw(bitboards, position.side_to_move() as usize, score as i16, result);
    bytes.extend(ChessBoard::as_bytes_slice(&[board.expect("each occupied square has a piece")]));
}
