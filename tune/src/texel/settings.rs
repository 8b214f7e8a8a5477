//! All that a run needs, as its folder stores it.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::data::sample::Widening;
use super::options::Options;
use crate::formats::ReadOptions;
use crate::games::Player;
use crate::gate::Policy;
use crate::io;
use crate::matches::Race;
use crate::subject::Subject;

/// A hundred for each weight of a large hand-written eval. Every probe visits them all.
const PROBED_POSITIONS: usize = 120_000;
/// Half a minute of a teacher's time on two cores, and some three hundred positions for each weight.
const TRACED_LABELS: usize = 400_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// `None` for a trace whose weights are in no engine's source.
    pub subject: Option<Subject>,
    /// With this, the files are traces. Otherwise they hold positions.
    pub trace: Option<WeightFiles>,
    /// The most positions that an eval is probed on. `None` takes the default.
    pub positions: Option<usize>,
    pub files: Vec<PathBuf>,
    pub validation_files: Vec<PathBuf>,
    pub input: ReadOptions,
    pub options: Options,
    pub gate: Policy,
    /// With a race, several candidates are made for games to choose from.
    pub race: Option<Race>,
    #[serde(default)]
    pub teacher: Option<Player>,
    /// The widened positions for each given one. `None` chooses by the size of the data.
    #[serde(default)]
    pub widen: Option<u32>,
    /// About how many there are in all, without `widen`. `None` takes the default.
    #[serde(default)]
    pub labels: Option<usize>,
    /// The teacher is the engine itself, and plays games for its labels instead of scoring widened positions.
    #[serde(default)]
    pub own_games: bool,
    /// A stand-in plays those games, as the engine is too slow for them and for a race.
    #[serde(default)]
    pub stand_in: bool,
}

/// Where the weights of a trace come from and go.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WeightFiles {
    pub start: Option<PathBuf>,
    pub out: Option<PathBuf>,
}

impl Settings {
    pub fn is_probed(&self) -> bool {
        self.trace.is_none() && self.subject.as_ref().is_some_and(Subject::is_another_engine)
    }

    /// How many positions are probed, or else how many a teacher labels.
    pub fn usual_positions(&self) -> usize {
        if self.is_probed() { self.positions.unwrap_or(PROBED_POSITIONS) } else { TRACED_LABELS }
    }

    /// How many positions the teacher labels, when there are so many `given`.
    pub fn taught_positions(&self, given: usize) -> usize {
        match self.teacher {
            None => 0,
            Some(_) if self.own_games => self.widening().labels,
            Some(_) => self.widening().labels_for(given),
        }
    }

    pub fn widening(&self) -> Widening {
        Widening { copies: self.widen, labels: self.labels.unwrap_or(self.usual_positions()) }
    }

    /// The files to fit and those to hold out, each with whether it is held out.
    pub fn inputs(&self) -> impl Iterator<Item = (&[PathBuf], bool)> {
        [(&self.files[..], false), (&self.validation_files[..], true)]
            .into_iter()
            .filter(|it| !it.0.is_empty())
    }

    /// So that a resumed run finds its files from anywhere.
    pub fn make_paths_absolute(&mut self) -> Result<()> {
        let of_trace = self.trace.iter_mut().flat_map(|it| it.start.iter_mut().chain(&mut it.out));
        for path in self.files.iter_mut().chain(&mut self.validation_files).chain(of_trace) {
            *path = io::lasting_path(path)?;
        }
        Ok(())
    }
}
