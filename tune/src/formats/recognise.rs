//! Tells a file's format from its content.

use anyhow::{Result, bail};

use super::decoder::Decoder;
use super::positions::records::{self, RECORD_BYTES, Unpack};
use super::positions::{binpack, bullet, lichess, marlin, plain, viri};
use super::{ReadOptions, pgn, text};
use crate::io::Source;

const HEAD_BYTES: usize = 64 * RECORD_BYTES;

#[derive(Debug, thiserror::Error)]
#[error("{0} is the trace of an eval, and holds no positions\n  fit it with `tune texel --trace`")]
pub struct IsTrace(String);

pub fn recognise<'a>(mut source: Source<'a>, options: &ReadOptions) -> Result<Decoder<'a>> {
    if let Some(decoder) = binary_format(source.head(HEAD_BYTES)?) {
        return Ok(decoder(source));
    }
    let mut text = source.into_text()?;
    let Some(start) = text.peek_block()?.map(|block| &block.text).filter(|start| !start.trim().is_empty())
    else {
        bail!("{} is empty", text.name());
    };
    if start.lines().any(|line| line.to_ascii_lowercase().starts_with("# trace 1")) {
        Err(IsTrace(text.name().to_owned()).into())
    } else if lichess::recognises(start) {
        Ok(lichess::decoder(text))
    } else if plain::recognises(start) {
        Ok(plain::decoder(text))
    } else if pgn::looks_like_pgn(start) {
        Ok(pgn::decoder(text))
    } else {
        text::decoder(text, options)
    }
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
