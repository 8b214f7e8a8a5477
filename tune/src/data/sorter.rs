//! Sorts any number of items in bounded memory, with ext-sort's runs on disk and its merge.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ext_sort::{BinaryHeapMerger, ExternalChunk, RmpExternalChunk};
use serde::{Deserialize, Serialize};

use crate::io::interrupt;

pub const DEFAULT_MEMORY: usize = 512 << 20;
/// Each run is an open file, and two sorters must stay within the usual limit of 256.
const MAX_RUNS: usize = 100;

/// Ordered by `key`, then `index`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Item {
    pub key: u64,
    /// Its place in the input.
    pub index: u64,
    pub held_out: bool,
    #[serde(with = "serde_bytes")]
    pub bytes: Box<[u8]>,
}

pub struct Sorter {
    memory: usize,
    folder: PathBuf,
    items: Vec<Item>,
    used: usize,
    runs: Vec<RmpExternalChunk<Item>>,
}

impl Sorter {
    /// What does not fit in `memory` bytes goes to nameless files in `folder`.
    pub fn new(memory: usize, folder: &Path) -> Sorter {
        Sorter { memory, folder: folder.to_owned(), items: Vec::new(), used: 0, runs: Vec::new() }
    }

    pub fn push(&mut self, item: Item) -> Result<()> {
        self.used += size_of::<Item>() + item.bytes.len().next_multiple_of(2 * size_of::<usize>());
        self.items.push(item);
        if self.used < self.memory {
            return Ok(());
        }
        self.spill().with_context(|| format!("cannot write a temporary file in {}", self.folder.display()))
    }

    /// Gives every item to `visit`, in order.
    pub fn drain(mut self, mut visit: impl FnMut(Item) -> Result<()>) -> Result<()> {
        self.merged(0).try_for_each(|item| {
            interrupt::check()?;
            visit(item?)
        })
    }

    fn spill(&mut self) -> Result<()> {
        let (folder, mut failure) = (tempfile::tempdir_in(&self.folder)?, Ok(()));
        let merged = self.merged(if self.runs.len() < MAX_RUNS { self.runs.len() } else { 0 });
        let items = merged.map_while(|item| item.map_err(|error| failure = Err(error)).ok());
        self.runs.push(RmpExternalChunk::build(&folder, items, None)?);
        self.used = 0;
        failure
    }

    /// Takes the items in memory, and the runs from `first_run` on.
    fn merged(&mut self, first_run: usize) -> impl Iterator<Item = Result<Item>> + use<> {
        self.items.sort_unstable();
        let mut runs: Vec<Box<dyn Iterator<Item = _>>> =
            vec![Box::new(std::mem::take(&mut self.items).into_iter().map(Ok))];
        for run in self.runs.drain(first_run..) {
            runs.push(Box::new(run));
        }
        BinaryHeapMerger::new(runs, Item::cmp).map(|item| item.context("a temporary file is damaged"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::seeds;

    #[test]
    fn the_order_is_the_same_whatever_the_memory() {
        let item = |index: u64| Item {
            key: seeds::derive(1, index) % 1000,
            index,
            held_out: index.is_multiple_of(3),
            bytes: index.to_string().into_bytes().into(),
        };
        let mut expected: Vec<_> = (0..5000).map(item).collect();
        expected.sort();
        for memory in [1000, 30_000, 1 << 20] {
            let (mut sorter, mut sorted) = (Sorter::new(memory, &std::env::temp_dir()), Vec::new());
            for index in 0..5000 {
                sorter.push(item(index)).unwrap();
                assert!(size_of_val(&sorter.items[..]) < memory && sorter.runs.len() <= MAX_RUNS);
            }
            let collect = |item| {
                sorted.push(item);
                Ok(())
            };
            sorter.drain(collect).unwrap();
            assert!(sorted == expected);
        }
    }
}
