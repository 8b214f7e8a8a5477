//! The tests of a run, as files. Each has a folder `tests/N`, so that another process can add one.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::outcome::Outcome;
use super::request::Request;
use crate::io::atomic;
use crate::io::system::wait_for_lock;
use crate::run::{self, RunState, read_versioned};
use crate::subject::{Checkout, Subject};

pub(super) const KIND: &str = "test";
const VERSION: u64 = 1;
const FOLDER: &str = "tests";
const FILE: &str = "test.json";
/// A run has this file once it has looked for further tests for the last time.
const CLOSED: &str = "closed";
const LOCK: &str = ".test-queue";

/// One test in its folder.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    version: u64,
    #[serde(skip)]
    pub(super) folder: PathBuf,
    pub(super) request: Request,
    pub(super) outcome: Outcome,
}

impl Entry {
    pub(super) fn save(&self) -> Result<()> {
        atomic::write(&self.folder.join(FILE), serde_json::to_vec_pretty(self)?)
    }

    pub(super) fn working_tree(&self) -> PathBuf {
        self.folder.join("source")
    }
}

fn folder(run: &Path, number: usize) -> PathBuf {
    run.join(FOLDER).join(number.to_string())
}

pub(super) fn entries(run: &Path) -> Result<Vec<Entry>> {
    let folders = (1..).map(|number| folder(run, number)).take_while(|folder| folder.join(FILE).is_file());
    folders
        .map(|folder| Ok(Entry { folder: folder.clone(), ..read_versioned(&folder.join(FILE))? }))
        .collect()
}

/// While the file is held, no other process starts, joins or closes a queue among these `runs`.
pub fn lock(runs: &Path) -> Result<File> {
    run::prepare_runs_folder(runs)?;
    wait_for_lock(&runs.join(LOCK)).with_context(|| format!("cannot write in {}", runs.display()))
}

/// The run that is testing this engine now, and will still take more tests.
pub fn open_one(runs: &Path, subject: &Subject) -> Result<Option<PathBuf>> {
    let is_of_subject = |run: &Path| {
        run::RunDir::settings_in::<Subject>(run, KIND).is_ok_and(|it| it.place() == subject.place())
    };
    let running = run::list(runs)?.into_iter().filter(|it| it.status.state == RunState::Running);
    Ok(running.map(|it| it.run).find(|run| is_of_subject(run) && !run.join(CLOSED).exists()))
}

pub fn add(run: &Path, requests: &[Request], checkout: &Checkout) -> Result<()> {
    for (number, request) in (entries(run)?.len() + 1..).zip(requests) {
        let entry = Entry {
            version: VERSION,
            folder: folder(run, number),
            request: request.clone(),
            outcome: Outcome::default(),
        };
        // A command that was killed may have left half a copy.
        fs::remove_dir_all(&entry.folder).ok();
        fs::create_dir_all(&entry.folder)
            .with_context(|| format!("cannot create {}", entry.folder.display()))?;
        if request.commit.is_none() {
            checkout.copy_working_tree(&entry.working_tree())?;
        }
        entry.save()?;
    }
    Ok(())
}

pub(super) fn reopen(run: &Path) {
    fs::remove_file(run.join(CLOSED)).ok();
}

/// The first test that has no verdict. If there is none, the queue is closed.
pub(super) fn next(run: &Path) -> Result<Option<Entry>> {
    let _lock = lock(run.parent().unwrap_or(run))?;
    let next = entries(run)?.into_iter().find(|entry| entry.outcome.verdict.is_none());
    if next.is_none() {
        atomic::write(&run.join(CLOSED), "")?;
    }
    Ok(next)
}
