//! Looking at runs from outside, without disturbing them.

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::dir::{PAGE, REPORT, SETTINGS, is_locked, is_run, read_raw_settings, read_versioned};
use super::older;
use super::status::{RunState, STATUS, Status, resume_command};

/// Where files cannot be locked, a run counts as dead after this many seconds without a word.
const LONGEST_SILENCE: i64 = 120;

#[derive(Serialize)]
pub struct Listing {
    pub run: PathBuf,
    #[serde(flatten)]
    pub status: Status,
    /// The command that continues a stopped run.
    pub resume: Option<String>,
    pub report: Option<PathBuf>,
}

/// The runs in a folder, with the one that was last at work at the end.
pub fn list(folder: &Path) -> Result<Vec<Listing>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let entries = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let paths = entries.filter_map(|entry| Some(entry.ok()?.path())).filter(|path| holds_a_run(path));
    let mut runs = paths.map(|path| Listing::of(&path)).collect::<Result<Vec<_>>>()?;
    runs.sort_by_key(|it| (it.status.state == RunState::Running, it.status.updated, it.run.clone()));
    Ok(runs)
}

/// A run that is still loading its input has no settings yet.
fn holds_a_run(path: &Path) -> bool {
    is_run(path) || path.join(STATUS).is_file()
}

impl Listing {
    /// A damaged run is listed too, with the damage as its error.
    pub fn of(path: &Path) -> Result<Self> {
        ensure!(holds_a_run(path), "{} is not a run folder: it has no {SETTINGS}", path.display());
        let run = path::absolute(path)?;
        // The lock is asked first: a run that ends meanwhile has then written its last status.
        let is_locked = is_locked(&run);
        let status = read_versioned(&run.join(STATUS)).or_else(|_| {
            let modified =
                [REPORT, SETTINGS].iter().find_map(|file| run.join(file).metadata().ok()?.modified().ok());
            read_raw_settings(&run).map(|file| {
                older::status(&file, &read_versioned(&run.join(REPORT)).unwrap_or_default(), modified)
            })
        });
        let can_resume = is_run(&run) && status.is_ok();
        let mut status =
            status.unwrap_or_else(|error| Status { error: Some(format!("{error:#}")), ..Status::default() });
        let is_recent = jiff::Timestamp::now().as_second().saturating_sub(status.updated) < LONGEST_SILENCE;
        if is_locked.unwrap_or(status.state == RunState::Running && is_recent) {
            (status.state, status.error) = (RunState::Running, None);
        } else if status.state == RunState::Running {
            status.state = RunState::Stopped;
            status.progress.iter_mut().for_each(|progress| progress.seconds_left = None);
            status.error =
                (!is_run(&run)).then(|| "it ended while loading its input; start it again".to_owned());
        }
        let is_waiting = status.state == RunState::Stopped && can_resume && status.kind != "import";
        Ok(Self {
            resume: is_waiting.then(|| resume_command(&status.command, path)),
            report: Some(run.join(PAGE)).filter(|page| page.is_file()),
            run,
            status,
        })
    }
}
