//! Tells a file's format from its content.

use anyhow::{Result, bail};

use super::decoder::Decoder;
use super::positions::{binpack, bullet, lichess, plain};
use super::{ReadOptions, pgn, text};
use crate::io::Source;

#[derive(Debug, thiserror::Error)]
#[error("{0} is the trace of an eval, and holds no positions\n  fit it with `tune texel --trace`")]
pub struct IsTrace(String);

pub fn recognise<'a>(mut source: Source<'a>, options: &ReadOptions) -> Result<Decoder<'a>> {
    let head = source.head(bullet::RECORD_BYTES)?;
    if head.starts_with(binpack::MAGIC) {
        return Ok(binpack::decoder(source));
    }
    if bullet::starts_with_record(head) {
        return Ok(bullet::decoder(source));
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
