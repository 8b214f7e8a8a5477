//! Counters for studying the search. Normal play uses `()`, which compiles to nothing.

use std::fmt;

/// How far below alpha a reduced search may land and still be counted, in centipawns.
const NEAR_MISS_MARGINS: [i32; 5] = [0, 10, 25, 50, 100];

pub(super) trait Observer {
    /// Whether near misses are searched again at full depth, only to see what would have happened.
    const PROBES_NEAR_MISSES: bool = false;

    fn count(&mut self, _update: impl FnOnce(&mut Statistics)) {}
}

impl Observer for () {}

#[derive(Default)]
pub(crate) struct Statistics {
    pub(super) cutoffs: u64,
    pub(super) first_move_cutoffs: u64,
    pub(super) moves: u64,
    pub(super) reduced: u64,
    pub(super) searched_again: u64,
    /// Nodes of each search's last iteration over those of the one before, as a sum of logarithms.
    growth: (f64, u32),
    /// For each margin: fail-lows within it, and those that fail high at full depth.
    near_misses: [(u64, u64); NEAR_MISS_MARGINS.len()],
}

impl Observer for &mut Statistics {
    const PROBES_NEAR_MISSES: bool = true;

    fn count(&mut self, update: impl FnOnce(&mut Statistics)) {
        update(self);
    }
}

impl Statistics {
    pub(super) const WIDEST_NEAR_MISS: i32 = NEAR_MISS_MARGINS[NEAR_MISS_MARGINS.len() - 1];

    pub(super) fn add_near_miss(&mut self, shortfall: i32, flipped: bool) {
        for (counts, _) in
            self.near_misses.iter_mut().zip(NEAR_MISS_MARGINS).filter(|(_, margin)| shortfall <= *margin)
        {
            *counts = (counts.0 + 1, counts.1 + u64::from(flipped));
        }
    }

    pub(super) fn add_growth(&mut self, nodes_before: u64, nodes_after: u64) {
        self.growth = (self.growth.0 + (nodes_after as f64 / nodes_before as f64).ln(), self.growth.1 + 1);
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let percent = |part: u64, whole: u64| 100.0 * part as f64 / whole.max(1) as f64;
        writeln!(formatter, "First-move cutoffs  {:.1}%", percent(self.first_move_cutoffs, self.cutoffs))?;
        writeln!(
            formatter,
            "Branching factor    {:.2}",
            (self.growth.0 / f64::from(self.growth.1.max(1))).exp()
        )?;
        writeln!(formatter, "Moves reduced       {:.1}%", percent(self.reduced, self.moves))?;
        write!(formatter, "Searched again      {:.1}% of those", percent(self.searched_again, self.reduced))?;
        for (margin, (within, flipped)) in NEAR_MISS_MARGINS.into_iter().zip(self.near_misses) {
            let (share, flip_rate) = (percent(within, self.reduced), percent(flipped, within));
            write!(
                formatter,
                "\nWithin {margin:>3} cp       {within} ({share:.1}% of reduced), {flipped} flip ({flip_rate:.2}%)"
            )?;
        }
        Ok(())
    }
}
