//! A run's hold on a project: the source that it began with, and players built from other values.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use super::Project;
use super::numbers::Source;
use super::scratch::Workshop;
use crate::games::{Limit, Player};
use crate::run::RunDir;

pub struct Tuning {
    pub old: Source,
    pub workshop: Workshop,
}

impl Tuning {
    /// From the source on disk, or from that of the run which is `resumed`.
    pub fn new(project: &Project, resumed: Option<&RunDir>, threads: usize) -> Result<Self> {
        let Some(run) = resumed else {
            let old = project.read(project.config()?)?;
            return Ok(Self { workshop: Workshop::new(project, &old.config, threads), old });
        };
        let old = Source::saved_in(&run.old_dir())?;
        Ok(Self { workshop: Workshop::of_run(project, run.path(), &old.config, threads)?, old })
    }

    /// Gives a new run the start, and a snapshot that all its builds are made from.
    pub fn install(&mut self, run: &RunDir) -> Result<()> {
        let Workshop { project, config, threads, .. } = &self.workshop;
        self.old.save(&run.old_dir())?;
        project.keep_snapshot_in(run.path())?;
        self.workshop = Workshop::of_run(project, run.path(), config, *threads)?;
        Ok(())
    }

    pub fn announce(&self) {
        self.workshop.project.announce(&self.old);
    }

    pub fn can_play(&self) -> bool {
        self.old.config.engine.is_some()
    }

    /// Built in `dir`.
    pub fn player(
        &self,
        name: &str,
        values: &HashMap<String, f64>,
        dir: &Path,
        limit: Limit,
    ) -> Result<Player> {
        Ok(self.workshop.build_player(&self.old.files_with(values), dir)?.player(name, limit))
    }
}
