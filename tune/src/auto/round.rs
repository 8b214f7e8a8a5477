//! One round: the work that is planned for it, and what came of it.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::settings::Stage;
use crate::games::Limit;
use crate::io::progress::count;

pub const STEPS_FOLDER: &str = "steps";
pub const DATA_FOLDER: &str = "data";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Round {
    /// From 1.
    pub number: usize,
    pub planned_seconds: f64,
    /// In seconds of the run, as is [`Outcome::ended`].
    pub began: f64,
    /// The games that it plays first.
    pub data: Option<Data>,
    pub work: Work,
    /// When its games were played, and its tuning began.
    pub tuning_began: Option<f64>,
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Data {
    pub positions: u64,
    pub limit: Limit,
    /// Its file had to make room for newer ones.
    pub is_deleted: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    Texel {
        sources: Sources,
        labels: Option<Labels>,
        confirm: Games,
    },
    Spsa {
        limit: Limit,
    },
    Nnue {
        sources: Sources,
        epochs: u32,
        /// The network is well trained, so it gets a few gentle passes.
        #[serde(default)]
        refines: bool,
        confirm: Games,
    },
}

/// The rounds whose games are learnt from, this one included.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sources {
    pub rounds: Vec<usize>,
    pub positions: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Labels {
    pub count: u64,
    pub limit: Limit,
    pub seconds_each: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Games {
    pub most: u64,
    pub limit: Limit,
    pub seconds_each: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub ended: f64,
    /// Against the best version before it, in the match that decided whether it is kept.
    pub elo: Option<f64>,
    pub elo_error: Option<f64>,
    pub games: u64,
    pub kept: bool,
    /// The winner of its race, the games that SPSA played, or the checks that kept a network from its games.
    pub detail: Option<String>,
    /// The time of its fit or training, for each position and epoch.
    pub seconds_per_position: Option<f64>,
    pub error: Option<String>,
}

pub fn data_file(run: &Path, round: usize) -> PathBuf {
    run.join(DATA_FOLDER).join(format!("{round:02}.viri"))
}

impl Round {
    pub fn stage(&self) -> Stage {
        match self.work {
            Work::Texel { .. } => Stage::Texel,
            Work::Spsa { .. } => Stage::Spsa,
            Work::Nnue { .. } => Stage::Nnue,
        }
    }

    /// The child run that plays its games.
    pub fn data_step(&self, run: &Path) -> PathBuf {
        run.join(STEPS_FOLDER).join(format!("{:02}-data", self.number))
    }

    /// The child run that tunes.
    pub fn tuning_step(&self, run: &Path) -> PathBuf {
        run.join(STEPS_FOLDER).join(format!("{:02}-{}", self.number, self.stage()))
    }

    /// Its games, if they are played and still on disk.
    pub fn stored_data(&self) -> Option<Data> {
        self.data.filter(|data| !data.is_deleted && self.tuning_began.is_some())
    }

    pub fn is_kept(&self) -> bool {
        self.outcome.as_ref().is_some_and(|outcome| outcome.kept)
    }

    /// The Elo that it added to the best version.
    pub fn gain(&self) -> f64 {
        /// A hundred games without a draw or a loss have no Elo, and are a gain of about this much or more.
        const CLEAN_SWEEP: f64 = 800.0;
        self.outcome.as_ref().filter(|it| it.kept).map_or(0.0, |it| it.elo.unwrap_or(CLEAN_SWEEP))
    }

    /// Whether its gain is beyond its error.
    pub fn has_paid(&self) -> bool {
        self.outcome
            .as_ref()
            .is_some_and(|it| it.kept && it.elo_error.is_none_or(|error| self.gain() > error))
    }
}

/// Its work, in words.
impl fmt::Display for Round {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Data { positions, limit, .. }) = self.data {
            write!(f, "{} new positions at {limit}; ", count(positions))?;
        }
        let confirm = match &self.work {
            Work::Spsa { limit } => return write!(f, "SPSA at {limit}"),
            Work::Texel { sources, labels, confirm } => {
                write!(f, "a fit on {}", count(sources.positions))?;
                if let Some(labels) = labels {
                    write!(f, " and {} labels at {}", count(labels.count), labels.limit)?;
                }
                confirm
            }
            Work::Nnue { sources, epochs, refines, confirm } => {
                let kind = if *refines { "refining epochs" } else { "epochs" };
                write!(f, "{epochs} {kind} on {}", count(sources.positions))?;
                confirm
            }
        };
        write!(f, "; up to {} games at {}", count(confirm.most), confirm.limit)
    }
}
