//! Which games are held out for validation.

use crate::formats::GameHash;
use crate::io::seeds;

/// Where games are not marked, this many neighbours are held out together, since they may share a game.
pub const SPLIT_BLOCK: u64 = 100;

/// A share of the games, drawn by name, so that a game is on one side in any file and in any order.
#[derive(Clone, Copy, Debug)]
pub struct HeldOut {
    pub share: f64,
    pub seed: u64,
}

impl HeldOut {
    /// A file that was split by a fit's own draws would leave that fit nothing to hold out.
    pub fn for_a_file(share: f64, seed: u64) -> Self {
        Self { share, seed: seeds::derive(seed, u64::MAX) }
    }

    /// The games with the lowest draws are held out.
    pub fn draw(self, game: u64) -> u64 {
        GameHash::default().with(self.seed).with(game).value()
    }

    /// `index` is the position's place in its input.
    pub fn contains(self, game: Option<u64>, index: u64) -> bool {
        is_drawn(self.draw(game.unwrap_or(index / SPLIT_BLOCK)), self.share)
    }
}

/// True for `share` of all hashes.
pub fn is_drawn(hash: u64, share: f64) -> bool {
    (hash as f64) < share * u64::MAX as f64 || share >= 1.0
}
