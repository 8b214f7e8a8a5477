//! A run's own copy of all that an engine is built from, so that no later edit reaches the run.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::config::VERSION;
use super::files;
use super::scratch::Builder;
use crate::io::atomic;
use crate::io::system::RealPath;
use crate::run::read_versioned;

const FOLDER: &str = "source";
const ENVIRONMENT_FILE: &str = "environment.json";

#[derive(Serialize, Deserialize)]
struct EnvironmentFile {
    version: u64,
    digests: BTreeMap<String, String>,
}

impl Builder {
    /// Copies the project into the `run`, and builds that copy from now on.
    pub fn keep_copy_in(&mut self, run: &Path) -> Result<()> {
        let kept = self.project.copy_to(&run.join(FOLDER))?.root;
        let file = EnvironmentFile {
            version: VERSION,
            digests: files::list(&kept, false, &[])?.environment.digests(),
        };
        self.build_from(kept);
        atomic::write(&run.join(ENVIRONMENT_FILE), serde_json::to_vec_pretty(&file)?)
    }

    /// A run that has no copy builds the project as it is now.
    pub fn use_copy_in(&mut self, run: &Path) -> Result<()> {
        if !run.join(ENVIRONMENT_FILE).is_file() {
            return Ok(());
        }
        self.build_from(run.join(FOLDER).real_path()?);
        let then = read_versioned::<EnvironmentFile>(&run.join(ENVIRONMENT_FILE))?.digests;
        let now = files::list(&self.origin, false, &[])?.environment.digests();
        if let Some(name) = then.keys().chain(now.keys()).find(|name| then.get(*name) != now.get(*name)) {
            bail!(
                "the variable {name}, or the file that it names, is not as when the run began, and the engine may read it\n  \
                 set it as it was then, or start a new run"
            );
        }
        Ok(())
    }
}
