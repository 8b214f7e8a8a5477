//! Writing a run's result to the parameter folder.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use temper_params::{Error, ParamSet};

use super::ParamsHome;
use crate::run::RunDir;

/// In a run folder: the result that the run wrote back before its budget was raised.
const EARLIER: &str = "earlier";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WritePolicy {
    pub no_write: bool,
    /// Write despite a guard, and over values that were edited meanwhile.
    pub force: bool,
}

impl WritePolicy {
    /// For a resumed run: a flag that was typed replaces the stored ones.
    pub fn or(self, stored: Self) -> Self {
        if self == Self::default() { stored } else { self }
    }
}

/// Saves both sets in the run folder. A former result that is in use is kept, so that it can be undone.
pub fn save_result(home: &ParamsHome, run: &RunDir, old: &ParamSet, new: &ParamSet) -> Result<()> {
    if let Ok(former) = ParamSet::load(&run.new_dir())
        && former != *new
    {
        let before = with_earlier_result(home, run.path(), old);
        let in_use = with_values_in_use(home, &before, &former);
        if in_use != before {
            in_use.save(&run.path().join(EARLIER))?;
        }
    }
    run.save_sets(old, new)
}

/// `set`, with the values that the run wrote back before its budget was raised: those are no one's edits.
pub(super) fn with_earlier_result(home: &ParamsHome, run: &Path, set: &ParamSet) -> ParamSet {
    let earlier = ParamSet::load(&run.join(EARLIER));
    earlier.map_or_else(|_| set.clone(), |earlier| with_values_in_use(home, set, &earlier))
}

/// `set`, with each value of `other` that the parameter folder holds.
fn with_values_in_use(home: &ParamsHome, set: &ParamSet, other: &ParamSet) -> ParamSet {
    let mut merged = set.clone();
    let Ok(in_use) = ParamSet::load(home.dir()) else { return merged };
    for change in
        set.exact_changes_to(other).iter().filter(|change| in_use.get(&change.name) == Some(change.new))
    {
        merged.set(&change.name, change.new).ok();
    }
    if in_use.choice.change_to(&other.choice).is_none() {
        merged.choice = other.choice.clone();
    }
    merged
}

/// Saves both sets in the run folder, writes their difference back unless something forbids it, and
/// says what it did. `guard` is a reason not to write. Returns whether the new values are now in use.
pub fn write_back(
    home: &ParamsHome,
    run: &RunDir,
    old: &ParamSet,
    new: &ParamSet,
    policy: WritePolicy,
    guard: Option<&str>,
) -> Result<bool> {
    save_result(home, run, old, new)?;
    let base = with_earlier_result(home, run.path(), old);
    let (dir, run) = (home.dir(), run.path().display());
    let undo = format!("\n  to undo: tune params restore {run}");
    let withhold = |reason: &str, flag: &str| {
        if with_values_in_use(home, &base, new) == *new {
            log::warn!(
                "{reason}, but these values were written earlier, and stay in {}{undo}",
                dir.display()
            );
            return Ok(true);
        }
        log::info!("Not written back: {reason}\n  to adopt the result: tune params apply {run}{flag}");
        if base != *old {
            log::info!("An earlier result of this run stays in {}{undo}", dir.display());
        }
        Ok(false)
    };
    if base == *new {
        log::info!("Nothing to write back: no value changed");
        return Ok(base != *old);
    }
    match guard {
        _ if policy.no_write => return withhold("--no-write was given", ""),
        Some(reason) if !policy.force => return withhold(reason, ""),
        Some(reason) => log::warn!("writing because of --force, although {reason}"),
        None => {}
    }
    match temper_params::write_back(dir, &base, new, policy.force) {
        Err(edited @ Error::Edited { .. }) => return withhold(&edited.to_string(), " --force"),
        result => result.with_context(|| format!("the result is safe in {run}, but was not written back"))?,
    }
    match base.choice.change_to(&new.choice) {
        Some(change) => log::info!("The eval in {} has changed {change}{undo}", dir.display()),
        None => log::info!("Values written to {}: {}{undo}", dir.display(), base.changes_to(new).len()),
    }
    Ok(true)
}
