//! Where the parameters live.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use temper_params::network::Network;
use temper_params::{Error, EvalChoice, ParamSet, holds_a_set};

use crate::subject::change::Edited;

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

    /// An absolute path, so that a resumed run finds it from anywhere.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Reads the set on disk, or takes the built-in one if there is none, and says which on stderr.
    pub fn load(&self) -> Result<ParamSet> {
        if !self.exists() {
            log::info!("Parameters: the built-in values, as there are none in {}", self.dir.display());
            return Ok(ParamSet::builtin());
        }
        log::info!("Parameters: {}", self.dir.display());
        load_set(&self.dir)
    }

    pub fn exists(&self) -> bool {
        holds_a_set(&self.dir)
    }

    pub fn write(&self, from: &ParamSet, to: &ParamSet, force: bool) -> Result<()> {
        match temper_params::write_back(&self.dir, from, to, force) {
            Err(edited @ Error::Edited { .. }) => Err(Edited(edited.to_string()).into()),
            result => Ok(result?),
        }
    }

    /// Replaces a network that cannot be read by the `spare`, or else by the built-in one.
    pub fn repair_network(&self, spare: Option<&Arc<Network>>) -> Result<()> {
        let builtin = EvalChoice::builtin();
        if let Err(damage @ Error::Network { .. }) = ParamSet::load(&self.dir)
            && let Some(network) = spare.or(builtin.network())
        {
            temper_params::replace_damaged_network(&self.dir, network)?;
            log::warn!(
                "{damage}\n  it is replaced by {network}, and what was there is kept as network.nnue.damaged"
            );
        }
        Ok(())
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
