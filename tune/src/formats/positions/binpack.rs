//! Stockfish's binpack: blocks of chains, each a packed position followed by bit-coded moves and scores.
//! Decoded on our own board, which checks every move: the sfbinpack crate panics on damaged input.

use anyhow::{Result, anyhow, ensure};
use shakmaty::attacks;
use temper_engine::internal::board::{Bitboard, Color, Move, Piece, Position, Role, Setup, Square};

use super::nibbles;
use crate::formats::decoder::{Collector, Decoder, Format};
use crate::formats::record::GameHash;
use crate::formats::{Record, Skip};
use crate::io::Source;

pub const MAGIC: &[u8] = b"BINP";
const HEADER_BYTES: usize = 8;
/// Writers close a block at 1 MB.
const MAX_BLOCK_BYTES: usize = 16 << 20;
/// Position, move, score, ply and result, clock, and the number of moves that follow.
const STEM_BYTES: usize = 34;
const POSITION_BYTES: usize = 24;
const PLY_BITS: u16 = 14;
const PROMOTION_KIND: u16 = 1;
const SCORE_DIGIT_BITS: u32 = 4;
// Nibbles below these are plain pieces.
const PAWN_AFTER_DOUBLE_STEP: u8 = 12;
const WHITE_CASTLING_ROOK: u8 = 13;
const BLACK_CASTLING_ROOK: u8 = 14;
const BLACK_KING_TO_MOVE: u8 = 15;
const PROMOTIONS: [Role; 4] = [Role::Knight, Role::Bishop, Role::Rook, Role::Queen];

pub fn decoder(mut source: Source) -> Decoder {
    let name = source.name().to_owned();
    let mut number = 0;
    let next = move || {
        number += 1;
        Ok(next_block(&mut source, number)?.map(|bytes| (number, bytes)))
    };
    let decode = move |(number, bytes): (u64, Vec<u8>), collector: &mut Collector| {
        decode_block(number, &bytes, collector).ok_or_else(|| {
            anyhow!("{name}, block {number}: the block is damaged\n  copy or write the file again")
        })
    };
    Decoder::new(Format::stockfish("Stockfish binpack", "block"), next, decode)
}

fn next_block(source: &mut Source, number: u64) -> Result<Option<Vec<u8>>> {
    let place = format!("{}, block {number}", source.name());
    let truncated =
        || anyhow!("{place}: the file ends mid-record\n  it is truncated: copy or write it again");
    let (mut header, mut bytes) = (Vec::new(), Vec::new());
    if source.append_to(&mut header, HEADER_BYTES)? == 0 {
        return Ok(None);
    }
    let size = header.get(MAGIC.len()..).and_then(|size| size.try_into().ok()).ok_or_else(truncated)?;
    let size = u32::from_le_bytes(size) as usize;
    ensure!(header.starts_with(MAGIC), "{place}: the block does not start with BINP, so the file is damaged");
    ensure!(
        size <= MAX_BLOCK_BYTES,
        "{place}: the block is larger than the limit of {} MB",
        MAX_BLOCK_BYTES >> 20
    );
    ensure!(source.append_to(&mut bytes, size)? == size, truncated());
    Ok(Some(bytes))
}

/// `None` if the block is damaged.
fn decode_block(number: u64, mut bytes: &[u8], collector: &mut Collector) -> Option<()> {
    let (mut game, mut last_ply) = (0, u32::MAX);
    while !bytes.is_empty() {
        let (stem, rest) = bytes.split_first_chunk::<STEM_BYTES>()?;
        let [first_move, score, ply_and_result, clock, moves] = std::array::from_fn(|index| {
            u16::from_be_bytes([stem[POSITION_BYTES + 2 * index], stem[POSITION_BYTES + 2 * index + 1]])
        });
        let ply = ply_and_result % (1 << PLY_BITS);
        let setup = Setup { halfmove_clock: clock, fullmove_number: ply / 2 + 1, ..unpack_board(stem)? };
        let mut position = match Position::from_setup(&setup) {
            Ok(position) => position,
            Err(error) if moves == 0 => {
                collector.add(number, Err(Skip::bad("with a bad position", error.to_string())));
                bytes = rest;
                continue;
            }
            Err(_) => return None,
        };
        // Filtering breaks a game into several chains, whose plies go on rising.
        if u32::from(ply) <= last_ply {
            game = GameHash::default().with(position.key()).with(number).with(bytes.len() as u64).value();
        }
        last_ply = u32::from(ply) + u32::from(moves);
        let (mut score, mut result) = (unfold(score), unfold(ply_and_result >> PLY_BITS));
        let mut played = unpack_move(&position, first_move);
        let mut bits = Bits { bytes: rest, used: 0 };
        (-1..=1).contains(&result).then_some(())?;
        for moves_left in (0..=moves).rev() {
            let record = Record {
                result: Some(f32::from(result + 1) / 2.0),
                score: Some(score.into()),
                game: Some(game),
                played,
                ..Record::new(position, number)
            };
            collector.add_as_written(number, Ok(record));
            if moves_left > 0 {
                position = position.play(played?);
                played = Some(bits.next_move(&position)?);
                (score, result) = (unfold(bits.next_score()?).wrapping_sub(score), -result);
            }
        }
        bytes = &rest[bits.used.div_ceil(8)..];
    }
    Some(())
}

