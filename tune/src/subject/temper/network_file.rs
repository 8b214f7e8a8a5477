//! A network that is given to `tune params import`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use temper_params::network::{MAGIC, Network};

use crate::formats::networks::bullet;
use crate::io::Source;

/// Weights are small, so this many bytes of them hold a 0 or a -1. No text has those, even in UTF-16.
const TELLING_BYTES: usize = 1 << 16;

/// Ours or bullet's. `None` if the file is text, or a pipe, which cannot be looked into and then read again.
pub fn read(path: &Path, output_buckets: Option<usize>) -> Result<Option<Network>> {
    if !path.is_file() {
        return Ok(None);
    }
    let mut source = Source::open(path)?;
    let head = source.head(TELLING_BYTES)?;
    if head.starts_with(MAGIC) {
        return Ok(Some(Network::read(path)?));
    }
    if !head.as_chunks().0.iter().any(|&word| matches!(i16::from_le_bytes(word), -1 | 0)) {
        return Ok(None);
    }
    let read = |bytes: &[u8]| {
        let limit = bullet::max_bytes();
        ensure!(bytes.len() <= limit, "it is larger than the limit of {limit} bytes");
        bullet::read(bytes, output_buckets)
    };
    let network = read(source.head(bullet::max_bytes() + 1)?);
    network
        .map(Some)
        .with_context(|| format!("{} is not text, and cannot be used as a network", path.display()))
}
