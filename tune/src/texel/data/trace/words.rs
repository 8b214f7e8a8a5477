//! Remembers what each `name:count` of a trace means. A trace repeats a few thousand such words millions of times,
//! and knowing one by sight is several times as fast as parsing it.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

/// A word is known only if it ends within this many bytes.
const WINDOW: usize = 32;
const LANES: usize = WINDOW / size_of::<u64>();
/// Fractional counts may never repeat.
const MAX_WORDS: usize = 1 << 14;
/// A window onto this keeps the first bytes of a word, and clears the rest.
const MASKS: [[u8; WINDOW]; 2] = [[u8::MAX; WINDOW], [0; WINDOW]];

/// Filled up with zeros.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Word([u64; LANES]);

#[derive(Default)]
pub struct KnownWords(FxHashMap<Word, (u32, f32)>);

impl Word {
    /// The word that `text` starts with, and its length. A space or any control character ends it.
    #[inline(always)]
    pub fn first_of(text: &[u8]) -> Option<(Self, usize)> {
        const ONES: u128 = u128::MAX / 255;
        let window: &[u8; WINDOW] = text.first_chunk()?;
        let first_end = |half: &[u8; WINDOW / 2]| {
            // Subtracting sets the top bit of the first byte that is below '!', and of none before it.
            let bytes = u128::from_le_bytes(*half);
            (bytes.wrapping_sub(ONES * u128::from(b'!')) & !bytes & (ONES << 7)).trailing_zeros() as usize / 8
        };
        let halves = window.as_chunks().0;
        let (low, high) = (first_end(&halves[0]), first_end(&halves[1]));
        let len = low + high * (low / (WINDOW / 2));
        let mask: &[u8; WINDOW] = MASKS.as_flattened()[WINDOW - len..].first_chunk()?;
        let [window, mask] = [window, mask].map(|bytes| bytemuck::cast::<_, [u64; LANES]>(*bytes));
        (len < WINDOW).then(|| (Self(std::array::from_fn(|lane| window[lane] & mask[lane])), len))
    }
}

impl Hash for Word {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|&lane| state.write_u64(lane));
    }
}

impl KnownWords {
    /// Its slot and count.
    #[inline(always)]
    pub fn get(&self, word: &Word) -> Option<(u32, f32)> {
        self.0.get(word).copied()
    }

    pub fn learn(&mut self, word: Word, slot: u32, count: f32) {
        if self.0.len() < MAX_WORDS {
            self.0.insert(word, (slot, count));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_its_bytes_up_to_the_first_space_and_nothing_after() {
        let word =
            |text: &str, after: &str| Word::first_of(format!("{text}{}", after.repeat(WINDOW)).as_bytes());
        for len in 1..WINDOW {
            let text = "é".repeat(len / 2) + &"!".repeat(len % 2);
            let first = word(&text, " x").unwrap();
            assert_eq!(first.1, len);
            assert!(word(&text, "\n!") == Some(first));
            assert!(word(&format!("a{text}"), " ").is_none_or(|longer| longer.0 != first.0));
        }
        assert!(word(&"a".repeat(WINDOW), " ").is_none());
    }
}