/// The sign is kept in the lowest bit.
fn unfold(folded: u16) -> i16 {
    let size = (folded >> 1) as i16;
    if folded & 1 == 0 { size } else { !size }
}

fn unpack_board(stem: &[u8; STEM_BYTES]) -> Option<Setup> {
    let (occupied, pieces) = stem.split_first_chunk()?;
    let mut setup = Setup::default();
    for (square, nibble) in nibbles::unpack(u64::from_be_bytes(*occupied), pieces.first_chunk()?)? {
        let (color, role) = match nibble {
            PAWN_AFTER_DOUBLE_STEP => {
                let color = if Bitboard::relative_rank(Color::White, 3).has(square) {
                    Color::White
                } else {
                    Color::Black
                };
                setup.en_passant = Some(square.forward(!color));
                (color, Role::Pawn)
            }
            WHITE_CASTLING_ROOK | BLACK_CASTLING_ROOK => {
                setup.castling_rooks |= square.bit();
                (Color::ALL[usize::from(nibble - WHITE_CASTLING_ROOK)], Role::Rook)
            }
            BLACK_KING_TO_MOVE => {
                setup.side_to_move = Color::Black;
                (Color::Black, Role::King)
            }
            _ => (Color::ALL[usize::from(nibble % 2)], Role::ALL[usize::from(nibble / 2)]),
        };
        setup.board[square.index()] = Some(Piece::new(color, role));
    }
    Some(setup)
}

/// Two bits of kind, six for each square, and two for a promotion.
fn unpack_move(position: &Position, packed: u16) -> Option<Move> {
    let promotion = (packed >> 14 == PROMOTION_KIND).then(|| PROMOTIONS[usize::from(packed % 4)]);
    legal_move(
        position,
        Square::new(usize::from(packed >> 8)),
        Square::new(usize::from(packed >> 2)),
        promotion,
    )
}

fn legal_move(position: &Position, from: Square, to: Square, promotion: Option<Role>) -> Option<Move> {
    position
        .legal_moves()
        .iter()
        .copied()
        .find(|mv| (mv.from(), mv.to(), mv.promotion()) == (from, to, promotion))
}

/// Where the piece could go, ignoring checks, pins and castling: what a move's number counts.
fn destinations(position: &Position, from: Square, piece: Piece) -> Bitboard {
    let (us, occupied) = (piece.color(), position.occupied());
    if piece.role() == Role::Pawn {
        let targets = position.by_color(!us) | position.en_passant().map_or(Bitboard::EMPTY, Square::bit);
        let step = from.bit().forward(us) & !occupied;
        let double_step = (step & Bitboard::relative_rank(us, 2)).forward(us) & !occupied;
        return from.bit().pawn_attacks(us) & targets | step | double_step;
    }
    let officer = shakmaty::Role::ALL[piece.role().index()].of(shakmaty::Color::White);
    let reach =
        attacks::attacks(shakmaty::Square::new(from.index() as u32), officer, shakmaty::Bitboard(occupied.0));
    Bitboard(reach.0) & !position.by_color(us)
}

struct Bits<'a> {
    bytes: &'a [u8],
    used: usize,
}

impl Bits<'_> {
    fn take(&mut self, count: u32) -> Option<usize> {
        (0..count).try_fold(0, |value, _| {
            let bit = self.bytes.get(self.used / 8)? >> (7 - self.used % 8) & 1;
            self.used += 1;
            Some(value << 1 | usize::from(bit))
        })
    }

    /// An index among `choices`, in as few bits as hold them all.
    fn choose(&mut self, choices: i32) -> Option<usize> {
        self.take((choices as u32).next_power_of_two().trailing_zeros())
    }

    fn next_move(&mut self, position: &Position) -> Option<Move> {
        let us = position.side_to_move();
        let from = position.by_color(us).into_iter().nth(self.choose(position.by_color(us).len())?)?;
        let piece = position.piece_at(from)?;
        let reach = destinations(position, from, piece);
        if piece.role() == Role::Pawn && Bitboard::relative_rank(us, 6).has(from) {
            let choice = self.choose(reach.len() * PROMOTIONS.len() as i32)?;
            let to = reach.into_iter().nth(choice / PROMOTIONS.len())?;
            return legal_move(position, from, to, Some(PROMOTIONS[choice % PROMOTIONS.len()]));
        }
        let is_king = piece.role() == Role::King;
        let rooks = if is_king { position.castling_rooks() & position.by_color(us) } else { Bitboard::EMPTY };
        let to = reach.into_iter().chain(rooks).nth(self.choose(reach.len() + rooks.len())?)?;
        legal_move(position, from, to, None)
    }

    /// Groups of four bits, lowest first, each after a bit that says whether more follow.
    fn next_score(&mut self) -> Option<u16> {
        let mut folded = 0;
        for shift in (0..u16::BITS).step_by(SCORE_DIGIT_BITS as usize) {
            let more = self.take(1)? == 1;
            folded |= (self.take(SCORE_DIGIT_BITS)? as u16) << shift;
            if !more {
                return Some(folded);
            }
        }
        None
    }
}
