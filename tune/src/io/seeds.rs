//! Random streams: one for each job, so that no result depends on which thread drew first.

use rand::{RngCore, SeedableRng};
use rand_xoshiro::SplitMix64;

pub type Stream = rand_xoshiro::Xoshiro256PlusPlus;

/// The default seed of fitting and sampling.
pub const FIXED: u64 = 1;

/// Short enough to type, and to survive any JSON reader.
pub fn fresh() -> u64 {
    rand::random::<u32>().into()
}

/// The `index`-th child of `seed`. Neighbouring seeds share no children, as they would with `seed + index`.
pub fn derive(seed: u64, index: u64) -> u64 {
    let mix = |value| SplitMix64::seed_from_u64(value).next_u64();
    mix(mix(seed).wrapping_add(index))
}

pub fn stream(seed: u64, index: u64) -> Stream {
    Stream::seed_from_u64(derive(seed, index))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn neighbouring_seeds_share_no_stream() {
        let firsts: HashSet<_> =
            (0..100).flat_map(|seed| (0..100).map(move |index| stream(seed, index).next_u64())).collect();
        assert_eq!(firsts.len(), 100 * 100);
    }
}
