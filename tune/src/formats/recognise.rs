//! Tells a file's format from its content.

use anyhow::{Result, bail};

use super::decoder::Decoder;
use super::notation::fen::find_board;
use super::notation::punctuation::is_comment;
use super::positions::records::{self, RECORD_BYTES, Unpack};
use super::positions::{binpack, bullet, lichess, marlin, plain, viri};
use super::{ReadOptions, pgn, text};
use crate::io::{NotText, Source};

const HEAD_BYTES: usize = 64 * RECORD_BYTES;

#[derive(Debug, thiserror::Error)]
#[error("{0} is the trace of an eval, and holds no positions\n  fit it with `tune texel --trace`")]
pub struct IsTrace(String);

/// `None` for a member of an archive that holds no positions or games, such as a README.
pub fn recognise<'a>(
    mut source: Source<'a>,
    is_member: bool,
    options: &ReadOptions,
) -> Result<Option<Decoder<'a>>> {
    if is_stockfish_bin(source.head(HEAD_BYTES)?) {
        bail!(
            "{} is in Stockfish's .bin format, of 40 bytes a position, which is not read\n  \
             make it a .binpack with the `convert` command of Stockfish's tools",
            source.name()
        );
    }
    if let Some(decoder) = binary_format(source.head(HEAD_BYTES)?) {
        return Ok(Some(decoder(source)));
    }
    let mut text = source.into_text()?;
    let name = text.name().to_owned();
    let start = match text.peek_block() {
        Err(error) if is_member && error.is::<NotText>() => return Ok(None),
        block => block?.map_or("", |block| &block.text),
    };
    Ok(Some(if start.lines().any(|line| line.to_ascii_lowercase().starts_with("# trace 1")) {
        bail!(IsTrace(name))
    } else if lichess::recognises(start) {
        lichess::decoder(text)
    } else if plain::recognises(start) {
        plain::decoder(text)
    } else if pgn::looks_like_pgn(start) {
        pgn::decoder(text)
    } else if is_member && is_prose(start) {
        return Ok(None);
    } else if start.trim().is_empty() {
        bail!("{name} is empty")
    } else {
        text::decoder(text, options)?
    }))
}

/// A README may quote a position or two, and a file of positions may have a title and a header.
fn is_prose(text: &str) -> bool {
    let lines = || text.lines().filter(|line| !is_comment(line));
    3 * lines().filter(|line| find_board(line).is_some()).count() < lines().count().max(1)
}

/// A record is a packed position, a score, a move, a ply, a result from -1 to 1, and a byte of padding.
fn is_stockfish_bin(head: &[u8]) -> bool {
    const MAX_PLY: u16 = 2000;
    let (chunks, rest) = head.as_chunks::<40>();
    let fits = |&[.., from, to, ply_low, ply_high, result, padding]: &[u8; 40]| {
        [from, to] != [0, 0]
            && u16::from_le_bytes([ply_low, ply_high]) <= MAX_PLY
            && matches!((result as i8, padding), (-1..=1, 0 | u8::MAX))
    };
    let is_whole = rest.is_empty() || head.len() >= HEAD_BYTES;
    // A game of one move in viriformat is just as long, and starts with a record of marlinformat.
    let is_game = |first: &[u8; RECORD_BYTES]| records::decode(marlin::unpack, first, 0).is_ok();
    is_whole && !chunks.is_empty() && chunks.iter().all(fits) && !head.first_chunk().is_some_and(is_game)
}

/// Only binpack has a mark. A record of the others can pass for another format's, so many records decide.
fn binary_format(head: &[u8]) -> Option<fn(Source) -> Decoder> {
    if head.starts_with(binpack::MAGIC) {
        return Some(binpack::decoder);
    }
    let (chunks, first) = (head.as_chunks().0, head.first_chunk()?);
    let is_valid = |unpack: Unpack, bytes| records::decode(unpack, bytes, 0).is_ok();
    let valid = |unpack| chunks.iter().filter(|bytes| is_valid(unpack, bytes)).count();
    let (bullets, marlins) = (valid(bullet::unpack), valid(marlin::unpack));
    let is_marlin = marlins > bullets || (marlins == bullets && !bullet::names_both_kings(first));
    if 2 * bullets.max(marlins) > head.len().div_ceil(RECORD_BYTES) {
        Some(if is_marlin { marlin::decoder } else { bullet::decoder })
    } else if is_valid(marlin::unpack, first) {
        Some(viri::decoder)
    } else {
        bullet::unpack(first).and(Some(bullet::decoder))
    }
}
