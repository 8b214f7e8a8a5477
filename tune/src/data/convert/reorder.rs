//! De-duplicating, sampling and shuffling, each as one sort in bounded memory.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::data::sorter::{DEFAULT_MEMORY, Item, Sorter};
use crate::io::seeds;

#[derive(Clone, Copy, Debug)]
pub struct Reordering {
    /// Keeps the first of equal positions.
    pub dedupe: bool,
    pub sample: Option<u64>,
    pub shuffle: bool,
    /// In bytes.
    pub memory: usize,
}

impl Default for Reordering {
    fn default() -> Reordering {
        Reordering { dedupe: false, sample: None, shuffle: false, memory: DEFAULT_MEMORY }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Position,
    Random,
    Input,
}

/// Items go in with their position's key, and come out at the end.
pub struct Reorderer {
    settings: Reordering,
    seed: u64,
    folder: PathBuf,
    /// The sort being filled, then those still to come.
    orders: Vec<Order>,
    sorter: Sorter,
}

impl Reorderer {
    /// `None` if the items can go straight through.
    pub fn new(settings: Reordering, seed: u64, folder: &Path) -> Option<Reorderer> {
        let is_random = settings.shuffle || settings.sample.is_some();
        let steps = [
            (settings.dedupe, Order::Position),
            (is_random, Order::Random),
            (!settings.shuffle, Order::Input),
        ];
        let orders = steps.into_iter().filter_map(|(wanted, order)| wanted.then_some(order)).collect();
        let sorter = Reorderer::sorter(settings, folder);
        (settings.dedupe || is_random).then(|| Reorderer {
            settings,
            seed,
            folder: folder.to_owned(),
            orders,
            sorter,
        })
    }

    /// One sort drains into the next, so two share the memory.
    fn sorter(settings: Reordering, folder: &Path) -> Sorter {
        Sorter::new(settings.memory / 2, folder)
    }

    pub fn push(&mut self, item: Item) -> Result<()> {
        let key = match self.orders[0] {
            Order::Position => item.key,
            Order::Random => seeds::derive(self.seed, item.index),
            Order::Input => item.index,
        };
        self.sorter.push(Item { key, ..item })
    }

    /// Gives what is left to `visit`, and says how many duplicates there were.
    pub fn finish(mut self, mut visit: impl FnMut(Item) -> Result<()>) -> Result<u64> {
        let mut duplicates = 0;
        while !self.orders.is_empty() {
            let order = self.orders.remove(0);
            let full = std::mem::replace(&mut self.sorter, Reorderer::sorter(self.settings, &self.folder));
            let mut room = self.settings.sample.filter(|_| order == Order::Random).unwrap_or(u64::MAX);
            let mut last_key = None;
            full.drain(|item| {
                if order == Order::Position && last_key.replace(item.key) == Some(item.key) {
                    duplicates += 1;
                    return Ok(());
                }
                let Some(left) = room.checked_sub(1) else { return Ok(()) };
                room = left;
                if self.orders.is_empty() { visit(item) } else { self.push(item) }
            })?;
        }
        Ok(duplicates)
    }
}
