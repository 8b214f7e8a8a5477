//! Sorts any number of items in bounded memory: sorted runs go to a temporary file, and are merged.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::run::interrupt;

pub const DEFAULT_MEMORY: usize = 512 << 20;
const RUN_BUFFER_BYTES: Range<usize> = 4 << 10..256 << 10;

/// Ordered by `key`, then `index`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item<'a> {
    pub key: u64,
    /// Its place in the input.
    pub index: u64,
    pub held_out: bool,
    /// At most 255 bytes, which holds any record.
    pub bytes: &'a [u8],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Head {
    key: u64,
    index: u64,
    held_out: bool,
    length: u8,
}

impl Head {
    fn item(self, bytes: &[u8]) -> Item<'_> {
        Item {
            key: self.key,
            index: self.index,
            held_out: self.held_out,
            bytes: &bytes[..self.length.into()],
        }
    }

    fn write(self, bytes: &[u8], file: &mut impl Write) -> io::Result<()> {
        let fields =
            [&self.key.to_le_bytes()[..], &self.index.to_le_bytes(), &[self.held_out.into(), self.length]];
        fields.into_iter().chain([self.item(bytes).bytes]).try_for_each(|field| file.write_all(field))
    }
}

pub struct Sorter {
    memory: usize,
    folder: PathBuf,
    /// Each with where its bytes start.
    heads: Vec<(Head, usize)>,
    bytes: Vec<u8>,
    spill: Option<File>,
    runs: Vec<Range<u64>>,
}

impl Sorter {
    /// What does not fit in `memory` bytes goes to a nameless file in `folder`.
    pub fn new(memory: usize, folder: &Path) -> Sorter {
        Sorter {
            memory,
            folder: folder.to_owned(),
            heads: Vec::new(),
            bytes: Vec::new(),
            spill: None,
            runs: Vec::new(),
        }
    }

    pub fn push(&mut self, Item { key, index, held_out, bytes }: Item) -> Result<()> {
        let length = bytes.len().try_into().context("a record is too long to sort")?;
        self.heads.push((Head { key, index, held_out, length }, self.bytes.len()));
        self.bytes.extend(bytes);
        if self.bytes.len() + size_of_val(&self.heads[..]) >= self.memory {
            self.spill_run().with_context(|| self.disk_failure())?;
        }
        Ok(())
    }

    /// Gives every item to `visit`, in order.
    pub fn drain(mut self, mut visit: impl FnMut(Item) -> Result<()>) -> Result<()> {
        let mut visit = |item: Item| {
            interrupt::check()?;
            visit(item)
        };
        if self.runs.is_empty() {
            self.heads.sort_unstable();
            return self.heads.iter().try_for_each(|&(head, start)| visit(head.item(&self.bytes[start..])));
        }
        self.spill_run().with_context(|| self.disk_failure())?;
        (self.heads, self.bytes) = Default::default();
        let file = self.spill.as_ref().expect("there are runs");
        let buffer = (self.memory / self.runs.len()).clamp(RUN_BUFFER_BYTES.start, RUN_BUFFER_BYTES.end);
        let mut runs: Vec<Run> =
            self.runs.iter().map(|range| Run::new(file, range.clone(), buffer)).collect();
        let mut fronts = BinaryHeap::new();
        for (number, run) in runs.iter_mut().enumerate() {
            fronts.extend(run.advance()?.map(|head| Reverse((head, number))));
        }
        while let Some(Reverse((head, number))) = fronts.pop() {
            visit(head.item(&runs[number].bytes))?;
            fronts.extend(runs[number].advance()?.map(|head| Reverse((head, number))));
        }
        Ok(())
    }

    fn spill_run(&mut self) -> io::Result<()> {
        let file = match self.spill.take() {
            Some(file) => file,
            None => tempfile::tempfile_in(&self.folder)?,
        };
        let mut writer = BufWriter::with_capacity(RUN_BUFFER_BYTES.end, self.spill.insert(file));
        let start = writer.stream_position()?;
        self.heads.sort_unstable();
        for (head, at) in self.heads.drain(..) {
            head.write(&self.bytes[at..], &mut writer)?;
        }
        self.runs.push(start..writer.stream_position()?);
        self.bytes.clear();
        writer.flush()
    }

    fn disk_failure(&self) -> String {
        format!("cannot write a temporary file in {}", self.folder.display())
    }
}

/// One sorted run, being read back.
struct Run<'a> {
    reader: BufReader<Stretch<'a>>,
    /// Those of the item at its front.
    bytes: Vec<u8>,
}

impl Run<'_> {
    fn new(file: &File, range: Range<u64>, buffer: usize) -> Run<'_> {
        Run { reader: BufReader::with_capacity(buffer, Stretch { file, range }), bytes: Vec::new() }
    }

    fn advance(&mut self) -> io::Result<Option<Head>> {
        if self.reader.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let (key, index) = (u64::from_le_bytes(self.take()?), u64::from_le_bytes(self.take()?));
        let [held_out, length] = self.take()?;
        self.bytes.resize(length.into(), 0);
        self.reader.read_exact(&mut self.bytes)?;
        Ok(Some(Head { key, index, held_out: held_out != 0, length }))
    }

    fn take<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut field = [0; N];
        self.reader.read_exact(&mut field).map(|()| field)
    }
}

/// All runs share one file, so that their number meets no limit on open files.
struct Stretch<'a> {
    file: &'a File,
    range: Range<u64>,
}

impl Read for Stretch<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.range.start))?;
        let count = self.file.take(self.range.end - self.range.start).read(buffer)?;
        self.range.start += count as u64;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::seeds;

    #[test]
    fn the_order_is_the_same_whatever_the_memory() {
        let texts: Vec<String> = (0..5000).map(|number| number.to_string()).collect();
        let item = |(text, index): (&'_ String, u64)| {
            (seeds::derive(1, index) % 1000, index, index % 3 == 0, text.clone())
        };
        let mut items: Vec<_> = texts.iter().zip(0..).map(item).collect();
        let outcomes = [1, 3000, 1 << 20].map(|memory| {
            let mut sorter = Sorter::new(memory, &std::env::temp_dir());
            for &(key, index, held_out, ref text) in &items {
                sorter.push(Item { key, index, held_out, bytes: text.as_bytes() }).unwrap();
                assert!(sorter.bytes.len() < memory);
            }
            let mut sorted = Vec::new();
            let collect = |item: Item| {
                sorted.push((item.key, item.index, item.held_out, String::from_utf8(item.bytes.into())?));
                Ok(())
            };
            sorter.drain(collect).unwrap();
            sorted
        });
        items.sort();
        assert!(outcomes.iter().all(|sorted| *sorted == items));
    }
}
