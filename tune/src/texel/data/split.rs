//! Divides the positions into games, and the games into training folds and a held-out set.

use rustc_hash::FxHashMap;

use super::dataset::{Dataset, FOLDS, HELD_OUT, Note};
use crate::data::held_out::HeldOut;

/// Lines without a game are cut into about this many blocks, unless that makes them longer than `LONG_BLOCK`.
const BLOCKS: usize = 200;
/// About the positions of two games.
const LONG_BLOCK: usize = 128;
/// Longer than any game: here a block ends even if the result has not changed.
const MAX_BLOCK: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct Split {
    /// The fold of each group: a game, or a block of neighbouring lines.
    pub folds: Vec<u8>,
    /// The number of positions in each fold, `HELD_OUT` included.
    pub positions: [usize; FOLDS as usize + 1],
    /// False only for `--validation 0`; there may still be too few games to hold any out.
    pub wanted_held_out: bool,
    /// Positions that name no game.
    pub unmarked: usize,
    /// Games of `--validation-data` that have the name of a training game.
    pub shared_games: usize,
}

impl Split {
    /// Holds out the chunks that are marked so, or else `fraction` of the positions.
    pub fn new(data: &mut Dataset, fraction: f64, seed: u64) -> Self {
        let mut split = Self::default();
        let (sizes, names) = split.group(data);
        let mut order: Vec<_> = (0..sizes.len()).filter(|&group| split.folds[group] != HELD_OUT).collect();
        order.sort_by_cached_key(|&group| HeldOut { share: fraction, seed }.draw(names[group]));
        let mut to_hold = if order.len() < sizes.len() { 0.0 } else { fraction * data.positions() as f64 };
        for (index, &group) in order.iter().enumerate() {
            let hold = to_hold > 0.0 && index + 1 < order.len();
            to_hold -= sizes[group] as f64;
            split.folds[group] =
                if hold { HELD_OUT } else { ((order.len() - 1 - index) % usize::from(FOLDS)) as u8 };
        }
        for (&fold, size) in split.folds.iter().zip(sizes) {
            split.positions[usize::from(fold)] += size;
        }
        split.wanted_held_out = fraction > 0.0 || split.held_out() > 0;
        for chunk in &mut data.chunks {
            for row in chunk.rows() {
                chunk.set_fold(row, split.folds[chunk.groups[row] as usize]);
            }
        }
        split
    }

    /// For data that is all training rows, and needs no games.
    pub fn whole(data: &Dataset) -> Self {
        let mut split = Self::default();
        split.positions[0] = data.positions();
        split
    }

    pub fn held_out(&self) -> usize {
        self.positions[usize::from(HELD_OUT)]
    }

    pub fn training(&self) -> usize {
        self.positions.iter().sum::<usize>() - self.held_out()
    }

    pub fn training_groups(&self) -> usize {
        self.folds.iter().filter(|&&fold| fold != HELD_OUT).count()
    }

    /// Numbers the groups, and returns their sizes and their names. A block is named by its number.
    fn group(&mut self, data: &mut Dataset) -> (Vec<usize>, Vec<u64>) {
        let min_block = (data.positions() / BLOCKS).clamp(1, LONG_BLOCK);
        let (mut sizes, mut names) = (Vec::new(), Vec::new());
        let mut games = FxHashMap::default();
        let mut block: Option<(usize, Note)> = None;
        for chunk in &mut data.chunks {
            let fold = if chunk.held_out { HELD_OUT } else { 0 };
            chunk.groups = Vec::with_capacity(chunk.notes.len());
            for note in &chunk.notes {
                let fresh = sizes.len();
                let group = if let Some(game) = note.game {
                    *games.entry((game, chunk.held_out)).or_insert(fresh)
                } else {
                    self.unmarked += 1;
                    // A change of result is the one sure sign that a game has ended.
                    let goes_on = |&(group, last): &(usize, Note)| {
                        let same_result = note.result.is_some() && note.result == last.result;
                        self.folds[group] == fold
                            && sizes[group] < if same_result { MAX_BLOCK } else { min_block }
                    };
                    let group = block.filter(goes_on).map_or(fresh, |(group, _)| group);
                    block = Some((group, *note));
                    group
                };
                if group == fresh {
                    sizes.push(0);
                    names.push(note.game.unwrap_or(fresh as u64));
                    self.folds.push(fold);
                }
                sizes[group] += 1;
                chunk.groups.push(group as u32);
            }
        }
        self.shared_games =
            games.keys().filter(|&&(game, held)| held && games.contains_key(&(game, false))).count();
        (sizes, names)
    }
}
