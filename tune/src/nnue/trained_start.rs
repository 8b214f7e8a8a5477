//! The defaults for going on from a trained network. With those of a new one, it would forget what it knows, and learn
//! the new games by heart.

use super::model::Model;
use super::options::{Growth, Training};
use crate::io::progress::count;

/// A start that has learnt from fewer positions still gains from many passes.
const WELL_TRAINED: u64 = 10_000_000;
/// More data than so many times the start's can teach it much anew.
const MOST_REFINING_RATIO: u64 = 4;
const REFINING_RATE_SHARE: f32 = 0.25;
const REFINING_BATCH: usize = 8192;
const REFINING_WEIGHT_DECAY: f32 = 0.2;

/// The settings that were asked for, and so stay as they are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Chosen {
    pub rate: bool,
    pub epochs: bool,
    pub batch: bool,
    pub weight_decay: bool,
    /// Whether to refine, where that has been decided along with the epochs.
    pub refines: Option<bool>,
}

/// Whether `new` positions can only refine a network that has learnt from `known` ones.
pub fn is_refining(new: u64, known: u64) -> bool {
    known >= WELL_TRAINED && new / MOST_REFINING_RATIO <= known
}

impl Training {
    /// For so many `new` positions.
    pub(super) fn suit_start(&mut self, start: &Model, new: u64, chosen: Chosen) {
        let known = start.learnt_from.unwrap_or(0);
        if self.copies_temper || known == 0 {
            return;
        }
        // Another engine's network may come from a trainer with far less weight decay, and ours would shrink it.
        let refines = chosen.refines.unwrap_or(start.target.is_none() && is_refining(new, known));
        if !chosen.rate {
            let share =
                new as f32 / (new as f32 + known as f32) * if refines { REFINING_RATE_SHARE } else { 1.0 };
            self.rate *= share;
            self.growth = Growth { rate_factor: 1.0 / share, ..start.growth };
            log::info!(
                "The start has learnt from {} positions, so the rate is {:.1e}",
                count(known),
                self.rate
            );
        }
        if refines {
            self.refine(chosen);
        }
    }

    fn refine(&mut self, chosen: Chosen) {
        if !chosen.epochs {
            self.epochs = 0;
        }
        if !chosen.batch {
            self.batch = self.batch.max(REFINING_BATCH);
        }
        if !chosen.weight_decay {
            self.weight_decay = REFINING_WEIGHT_DECAY;
        }
        let Self { epochs, batch, weight_decay, .. } = self;
        log::info!("Refining it, with --epochs {epochs} --batch {batch} --weight-decay {weight_decay}");
    }
}
