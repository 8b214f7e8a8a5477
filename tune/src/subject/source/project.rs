//! Finding an engine's folder, and reading its source.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use temper_params::holds_a_set;

use super::config::{CONFIG_FILE, Config};
use super::files::{self, WORK_FOLDER};
use super::numbers::Source;
use crate::io::system::{RealPath, wait_for_lock};
use crate::io::{Cache, atomic, is_same_file};

const PROBES_FOLDER: &str = "probes";
/// Probes are kept for so many versions of the source.
const PROBED_VERSIONS: usize = 3;

/// A folder with a `tune.toml`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Project {
    pub(super) root: PathBuf,
    /// For its builds and its program, from a player's `@env`.
    #[serde(skip)]
    pub variables: Vec<(String, String)>,
}

impl Project {
    pub fn at(root: &Path) -> Result<Self> {
        let root = root.real_path().with_context(|| format!("cannot find {}", root.display()))?;
        Ok(Self { root, variables: Vec::new() })
    }

    /// The project here or above, unless Temper's parameters are nearer.
    pub fn find() -> Result<Option<Self>> {
        let here = std::env::current_dir().context("cannot read the current folder")?;
        let is_project = |dir: &&Path| dir.join(CONFIG_FILE).is_file();
        let nearest = here.ancestors().find(|dir| is_project(dir) || holds_a_set(&dir.join("params")));
        nearest.filter(is_project).map(Self::at).transpose()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn config(&self) -> Result<Config> {
        Config::read(&self.root.join(CONFIG_FILE))
    }

    /// Reads the numbers that `tune.toml` names, and says which engine they are of.
    pub fn load(&self) -> Result<Source> {
        let source = self.read(self.config()?)?;
        log::info!("Engine: {}", self.root.join(CONFIG_FILE).display());
        source.notes.iter().for_each(|note| log::info!("note: {note}"));
        Ok(source)
    }

    pub fn read(&self, config: Config) -> Result<Source> {
        self.finish_pending_write()?;
        Source::read(&self.root, config)
    }

    /// A copy of the project, to be tuned in its place. The files keep their times, for `make`.
    pub fn copy_to(&self, dir: &Path) -> Result<Self> {
        for file in files::list(&self.root, false, &self.variables)?.files {
            file.copy_with_time(&self.root, dir)?;
        }
        Self::at(dir)
    }

    /// Refuses an output that would replace one of the engine's source files or build files.
    pub fn ensure_not_code(&self, output: &Path) -> Result<()> {
        let files = files::list(&self.root, false, &[])?.files;
        ensure!(
            !files.iter().any(|file| file.is_code() && is_same_file(&self.root.join(&file.path), output)),
            "{} is part of the engine, and would be overwritten\n  give the output another name",
            output.display()
        );
        Ok(())
    }

    /// For the source with this `fingerprint`.
    pub fn probe_cache(&self, fingerprint: &str) -> Result<Cache> {
        let all = self.work_dir(PROBES_FOLDER)?;
        let mut others: Vec<_> =
            fs::read_dir(&all)?.flatten().filter(|it| it.file_name() != fingerprint).collect();
        others.sort_by_key(|entry| std::cmp::Reverse(entry.metadata().and_then(|it| it.modified()).ok()));
        others.iter().skip(PROBED_VERSIONS - 1).for_each(|entry| drop(fs::remove_dir_all(entry.path())));
        Ok(Cache(all.join(fingerprint)))
    }

    pub fn clear_probes(&self) {
        fs::remove_dir_all(self.root.join(WORK_FOLDER).join(PROBES_FOLDER)).ok();
    }

    /// It stays if it has the journal of a write.
    pub(super) fn remove_work_folder(&self) {
        if !self.has_pending_write() {
            fs::remove_dir_all(self.root.join(WORK_FOLDER)).ok();
        }
    }

    /// Keeps other commands out of that folder of ours until the file is dropped.
    pub fn lock(&self, name: &str) -> Result<File> {
        Ok(wait_for_lock(&self.work_dir(name)?.join("lock"))?)
    }

    /// A folder for our own files, which git ignores.
    pub fn work_dir(&self, name: &str) -> Result<PathBuf> {
        let (work, dir) = (self.root.join(WORK_FOLDER), self.root.join(WORK_FOLDER).join(name));
        fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
        if !work.join(".gitignore").exists() {
            atomic::write(&work.join(".gitignore"), "*\n")?;
        }
        Ok(dir)
    }
}
