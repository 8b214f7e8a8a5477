//! From any input to a file of ours. A [`Conversion`] reads positions, filters them (`prepare`), removes duplicates or
//! shuffles (`reorder`), scores them anew (`relabel`) and writes one or two files (`sink`). Extracting positions from
//! games is the same work.

mod prepare;
mod relabel;
mod reorder;
mod settings;
mod sink;

use anyhow::{Result, bail};
use serde::Serialize;

pub use reorder::Reordering;
pub use settings::{Conversion, Split};

use super::sorter::Item;
use crate::formats::output::{NO_RESULT, NO_SCORE, SOFT_RESULT};
use crate::formats::{Summary, Tally};
use crate::io as input;
use prepare::Prepared;
use reorder::Reorderer;
use sink::Sink;

#[derive(Debug, Default, Serialize)]
pub struct Converted {
    #[serde(skip)]
    pub summary: Summary,
    /// In the main output.
    pub positions: u64,
    pub validation_positions: u64,
    pub duplicates: u64,
    /// What became of the positions that the reader kept, before any reordering.
    pub filters: Tally,
    /// Positions that the relabelling player gave no centipawns for, and that were dropped for it.
    pub unscored: u64,
    /// Whether some of the split went by neighbouring lines.
    #[serde(skip)]
    pub split_without_games: bool,
}

impl Conversion {
    pub fn run(&self) -> Result<Converted> {
        let mut sink = Sink::create(self)?;
        let spill_folder = if input::is_stdin(&self.out) {
            std::env::temp_dir()
        } else {
            input::folder_of(&self.out).into()
        };
        let mut reorderer = Reorderer::new(self.reordering, self.seed, &spill_folder);
        let mut converted = Converted::default();
        let mut indices = 0..;
        let consume = |prepared: Prepared| {
            for ((position, game, bytes), index) in prepared.entries().zip(&mut indices) {
                converted.split_without_games |= self.split.is_some() && game.is_none();
                let held_out = self.split.as_ref().is_some_and(|split| split.games.contains(game, index));
                match &mut reorderer {
                    Some(reorderer) => {
                        reorderer.push(Item { key: position, index, held_out, bytes: bytes.into() })
                    }
                    None => sink.push(held_out, bytes),
                }?;
            }
            converted.filters.merge(prepared.tally);
            Ok(())
        };
        converted.summary =
            crate::formats::read(&self.inputs, &self.read, |batch| Ok(Prepared::new(self, &batch)), consume)?;
        converted.summary.ensure_labels_usable()?;
        if self.labeller.is_none() {
            converted.summary.ensure_scores_copyable()?;
        }
        self.ensure_some_output(&converted)?;
        if let Some(reorderer) = reorderer {
            converted.duplicates = reorderer.finish(|item| sink.push(item.held_out, &item.bytes))?;
        }
        [converted.positions, converted.validation_positions, converted.unscored] = sink.commit()?;
        Ok(converted)
    }

    fn ensure_some_output(&self, Converted { summary, filters, .. }: &Converted) -> Result<()> {
        if filters.kept > 0 || (self.read.allow_empty && filters.read == 0) {
            return Ok(());
        }
        let lacks_labels =
            [NO_SCORE, NO_RESULT, SOFT_RESULT].iter().any(|skip| filters.skipped_for(skip.reason) > 0);
        let remedy = match lacks_labels {
            true => {
                "\n  --relabel PLAYER gives scores; --fill-missing writes a score of 0, a draw, or the nearest result"
            }
            false => "",
        };
        bail!("no position is left to write\n{summary}\nfilters: {filters}{remedy}")
    }
}
