//! A run's folder: its settings, checkpoint and reports.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::InputHash;
use super::older;
use super::relocation::{normalised, relocate};
use super::status::resume_command;
use crate::io::system::open_lock_file;
use crate::io::{atomic, from_here};

const VERSION: u64 = 1;
const SETTINGS_VERSION: u64 = 2;
pub(super) const SETTINGS: &str = "settings.json";
const CHECKPOINT: &str = "checkpoint.json";
pub(super) const REPORT: &str = "report.json";
pub(super) const PAGE: &str = "report.html";
const LOCK: &str = "lock";
/// `tune runs` holds a lock for a moment, to see whether it is free.
const LOCK_PATIENCE: (usize, Duration) = (20, Duration::from_millis(10));

/// An open run folder, locked against other processes until it is dropped.
#[derive(Debug)]
pub struct RunDir {
    path: PathBuf,
    command: String,
    _lock: File,
}

#[derive(Serialize, Deserialize)]
struct SettingsFile<T> {
    version: u64,
    command: String,
    tune_version: String,
    /// Seconds since 1970.
    saved: u64,
    /// Where the run was when these paths were stored.
    folder: Option<PathBuf>,
    inputs: Vec<InputHash>,
    settings: T,
}

#[derive(Serialize, Deserialize)]
struct CheckpointFile<T> {
    version: u64,
    state: T,
}

/// A folder of runs that is made here stays out of git.
pub fn prepare_runs_folder(runs: &Path) -> Result<()> {
    if !runs.is_dir() {
        fs::create_dir_all(runs).with_context(|| cannot_create_in(runs))?;
        atomic::write(&runs.join(".gitignore"), "*\n")?;
    }
    Ok(())
}

fn cannot_create_in(runs: &Path) -> String {
    format!("cannot create a run folder in {}; choose another with --runs", runs.display())
}

impl RunDir {
    /// Makes `runs/COMMAND-0001`, or the first number after those in use.
    pub fn create(runs: &Path, command: &str) -> Result<Self> {
        let cannot_create = || cannot_create_in(runs);
        prepare_runs_folder(runs)?;
        let prefix = format!("{command}-");
        let mut number = fs::read_dir(runs)
            .with_context(cannot_create)?
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.strip_prefix(&prefix)?.parse::<u32>().ok())
            .max()
            .map_or(0, u64::from);
        loop {
            number += 1;
            let path = runs.join(format!("{prefix}{number:04}"));
            match fs::create_dir(&path) {
                Ok(()) => return Self::lock(&path, command),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error).with_context(cannot_create),
            }
        }
    }

    /// Makes a run folder inside another, as for the match that verifies its result.
    pub fn create_at(path: &Path, command: &str) -> Result<Self> {
        fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))?;
        Self::lock(path, command)
    }

    /// Opens a run of `command` to resume it. Refuses if one of its input files has changed.
    pub fn open(path: &Path, command: &str) -> Result<Self> {
        ensure!(is_run(path), "{} is not a run folder: it has no {SETTINGS}", path.display());
        let stored: SettingsFile<Value> = read_settings(path)?;
        ensure!(
            stored.command == command,
            "{} is a run of {}, not of {command}",
            path.display(),
            stored.command
        );
        let run = Self::lock(path, command)?;
        stored.inputs.iter().try_for_each(InputHash::ensure_unchanged).context("cannot resume")?;
        if stored.folder.is_none() {
            older::remove_uncounted_games(
                path,
                &stored.settings,
                &read_versioned(&path.join(CHECKPOINT)).unwrap_or_default(),
            )?;
        }
        Ok(run)
    }

    fn lock(path: &Path, command: &str) -> Result<Self> {
        let lock = open_lock_file(&path.join(LOCK))
            .with_context(|| format!("cannot write in {}", path.display()))?;
        // Any other error means a file system without locks, which is no reason to refuse the run.
        let is_taken = |_| {
            let is_taken = matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
            is_taken.then(|| std::thread::sleep(LOCK_PATIENCE.1)).is_some()
        };
        if (0..LOCK_PATIENCE.0).all(is_taken) {
            bail!("{} is in use by another tune process", path.display());
        }
        Ok(Self { path: normalised(&std::path::absolute(path)?), command: command.to_owned(), _lock: lock })
    }

    /// An absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The parameter set that the run started from.
    pub fn old_dir(&self) -> PathBuf {
        self.path.join("old")
    }

    /// The parameter set that the run ended with.
    pub fn new_dir(&self) -> PathBuf {
        self.path.join("new")
    }

    pub fn save_settings(&self, settings: &impl Serialize, inputs: &[InputHash]) -> Result<()> {
        let file = SettingsFile {
            version: SETTINGS_VERSION,
            command: self.command.clone(),
            tune_version: env!("CARGO_PKG_VERSION").to_owned(),
            saved: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs()),
            folder: Some(self.path.clone()),
            inputs: inputs.to_vec(),
            settings,
        };
        atomic::write(&self.path.join(SETTINGS), serde_json::to_string_pretty(&file)? + "\n")
    }

    pub fn settings<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(read_settings(&self.path)?.settings)
    }

    /// Those of a run of `command` that need not be open.
    pub fn settings_in<T: DeserializeOwned>(path: &Path, command: &str) -> Result<T> {
        let stored = read_settings(path)?;
        ensure!(stored.command == command, "{} is not a run of {command}", path.display());
        Ok(stored.settings)
    }

    /// Ready for a shell. It suits a run whose kind is also its command.
    pub fn resume_command(&self) -> String {
        resume_command(&self.command, from_here(&self.path))
    }

    /// Replaces the settings, as when a budget is raised, and keeps the input hashes.
    pub fn update_settings(&self, settings: &impl Serialize) -> Result<()> {
        let stored: SettingsFile<IgnoredAny> = read_settings(&self.path)?;
        self.save_settings(settings, &stored.inputs)
    }

    pub fn save_checkpoint(&self, state: &impl Serialize) -> Result<()> {
        atomic::write(
            &self.path.join(CHECKPOINT),
            serde_json::to_vec(&CheckpointFile { version: VERSION, state })?,
        )
    }

    /// `None` if the run ended before its first checkpoint.
    pub fn checkpoint<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let path = self.path.join(CHECKPOINT);
        path.exists().then(|| Ok(read_versioned::<CheckpointFile<T>>(&path)?.state)).transpose()
    }

    pub(super) fn save_report(&self, json: &impl Serialize) -> Result<()> {
        atomic::write(&self.path.join(REPORT), versioned_json(json)?)
    }
}

