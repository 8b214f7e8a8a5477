//! One version of an engine's tuned values.

use std::path::Path;

use anyhow::Result;
use temper_params::ParamSet;

use super::SavedPlayer;
use super::change::Difference;
use super::outside::Source;
use crate::games::{Player, Program};

#[derive(Clone, Debug)]
pub enum Version {
    /// Temper's values and its network.
    Set(ParamSet),
    /// The files of another engine that hold its tuned numbers.
    Source(Box<Source>),
    /// A program, with its tuned values among its options.
    Options(Box<Player>),
}

impl From<Source> for Version {
    fn from(source: Source) -> Self {
        Self::Source(source.into())
    }
}

impl From<Player> for Version {
    fn from(player: Player) -> Self {
        match player.program {
            Program::Temper(set) => Self::Set(set),
            Program::Uci(_) => Self::Options(player.into()),
        }
    }
}

impl Version {
    pub fn difference_to(&self, other: &Self) -> Difference {
        match (self, other) {
            (Self::Set(old), Self::Set(new)) => Difference::between(old, new),
            (Self::Source(old), Self::Source(new)) => Difference { changes: old.changes_to(new), eval: None },
            _ => Difference::default(),
        }
    }

    pub fn differs_from(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Options(old), Self::Options(new)) => old.options != new.options,
            _ => !self.difference_to(other).is_empty(),
        }
    }

    /// An option may do anything, so it counts as a value of the search.
    pub fn differs_in_search_from(&self, other: &Self) -> bool {
        let changes = self.difference_to(other).changes;
        match self {
            Self::Set(set) => changes.iter().any(|change| !set.is_eval_weight(&change.name)),
            Self::Source(source) => {
                let of_search = source.entries.iter().filter(|entry| entry.search_range.is_some());
                of_search
                    .flat_map(|it| it.elements())
                    .any(|(name, _)| changes.iter().any(|it| it.name == name))
            }
            Self::Options(_) => self.differs_from(other),
        }
    }

    pub fn save(&self, dir: &Path) -> Result<()> {
        match self {
            Self::Set(set) => Ok(set.save(dir)?),
            Self::Source(source) => source.save(dir),
            Self::Options(player) => SavedPlayer::of(player).map_or(Ok(()), |saved| saved.save(dir)),
        }
    }
}
