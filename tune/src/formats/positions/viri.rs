//! viriformat: whole games. Each is a marlinformat board, then a move and White's score for every position,
//! then four zero bytes.

use std::io::BufRead;

use anyhow::{Context, Result, bail};
use temper_engine::internal::board::{Move, Position, Role, Square};

use super::marlin;
use super::records::{self, RECORD_BYTES};
use crate::formats::decoder::{Collector, Content, Decoder, Format};
use crate::formats::{GameHash, Record, Side, Skip, quiet};
use crate::io::Source;

const PLY_BYTES: usize = 4;
pub const END_OF_GAME: [u8; PLY_BYTES] = [0; PLY_BYTES];
/// The fifty-move rule keeps every real game below this.
const MAX_PLIES: usize = 20_000;
const PIECE_BYTES: usize = 32 << 10;
/// Readers take it for a mate, and leave the position out.
const NO_SCORE: i16 = i16::MAX;
const EN_PASSANT: u16 = 1;
const CASTLING: u16 = 2;
const PROMOTION: u16 = 3;

/// A game's bytes, without the zeros that end it.
pub struct PackedGame {
    pub board: [u8; RECORD_BYTES],
    pub plies: Vec<[u8; PLY_BYTES]>,
}

/// `None` at the end of the file.
pub fn next_game(bytes: &mut impl BufRead) -> Result<Option<PackedGame>> {
    if bytes.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut read = |buffer: &mut [u8]| match bytes.read_exact(buffer) {
        Err(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            bail!("the file ends mid-record\n  it is truncated: copy or write it again")
        }
        read => Ok(read?),
    };
    let (mut game, mut ply) = (PackedGame { board: [0; RECORD_BYTES], plies: Vec::new() }, END_OF_GAME);
    read(&mut game.board)?;
    while game.plies.len() <= MAX_PLIES {
        read(&mut ply)?;
        if ply == END_OF_GAME {
            return Ok(Some(game));
        }
        game.plies.push(ply);
    }
    bail!("the game is longer than the limit of {MAX_PLIES} plies\n  is the file damaged?")
}

pub fn decoder(source: Source) -> Decoder {
    let name = source.name().to_owned();
    let (mut bytes, mut number) = (std::io::BufReader::new(source), 0);
    let next = move || {
        let (mut games, mut size) = (Vec::new(), 0);
        while size < PIECE_BYTES {
            number += 1;
            let game = next_game(&mut bytes).with_context(|| format!("{name}, game {number}"))?;
            let Some(game) = game else { break };
            size += RECORD_BYTES + PLY_BYTES * game.plies.len();
            games.push((number, game));
        }
        Ok(Some(games).filter(|games| !games.is_empty()))
    };
    let format = Format { content: Content::Games, ..Format::new("viriformat", "game", Side::White) };
    Decoder::new(format, next, decode)
}

fn decode(games: Vec<(u64, PackedGame)>, collector: &mut Collector) -> Result<()> {
    let (mut previous, mut pieces) = (None::<Record>, Vec::new());
    for (number, game) in games {
        let mut records = match replay(&game, number) {
            Ok(records) => records,
            Err(skip) => {
                collector.add_game_as_written(pieces.drain(..));
                (0..game.plies.len().max(1)).for_each(|_| collector.add(number, Err(skip.clone())));
                continue;
            }
        };
        // Filtering breaks a game into several, whose move numbers go on rising.
        let time =
            |record: &Record| (record.position.fullmove_number(), record.position.side_to_move() as u8);
        let goes_on = |last: &Record| {
            records.first().is_some_and(|first| first.result == last.result && time(first) > time(last))
        };
        let name = previous.filter(goes_on).and_then(|last| last.game);
        if name.is_none() {
            collector.add_game_as_written(pieces.drain(..));
        }
        let name =
            name.or_else(|| Some(GameHash::of_positions(records.iter().map(|record| &record.position))));
        records.iter_mut().for_each(|record| record.game = name);
        previous = records.last().copied();
        pieces.push((number, records));
    }
    collector.add_game_as_written(pieces.into_iter());
    Ok(())
}

