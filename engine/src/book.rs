//! Polyglot opening books.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use rand::Rng;
use rand::seq::IndexedRandom;
use shakmaty::zobrist::{Zobrist64, ZobristValue};
use shakmaty::{EnPassantMode, Position as _};

use crate::board::{Game, Move, Position, Role, Square, attacks};

/// A key, a move, a weight and four bytes of learning data, big-endian, sorted by key.
const RECORD_BYTES: u64 = 16;
/// So many records are checked for order on opening, which tells a book from other files.
const RECORDS_CHECKED: u64 = 256;

/// Searched on disk, since books can be larger than the hash table.
pub(crate) struct Book {
    file: File,
    records: u64,
}

struct Record {
    key: u64,
    mv: u16,
    weight: u16,
}

impl Book {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let bytes = file.metadata()?.len();
        let mut book = Self { file, records: bytes / RECORD_BYTES };
        let keys = (0..book.records.min(RECORDS_CHECKED)).map(|at| Ok(book.record(at)?.key));
        if bytes == 0
            || !bytes.is_multiple_of(RECORD_BYTES)
            || !keys.collect::<io::Result<Vec<_>>>()?.is_sorted()
        {
            return Err(io::Error::other(
                "this is not a Polyglot book, which holds sorted records of 16 bytes",
            ));
        }
        Ok(book)
    }

    fn record(&mut self, at: u64) -> io::Result<Record> {
        let mut bytes = [0; RECORD_BYTES as usize];
        self.file.seek(SeekFrom::Start(at * RECORD_BYTES))?;
        self.file.read_exact(&mut bytes)?;
        let bits = u128::from_be_bytes(bytes);
        Ok(Record { key: (bits >> 64) as u64, mv: (bits >> 48) as u16, weight: (bits >> 32) as u16 })
    }

    /// One of the book's moves, drawn by weight.
    pub(crate) fn choose(&mut self, game: &Game, random: &mut impl Rng) -> Option<Move> {
        let (position, key) = (game.position(), polyglot_key(game)?);
        let (mut low, mut high) = (0, self.records);
        while low < high {
            let middle = low.midpoint(high);
            if self.record(middle).ok()?.key < key { low = middle + 1 } else { high = middle }
        }
        let records =
            (low..self.records).map_while(|at| self.record(at).ok().filter(|record| record.key == key));
        let moves: Vec<(Move, u16)> =
            records.filter_map(|record| Some((decode(position, record.mv)?, record.weight))).collect();
        moves.choose_weighted(random, |&(_, weight)| u64::from(weight)).ok().map(|&(mv, _)| mv)
    }
}

/// shakmaty's 64-bit keys are Polyglot's, which count the en passant file even if the capture is illegal.
fn polyglot_key(game: &Game) -> Option<u64> {
    let (position, us) = (game.position(), game.position().side_to_move());
    let mut key = position.to_shakmaty()?.zobrist_hash::<Zobrist64>(EnPassantMode::Legal);
    if let Some(square) = game.skipped_square().filter(|_| position.en_passant().is_none())
        && (attacks::pawn(!us, square) & position.pieces(us, Role::Pawn)).any()
    {
        key ^= Zobrist64::zobrist_for_en_passant_file(shakmaty::File::new(square.file() as u32));
    }
    Some(key.0)
}

/// Six bits each for the target and the origin, then the promotion from 1, a knight.
fn decode(position: &Position, bits: u16) -> Option<Move> {
    let bits = usize::from(bits);
    let (to, from) = (Square::new(bits), Square::new(bits >> 6));
    let promotion = Role::ALL.get(bits >> 12).copied().filter(|&role| role != Role::Pawn);
    position
        .legal_moves()
        .into_iter()
        .find(|mv| (mv.from(), mv.to(), mv.promotion()) == (from, to, promotion))
}
