//! The one way into a user's file: unpacked by content, decoded to UTF-8, with bounded lines.

mod archive;
pub mod atomic;
mod parallel;
mod source;
mod text;

use std::path::Path;

use anyhow::{Result, ensure};

pub use parallel::map_in_order;
pub use source::{Source, Sources, display_name, is_stdin, lasting_path};
pub use text::{Block, Line, Lines, MAX_LINE_BYTES, Text};

/// The most that [`read_text`] holds in memory.
const MAX_WHOLE_FILE_BYTES: usize = 256 << 20;

/// The numbered lines of a file, or of standard input for `-`.
pub fn lines(path: &Path) -> Result<Lines> {
    Ok(Source::open(path)?.into_text()?.lines())
}

/// All of a small text file, with `\n` ending every line.
pub fn read_text(path: &Path) -> Result<String> {
    let mut text = Source::open(path)?.into_text()?;
    let mut whole = String::new();
    while let Some(block) = text.next_block()? {
        whole.push_str(&block.text);
        ensure!(
            whole.len() <= MAX_WHOLE_FILE_BYTES,
            "{} is larger than the limit of {} MB for this kind of file",
            text.name(),
            MAX_WHOLE_FILE_BYTES >> 20
        );
    }
    Ok(whole)
}

#[cfg(test)]
mod tests;