pub fn is_run(path: &Path) -> bool {
    path.join(SETTINGS).is_file()
}

/// Also before it has settings. Another program's folder may have those, but not our lock.
pub fn was_opened_as_a_run(path: &Path) -> bool {
    let is_numbered =
        |name: &str| name.rsplit_once('-').is_some_and(|(_, number)| number.parse::<u32>().is_ok());
    path.join(LOCK).is_file() && (is_run(path) || is_numbered(&path.to_string_lossy()))
}

/// Whether a process has the run open. `None` if its file system cannot tell.
pub(super) fn is_locked(run: &Path) -> Option<bool> {
    match File::open(run.join(LOCK)).map(|lock| lock.try_lock_shared()) {
        Ok(Err(TryLockError::WouldBlock)) => Some(true),
        Ok(Err(TryLockError::Error(_))) => None,
        _ => Some(false),
    }
}

/// The object `json`, with a version.
pub(super) fn versioned_json(json: &impl Serialize) -> Result<String> {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        version: u64,
        #[serde(flatten)]
        json: &'a T,
    }
    Ok(serde_json::to_string_pretty(&Versioned { version: VERSION, json })? + "\n")
}

/// Reads the settings, with their paths as seen from where the run is now.
fn read_settings<T: DeserializeOwned>(run: &Path) -> Result<SettingsFile<T>> {
    let path = run.join(SETTINGS);
    let mut file = read_raw_settings(run)?;
    older::upgrade_settings(&mut file);
    let is = normalised(&std::path::absolute(run)?);
    let former_place =
        || older::former_place(&file, &read_versioned(&run.join(REPORT)).unwrap_or_default(), &is);
    if let Some(was) = file["folder"].as_str().map(PathBuf::from).or_else(former_place) {
        relocate(&mut file, &normalised(&was), &is);
    }
    serde_json::from_value(file).with_context(|| format!("{} is damaged", path.display()))
}

pub(super) fn read_raw_settings(run: &Path) -> Result<Value> {
    read_up_to_version(&run.join(SETTINGS), SETTINGS_VERSION)
}

/// Reads one of our JSON files, unless it is of a later version.
pub fn read_versioned<T: DeserializeOwned>(path: &Path) -> Result<T> {
    read_up_to_version(path, VERSION)
}

fn read_up_to_version<T: DeserializeOwned>(path: &Path, latest: u64) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
    }
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let damaged = || format!("{} is damaged", path.display());
    let Header { version } = serde_json::from_slice(&bytes).with_context(damaged)?;
    ensure!(
        version <= latest,
        "{} has version {version}, and this tune reads up to version {latest}\n  upgrade tune to open it",
        path.display()
    );
    serde_json::from_slice(&bytes).with_context(damaged)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(path: &Path, command: &str) -> String {
        format!("{:#}", RunDir::open(path, command).unwrap_err())
    }

    #[test]
    fn a_run_reopens_only_when_free_and_unchanged() {
        let dir = tempfile::tempdir().unwrap();
        let (runs, book) = (dir.path().join("runs"), dir.path().join("book"));
        fs::write(&book, "one").unwrap();
        let run = RunDir::create(&runs, "spsa").unwrap();
        let path = run.path().to_owned();
        run.save_settings(&7, &[InputHash::of(&book).unwrap()]).unwrap();
        assert_eq!(run.checkpoint::<f64>().unwrap(), None);
        run.save_checkpoint(&0.1).unwrap();
        assert_eq!((run.settings::<u8>().unwrap(), run.checkpoint::<f64>().unwrap()), (7, Some(0.1)));
        assert!(RunDir::create(&runs, "spsa").unwrap().path().ends_with("spsa-0002"));
        assert!(refusal(&path, "spsa").contains("in use"));
        run._lock.unlock().unwrap();

        assert!(refusal(&path, "match").contains("is a run of spsa"));
        fs::write(&book, "two").unwrap();
        assert!(refusal(&path, "spsa").contains("book has changed"));
        fs::write(path.join(SETTINGS), r#"{"version": 3}"#).unwrap();
        assert!(refusal(&path, "spsa").contains("upgrade"));
    }
}
