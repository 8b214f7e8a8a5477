//! Writing a run's result to the parameter folder.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use temper_params::{Error, ParamSet};

use super::{ParamsHome, RunDir};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WritePolicy {
    pub no_write: bool,
    /// Write despite a guard, and over values that were edited meanwhile.
    pub force: bool,
}

/// Saves both sets in the run folder, writes their difference back unless something forbids it, and
/// says on stderr what it did. `guard` is a reason not to write. Returns whether it wrote.
pub fn write_back(
    home: &ParamsHome,
    run: &RunDir,
    old: &ParamSet,
    new: &ParamSet,
    policy: WritePolicy,
    guard: Option<&str>,
) -> Result<bool> {
    run.save_sets(old, new)?;
    let (dir, run) = (home.dir(), run.path().display());
    let withhold = |reason: &str, flag: &str| {
        eprintln!("Not written back: {reason}\n  to adopt the result: tune params apply {run}{flag}");
        Ok(false)
    };
    let changes = old.changes_to(new);
    if changes.is_empty() {
        eprintln!("Nothing to write back: no value changed");
        return Ok(false);
    }
    match guard {
        _ if policy.no_write => return withhold("--no-write", ""),
        Some(reason) if !policy.force => return withhold(reason, ""),
        Some(reason) => eprintln!("warning: writing because of --force, although {reason}"),
        None => {}
    }
    match temper_params::write_back(dir, &changes, policy.force) {
        Err(edited @ Error::Edited { .. }) => return withhold(&edited.to_string(), " --force"),
        result => result.with_context(|| format!("the result is safe in {run}, but was not written back"))?,
    }
    eprintln!("Values written to {}: {}\n  to undo: tune params restore {run}", dir.display(), changes.len());
    Ok(true)
}
