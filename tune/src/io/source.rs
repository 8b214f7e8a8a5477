//! A named stream of bytes, whose start can be looked at before it is read.

use std::io::{self, Cursor, Read};

use anyhow::{Context, Result};

pub struct Source<'a> {
    name: String,
    peeked: Cursor<Vec<u8>>,
    rest: Box<dyn Read + 'a>,
}

impl<'a> Source<'a> {
    pub fn new(name: impl Into<String>, bytes: impl Read + 'a) -> Self {
        Source { name: name.into(), peeked: Cursor::default(), rest: Box::new(bytes) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The first `count` bytes, or all if there are fewer. They stay to be read.
    pub fn head(&mut self, count: usize) -> Result<&[u8]> {
        let peeked = self.peeked.get_mut();
        let missing = count.saturating_sub(peeked.len());
        let read = self.rest.by_ref().take(missing as u64).read_to_end(peeked);
        read.with_context(|| format!("cannot read {}", self.name))?;
        Ok(&peeked[..count.min(peeked.len())])
    }

    /// Appends up to `count` bytes to `buffer` and says how many. Fewer means the end.
    pub fn append_to(&mut self, buffer: &mut Vec<u8>, count: usize) -> Result<usize> {
        buffer.reserve(count);
        let read = self.by_ref().take(count as u64).read_to_end(buffer);
        read.with_context(|| format!("cannot read {}", self.name))
    }
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.peeked.read(buffer)? {
            0 => self.rest.read(buffer),
            count => Ok(count),
        }
    }
}
