//! The engine that is being tuned, whichever kind it is.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use temper_params::ParamSet;

use super::source::Project;
use super::temper::ParamsHome;
use super::version::Version;
use crate::games::{Limit, Player};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Temper(ParamsHome),
    Outside(Project),
    /// A player that was named on the command line. Its values have no file to be written to.
    Named,
}

pub(super) const NOWHERE: &str = "these values have no file of their own";

impl Subject {
    /// Temper if `params` names its folder. Otherwise the engine here or above, or else Temper.
    pub fn find(params: Option<&Path>) -> Result<Self> {
        match params.map_or_else(Project::find, |_| Ok(None))? {
            Some(project) => Ok(Self::Outside(project)),
            None => ParamsHome::find(params).map(Self::Temper),
        }
    }

    /// Where its values are written.
    pub fn place(&self) -> Option<&Path> {
        match self {
            Self::Temper(home) => Some(home.dir()),
            Self::Outside(project) => Some(project.root()),
            Self::Named => None,
        }
    }

    pub fn runs_dir(&self) -> Result<PathBuf> {
        match self {
            Self::Temper(home) => Ok(home.runs_dir()),
            Self::Outside(project) => Ok(project.root().join("runs")),
            Self::Named => bail!(NOWHERE),
        }
    }

    /// As it is on disk now. It says on stderr which engine that is.
    pub fn load(&self) -> Result<Version> {
        match self {
            Self::Temper(home) => home.load().map(Version::Set),
            Self::Outside(project) => project.load().map(Version::from),
            Self::Named => bail!(NOWHERE),
        }
    }

    /// As it is on disk now, under `limit` or the nearest one that it obeys. `name` is what Temper is called.
    pub fn player(&self, name: &str, limit: Limit) -> Result<Player> {
        self.ensure_playable()?;
        match self {
            Self::Temper(home) => Ok(Player::temper(name, home.load()?, limit)),
            Self::Outside(project) => project.own_player(limit),
            Self::Named => bail!(NOWHERE),
        }
    }

    /// The same, made as quick as it can be for the shallow searches that give data.
    pub fn hurried_player(&self, name: &str, limit: Limit) -> Result<Player> {
        if let Self::Outside(project) = self {
            project.hurried_player(limit)
        } else {
            self.player(name, limit)
        }
    }

    /// Temper plays in this process, so its checkout must still have the code that `tune` was built from.
    pub(super) fn ensure_playable(&self) -> Result<()> {
        if let Self::Temper(home) = self { super::temper::ensure_same_source(home.dir()) } else { Ok(()) }
    }

    /// Makes a copy in `dir` that can be tuned in its place, and holds the version `start`.
    pub fn copy_to(&self, dir: &Path, start: &Version) -> Result<()> {
        if let Self::Outside(project) = self { project.copy_to(dir).map(drop) } else { start.save(dir) }
    }

    /// The copy that [`Self::copy_to`] made.
    pub fn copy_in(&self, dir: &Path) -> Result<Self> {
        match self {
            Self::Outside(_) => Project::at(dir).map(Self::Outside),
            _ => ParamsHome::find(Some(dir)).map(Self::Temper),
        }
    }

    /// Such an engine must be built, and its eval is learnt only by changing a weight and running it again.
    pub fn is_another_engine(&self) -> bool {
        matches!(self, Self::Outside(_))
    }

    /// As it is on disk now.
    pub fn plays_network(&self) -> bool {
        matches!(self, Self::Temper(home) if ParamSet::load(home.dir()).is_ok_and(|it| it.choice.network_in_play().is_some()))
    }

    pub fn clear_probes(&self) {
        if let Self::Outside(project) = self {
            project.clear_probes();
        }
    }

    /// Refuses an output that would replace a part of the engine's source.
    pub fn ensure_not_code(&self, output: &Path) -> Result<()> {
        if let Self::Outside(project) = self { project.ensure_not_code(output) } else { Ok(()) }
    }
}
