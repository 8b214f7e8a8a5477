//! Where the parameters live.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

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
            None => here
                .ancestors()
                .map(|dir| dir.join("params"))
                .find(|dir| dir.join("search.json").exists())
                .unwrap_or_else(|| here.join("params")),
        };
        Ok(Self { dir })
    }

    /// An absolute path, so that a resumed run finds it from anywhere.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn runs_dir(&self) -> PathBuf {
        match self.dir.parent() {
            Some(parent) if self.dir.file_name().is_some() => parent.join("runs"),
            _ => self.dir.join("../runs"),
        }
    }
}