fn replay(game: &PackedGame, number: u64) -> Result<Vec<Record>, Skip> {
    let start = records::decode(marlin::unpack, &game.board, number)?;
    let (mut position, mut records) = (start.position, Vec::with_capacity(game.plies.len()));
    for &[move_low, move_high, score_low, score_high] in &game.plies {
        let played = unpack_move(&position, u16::from_le_bytes([move_low, move_high])).ok_or_else(|| {
            Skip::bad("in a game with an illegal move", format!("the move in {} is illegal", position.fen()))
        })?;
        let score = Some(i16::from_le_bytes([score_low, score_high]).into());
        records.push(Record { position, score, played: Some(played), ..start });
        position = position.play(played);
    }
    Ok(records)
}

/// Six bits for each square, two for a promotion and two for the kind.
fn pack_move(mv: Move) -> u16 {
    let (kind, piece) = match mv.promotion() {
        Some(role) => (PROMOTION, role.index() - Role::Knight.index()),
        None if mv.is_castling() => (CASTLING, 0),
        None if mv.is_en_passant() => (EN_PASSANT, 0),
        None => (0, 0),
    };
    (mv.from().index() | mv.to().index() << 6 | piece << 12) as u16 | kind << 14
}

fn unpack_move(position: &Position, packed: u16) -> Option<Move> {
    const PROMOTION_BITS: u16 = 3 << 12;
    let (from, to) = (Square::new(packed.into()), Square::new(usize::from(packed >> 6)));
    let packed = match packed >> 14 {
        0 if from != to => return position.plain_moves(from.bit(), to).next(),
        PROMOTION => packed,
        _ => packed & !PROMOTION_BITS,
    };
    position.legal_moves().into_iter().find(|&mv| pack_move(mv) == packed)
}

fn encode_ply(played: Move, score: Option<i32>, bytes: &mut Vec<u8>) {
    bytes.extend(pack_move(played).to_le_bytes());
    bytes.extend(score.map_or(NO_SCORE, |score| score as i16).to_le_bytes());
}

/// Each record has a move, which leads to the next, and the first has the result.
pub fn encode_game(records: &[Record], bytes: &mut Vec<u8>) {
    let Some(first) = records.first() else { return };
    marlin::encode(&first.position, 0, first.result.expect("a game has a result"), bytes);
    for record in records {
        encode_ply(record.played.expect("each position has a move"), record.score, bytes);
    }
    bytes.extend(END_OF_GAME);
}

/// A single position, on its way to a [`Joiner`]: its marlinformat record, then its move or zero.
pub fn encode_loose(position: &Position, score: i16, result: f32, played: Option<Move>, bytes: &mut Vec<u8>) {
    marlin::encode(position, score, result, bytes);
    bytes.extend(played.map_or(0, pack_move).to_le_bytes());
}

/// Makes games of single positions, joining those that follow each other by one move.
#[derive(Default)]
pub struct Joiner {
    game: Vec<Record>,
}

impl Joiner {
    /// Takes what [`encode_loose`] made of a position that has a legal move, and appends any game that has ended.
    pub fn push(&mut self, loose: &[u8], bytes: &mut Vec<u8>) -> Result<()> {
        let (board, packed) = loose.split_first_chunk().context("a temporary file is damaged")?;
        let mut record = records::decode(marlin::unpack, board, 0)?;
        record.played = unpack_move(&record.position, u16::from_le_bytes(packed.try_into()?));
        let has_room = self.game.len() < MAX_PLIES;
        let last = self.game.last_mut().filter(|last| has_room && last.result == record.result);
        match last.and_then(|last| Some((move_between(last, &record.position)?, last))) {
            Some((played, last)) => last.played = Some(played),
            None => self.finish(bytes),
        }
        self.game.push(record);
        Ok(())
    }

    /// The format has no position without a move, so an unknown one becomes a move that leaves it quiet.
    pub fn finish(&mut self, bytes: &mut Vec<u8>) {
        if let Some(Record { position, played: played @ None, .. }) = self.game.last_mut() {
            let moves = position.legal_moves();
            *played = moves.iter().find(|&&mv| !quiet::is_forcing(position, mv)).or(moves.first()).copied();
        }
        encode_game(&self.game, bytes);
        self.game.clear();
    }
}

fn move_between(record: &Record, next: &Position) -> Option<Move> {
    let Record { position, played, .. } = record;
    let vacated = position.by_color(position.side_to_move()) & !next.by_color(position.side_to_move());
    let leads_there = |mv: &Move| position.play(*mv) == *next;
    match played {
        Some(played) => Some(*played).filter(leads_there),
        // Even castling moves no more than two of the mover's pieces.
        None if vacated.len() > 2 => None,
        None => position.legal_moves().into_iter().find(leads_there),
    }
}
