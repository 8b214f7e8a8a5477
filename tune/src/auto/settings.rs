//! What a run is asked to do.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::data::teach;
use crate::games::{GameSettings, Limit, Player};
use crate::gate::Policy;
use crate::subject::source::NO_NETWORK;
use crate::subject::{Subject, Version};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub subject: Subject,
    pub seconds: f64,
    /// In the order of [`Stage::ALL`].
    pub stages: Vec<Stage>,
    /// A fit was asked for and no training, so the run plays Temper's hand-written eval, whichever the set plays.
    #[serde(default)]
    pub is_for_hand_eval: bool,
    pub teaching: Teaching,
    /// The book and the rules. Each round finds its own limit.
    pub games: GameSettings,
    /// The limit of SPSA and of the tests of the rounds, in place of a limit that grows.
    pub tuning_limit: Option<Limit>,
    pub disk_bytes: u64,
    pub seed: u64,
    /// Without a limit or a cap on games, its test gets those that suit the budget.
    pub gate: Policy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Texel,
    Spsa,
    Nnue,
}

/// Who labels the widened positions, and who plays the games that another engine's network learns from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Teaching {
    /// The best version so far, at this limit if one was given.
    Own(Option<Limit>),
    Nobody,
    Other(Box<Player>),
}

pub const NETWORK_PLAYS: &str = "the set plays with its network; `--stages texel` fits the hand-written eval";

impl Settings {
    /// Temper's network always learns from its own games.
    pub fn teacher_of_networks(&self) -> Option<&Player> {
        match &self.teaching {
            Teaching::Other(teacher) if self.subject.is_another_engine() => Some(teacher),
            _ => None,
        }
    }

    /// Temper's static eval is at hand, and gives far more labels in the same time than its games do.
    pub fn copies_temper(&self) -> bool {
        self.teacher_of_networks().is_some_and(|it| it.is_in_process() && it.name == teach::BUILTIN_NAME)
    }
}

impl Stage {
    pub const ALL: [Self; 3] = [Self::Texel, Self::Spsa, Self::Nnue];

    /// Why it would do nothing for this version, if so.
    pub fn obstacle(self, version: &Version) -> Option<&'static str> {
        match self {
            Self::Texel if version.plays_network() && version.source().is_some() => {
                Some("the engine plays with its network")
            }
            Self::Texel if version.plays_network() => Some(NETWORK_PLAYS),
            Self::Texel => version.weights().is_empty().then_some("tune.toml names no `weights`"),
            Self::Spsa => (!version.params().iter().any(|it| it.is_of_search))
                .then_some("tune.toml names no constant of the source under [search]"),
            Self::Nnue => (!version.can_have_network()).then_some(NO_NETWORK),
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["texel", "spsa", "nnue"][*self as usize])
    }
}

impl fmt::Display for Teaching {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Own(None) => f.write_str("self (the best version so far)"),
            Self::Own(Some(limit)) => write!(f, "self (the best version so far) at {limit}"),
            Self::Nobody => f.write_str("none"),
            Self::Other(teacher) => f.write_str(&teach::describe(teacher)),
        }
    }
}
