//! bulletformat: 32 bytes a position, turned so that the side to move plays up the board.
//! It keeps no colours, castling rights or clocks, so every position comes back with White to move.

use anyhow::{Result, ensure};
use bulletformat::{BulletFormat, ChessBoard};
use temper_engine::internal::board::{Color, Piece, Position, Role, Setup};

use super::nibbles;
use crate::formats::decoder::{Collector, Decoder, Format};
use crate::formats::record::MATE_THRESHOLD;
use crate::formats::{Record, Side, Skip};
use crate::io::Source;

pub const RECORD_BYTES: usize = 32;
const RECORDS_PER_PIECE: usize = 8192;
// After eight bytes of occupancy come a nibble for each piece, then these.
const SCORE_AT: usize = 24;
const RESULT_AT: usize = 26;
const KINGS_AT: usize = 27;
const OPPONENT_BIT: u8 = 8;

pub fn starts_with_record(head: &[u8]) -> bool {
    head.first_chunk().is_some_and(|bytes| setup(bytes).is_some())
}

pub fn decoder(mut source: Source) -> Decoder {
    let mut records_before = 0;
    let next = move || {
        let mut bytes = Vec::with_capacity(RECORDS_PER_PIECE * RECORD_BYTES);
        let length = source.append_to(&mut bytes, RECORDS_PER_PIECE * RECORD_BYTES)?;
        let first = records_before + 1;
        records_before += (length / RECORD_BYTES) as u64;
        ensure!(
            length % RECORD_BYTES == 0,
            "{}, record {}: the file ends mid-record, after {} of {RECORD_BYTES} bytes\n  it is truncated: copy or write it again",
            source.name(),
            records_before + 1,
            length % RECORD_BYTES
        );
        Ok((length > 0).then_some((first, bytes)))
    };
    let decode = |(first, bytes): (u64, Vec<u8>), collector: &mut Collector| -> Result<()> {
        for (number, bytes) in (first..).zip(bytes.as_chunks().0) {
            collector.add_as_written(Side::Mover, number, decode(number, bytes));
        }
        Ok(())
    };
    Decoder::new(Format::binary("bulletformat", "record"), next, decode)
}

/// The board, if the record's fields agree with each other.
fn setup(bytes: &[u8; RECORD_BYTES]) -> Option<Setup> {
    let (occupied, pieces) = bytes.split_first_chunk().filter(|_| bytes[RESULT_AT] <= 2)?;
    let mut setup = Setup::default();
    for (square, nibble) in nibbles::unpack(u64::from_le_bytes(*occupied), pieces.first_chunk()?)? {
        let color = if nibble & OPPONENT_BIT == 0 { Color::White } else { Color::Black };
        setup.board[square.index()] =
            Some(Piece::new(color, *Role::ALL.get(usize::from(nibble & !OPPONENT_BIT))?));
    }
    let own_king = setup.board.get(usize::from(bytes[KINGS_AT]))?;
    (*own_king == Some(Piece::new(Color::White, Role::King))).then_some(setup)
}

fn decode(number: u64, bytes: &[u8; RECORD_BYTES]) -> Result<Record, Skip> {
    let setup =
        setup(bytes).ok_or_else(|| Skip::bad("damaged", "the record's fields contradict each other"))?;
    let position =
        Position::from_setup(&setup).map_err(|error| Skip::bad("with a bad position", error.to_string()))?;
    let score = i32::from(i16::from_le_bytes([bytes[SCORE_AT], bytes[SCORE_AT + 1]]));
    let result = Some(f32::from(bytes[RESULT_AT]) / 2.0);
    Ok(Record {
        result,
        score: (score.abs() < MATE_THRESHOLD).then_some(score),
        ..Record::new(position, number)
    })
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
