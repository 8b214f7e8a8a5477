//! A run's own copy of all that an engine is built from, so that no later edit reaches the run.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::config::VERSION;
use super::scratch::Workshop;
use super::{Config, Project, files};
use crate::io::atomic;
use crate::run::read_versioned;

const FOLDER: &str = "source";
const ENVIRONMENT_FILE: &str = "environment.json";

#[derive(Serialize, Deserialize)]
struct EnvironmentFile {
    version: u64,
    digests: BTreeMap<String, String>,
}

impl Project {
    pub fn keep_snapshot_in(&self, run: &Path) -> Result<()> {
        let kept = self.copy_to(&run.join(FOLDER))?;
        let digests = files::list(kept.root(), false, &[])?.environment.digests();
        atomic::write(
            &run.join(ENVIRONMENT_FILE),
            serde_json::to_vec_pretty(&EnvironmentFile { version: VERSION, digests })?,
        )
    }
}

impl Workshop {
    /// It builds the snapshot in `run`. A run of an earlier release has none, and builds the project as it is now.
    pub fn of_run(project: &Project, run: &Path, config: &Config, threads: usize) -> Result<Self> {
        let workshop = Self::new(project, config, threads);
        if !run.join(ENVIRONMENT_FILE).is_file() {
            return Ok(workshop);
        }
        let origin = run.join(FOLDER).canonicalize()?;
        let then = read_versioned::<EnvironmentFile>(&run.join(ENVIRONMENT_FILE))?.digests;
        let now = files::list(&origin, false, &[])?.environment.digests();
        if let Some(name) = then.keys().chain(now.keys()).find(|name| then.get(*name) != now.get(*name)) {
            bail!(
                "the variable {name}, or the file that it names, is not as when the run began, and the engine may read it\n  \
                 set it as it was then, or start a new run"
            );
        }
        Ok(workshop.copying(origin))
    }
}
