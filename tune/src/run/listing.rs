//! Looking at runs from outside, without disturbing them.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::Value;

use super::dir::{PAGE, REPORT, SETTINGS, is_locked, is_run, read_raw_settings, read_versioned};
use super::status::{Headline, RunState, STATUS, Status, resume_command};
use crate::io::progress::Reading;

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
        let status = read_versioned(&run.join(STATUS)).or_else(|_| inferred(&run));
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

/// For a run of release 0.1, which kept no status, or one whose status is lost.
fn inferred(run: &Path) -> Result<Status> {
    let stored: Value = read_raw_settings(run)?;
    let report: Value = read_versioned(&run.join(REPORT)).unwrap_or_default();
    let (kind, settings) = (stored["command"].as_str().unwrap_or_default(), &stored["settings"]);
    let (unit, total) = match kind {
        "generate" => ("positions", settings["positions"].as_u64()),
        "match" => {
            let opponents = report["opponents"].as_array().map_or(1, Vec::len) as u64;
            (
                "games",
                Some(settings["games"].as_u64().map_or(u64::MAX, |games| games.saturating_mul(opponents))),
            )
        }
        _ => ("games", None),
    };
    let done = report[unit].as_u64().filter(|_| total.is_some() || kind == "spsa");
    let is_decided = report["verdict"].as_str().is_some_and(|verdict| verdict != "undecided");
    let is_finished = !report.is_null() && report["finished"] != false && (is_decided || done >= total);
    let modified = [REPORT, SETTINGS].iter().find_map(|file| run.join(file).metadata().ok()?.modified().ok());
    let total = total.filter(|&total| total < u64::MAX);
    Ok(Status {
        kind: kind.to_owned(),
        command: if kind == "generate" { "data generate" } else { kind }.to_owned(),
        state: if is_finished { RunState::Finished } else { RunState::Stopped },
        progress: done.map(|done| Reading { done, total, unit: unit.to_owned(), ..Reading::default() }),
        headline: Headline::of(&report, is_finished),
        updated: modified
            .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
            .map_or(0, |it| it.as_secs() as i64),
        ..Status::default()
    })
}
