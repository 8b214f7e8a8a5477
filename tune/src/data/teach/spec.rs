//! A teacher as it is typed: `self`, `temper`, `none` or any player.

use std::str::FromStr;

use anyhow::Result;
use temper_params::{Eval, ParamSet};

use crate::games::{Limit, Player};
use crate::subject::{PlayerSpec, with_obeyed_limit};

/// Many shallow labels teach more than a few deep ones.
const DEFAULT_LIMIT: Limit = Limit::Nodes(300);
pub const OWN_NAME: &str = "self";
pub const BUILTIN_NAME: &str = "temper";

#[derive(Clone, Debug, PartialEq)]
pub enum TeacherSpec {
    /// The engine that is being tuned.
    Own(Option<Limit>),
    /// The values that were built into `tune`.
    Temper(Option<Limit>),
    Nobody,
    Player(Box<PlayerSpec>),
}

impl Default for TeacherSpec {
    fn default() -> Self {
        Self::Own(None)
    }
}

impl FromStr for TeacherSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let spec: PlayerSpec = text.parse()?;
        let named = match spec.path.to_ascii_lowercase().as_str() {
            OWN_NAME => Self::Own(spec.limit),
            BUILTIN_NAME => Self::Temper(spec.limit),
            "none" if spec.limit.is_none() => Self::Nobody,
            _ => return Ok(Self::Player(Box::new(spec))),
        };
        if spec != (PlayerSpec { path: spec.path.clone(), limit: spec.limit, ..PlayerSpec::default() }) {
            return Err(format!(
                "{} takes only a limit, such as @nodes=1000; for options, name a parameter folder or a program by its path",
                spec.path
            ));
        }
        Ok(named)
    }
}

impl TeacherSpec {
    /// `own` gives the engine that is being tuned. A set gets its network if it has one, in play or not.
    /// `limit` holds unless the teacher names its own.
    pub fn resolve(
        &self,
        limit: Option<Limit>,
        own: impl FnOnce() -> Result<Player>,
    ) -> Result<Option<Player>> {
        let usual = limit.unwrap_or(DEFAULT_LIMIT);
        let (name, player, limit) = match self {
            Self::Nobody => return Ok(None),
            Self::Player(spec) => return spec.resolve(usual).map(Some),
            Self::Own(limit) => (OWN_NAME, own()?, limit),
            Self::Temper(limit) => (BUILTIN_NAME, Player::temper("", ParamSet::builtin(), usual), limit),
        };
        let player = player.with_eval(Eval::Network);
        with_obeyed_limit(Player { name: name.to_owned(), limit: limit.unwrap_or(usual), ..player }).map(Some)
    }
}

/// Says whose knowledge the labels hold.
pub fn describe(teacher: &Player) -> String {
    format!("{} ({}) at {}", teacher.name, teacher.describe(), teacher.limit)
}
