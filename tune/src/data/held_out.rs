//! Which games are held out for validation.

use crate::formats::GameHash;
use crate::io::seeds;

/// Where games are not marked, this many neighbours are held out together, since they may share a game.
pub const SPLIT_BLOCK: u64 = 100;

/// A share of the games, drawn by name, so that a game is on one side in any file and in any order.
/// The two uses draw differently: else a file that was split would have nothing left to hold out under the same seed.
#[derive(Clone, Copy, Debug)]
pub enum HeldOut {
    /// For the validation of a fit or a training.
    WhileFitting { share: f64, seed: u64 },
    /// For a validation file.
    InFile { share: f64, seed: u64 },
}

impl HeldOut {
    /// `index` is the position's place in its input.
    pub fn contains(self, game: Option<u64>, index: u64) -> bool {
        let (hash, block) = (GameHash::default(), index / SPLIT_BLOCK);
        match self {
            Self::WhileFitting { share, seed } => {
                is_drawn(hash.with(seed).with(game.unwrap_or(block)).value(), share)
            }
            Self::InFile { share, seed } => {
                // The last child of the seed is one that no shuffle reaches.
                let stream = seeds::derive(seed, u64::MAX);
                is_drawn(seeds::derive(stream, game.unwrap_or(hash.with(block).value())), share)
            }
        }
    }
}

/// True for `share` of all hashes.
pub fn is_drawn(hash: u64, share: f64) -> bool {
    (hash as f64) < share * u64::MAX as f64 || share >= 1.0
}
