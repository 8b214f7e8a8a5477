//! Where the parameters live.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use temper_params::{Error, ParamSet, holds_a_set};

/// The parameter folder that a command reads and writes back to. It need not exist yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParamsHome {
    dir: PathBuf,
}

impl ParamsHome {
    /// The folder that `--params` names, else `params/` here or above, else a future `./params`.
    pub fn find(flag: Option<&Path>) -> Result<Self> {
        let here = std::env::current_dir().context("cannot read the current folder")?;
        let dir = match flag {
            Some(dir) => {
                ensure!(dir.is_dir(), "--params {}: there is no such folder", dir.display());
                std::path::absolute(dir)?
            }
            None => temper_params::find_dir(&here).unwrap_or_else(|| here.join("params")),
        };
        Ok(Self { dir })
    }

    /// Refuses a `--params` that is not the folder of the run being resumed.
    pub fn ensure_kept(stored: Option<&Self>, typed: Option<&Self>) -> Result<()> {
        let resolved = |home: &Self| home.dir.canonicalize().unwrap_or_else(|_| home.dir.clone());
        crate::run::ensure_kept(
            "--params",
            &stored.map(resolved),
            typed.map(|home| Some(resolved(home))).as_ref(),
        )
    }

    /// An absolute path, so that a resumed run finds it from anywhere.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Reads the set on disk, or takes the built-in one if there is none, and says which on stderr.
    pub fn load(&self) -> Result<ParamSet> {
        if !holds_a_set(&self.dir) {
            log::info!("Parameters: the built-in values, as there are none in {}", self.dir.display());
            return Ok(ParamSet::builtin());
        }
        log::info!("Parameters: {}", self.dir.display());
        load_set(&self.dir)
    }

    /// As [`load`](Self::load), for a command that runs the engine which is built into `tune`.
    pub fn load_for_tuning(&self) -> Result<ParamSet> {
        super::checkout::ensure_same_source(&self.dir)?;
        self.load()
    }

    pub fn runs_dir(&self) -> PathBuf {
        match self.dir.parent() {
            Some(parent) if self.dir.file_name().is_some() => parent.join("runs"),
            _ => self.dir.join("../runs"),
        }
    }
}

/// Reads a parameter folder and prints its notices.
pub fn load_set(dir: &Path) -> Result<ParamSet> {
    let set = ParamSet::load(dir).map_err(|error| match error {
        Error::Network { .. } => {
            anyhow!("{error}\n  `tune params use hand` or `tune params restore RUN` repairs the set")
        }
        _ => error.into(),
    })?;
    for notice in set.notices() {
        log::info!("note: {notice}");
    }
    Ok(set)
}
