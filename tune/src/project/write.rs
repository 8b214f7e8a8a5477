//! Writing a run's result to the parameter folder.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use temper_params::{Error, ParamSet};

use super::{ParamsHome, holds_a_set};
use crate::run::RunDir;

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
        log::info!("Not written back: {reason}\n  to adopt the result: tune params apply {run}{flag}");
        Ok(false)
    };
    if old == new {
        log::info!("Nothing to write back: no value changed");
        return Ok(false);
    }
    match guard {
        _ if policy.no_write => return withhold("--no-write", ""),
        Some(reason) if !policy.force => return withhold(reason, ""),
        Some(reason) => log::warn!("writing because of --force, although {reason}"),
        None => {}
    }
    match write_difference(dir, old, new, policy.force) {
        Err(edited @ Error::Edited { .. }) => return withhold(&edited.to_string(), " --force"),
        result => result.with_context(|| format!("the result is safe in {run}, but was not written back"))?,
    }
    match old.choice.change_to(&new.choice) {
        Some(change) => log::info!("The eval in {} has changed {change}", dir.display()),
        None => log::info!("Values written to {}: {}", dir.display(), old.changes_to(new).len()),
    }
    log::info!("  to undo: tune params restore {run}");
    Ok(true)
}

/// A run changes either values or the eval in play, so one of the two writes is all of it.
pub fn write_difference(dir: &Path, old: &ParamSet, new: &ParamSet, force: bool) -> Result<(), Error> {
    // A folder that the run creates plays the eval that the run tuned.
    let is_created = !holds_a_set(dir);
    if is_created || old.choice.change_to(&new.choice).is_some() {
        temper_params::write_choice(dir, &old.choice, &new.choice, force || is_created)?;
    }
    temper_params::write_back(dir, &old.changes_to(new), force)
}
