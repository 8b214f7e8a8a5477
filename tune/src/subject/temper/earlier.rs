//! The values that a run wrote to the parameter folder before its budget was raised.

use std::path::Path;

use anyhow::Result;
use temper_params::ParamSet;

use super::ParamsHome;
use crate::run::RunDir;

/// In a run folder: the result that the run wrote back before its budget was raised.
const EARLIER: &str = "earlier";

/// Before `new` replaces a former result that is in use, this keeps that one, so that it can be undone.
pub fn keep(home: &ParamsHome, run: &RunDir, old: &ParamSet, new: &ParamSet) -> Result<()> {
    if let Ok(former) = ParamSet::load(&run.new_dir())
        && former != *new
    {
        let before = with_earlier_result(home, run.path(), old);
        let in_use = with_values_in_use(home, &before, &former);
        if in_use != before {
            in_use.save(&run.path().join(EARLIER))?;
        }
    }
    Ok(())
}

/// `set`, with the values that the run wrote back before its budget was raised: those are no one's edits.
pub fn with_earlier_result(home: &ParamsHome, run: &Path, set: &ParamSet) -> ParamSet {
    let earlier = ParamSet::load(&run.join(EARLIER));
    earlier.map_or_else(|_| set.clone(), |earlier| with_values_in_use(home, set, &earlier))
}

/// `set`, with each value of `other` that the parameter folder holds.
pub fn with_values_in_use(home: &ParamsHome, set: &ParamSet, other: &ParamSet) -> ParamSet {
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
