//! Reading the sets of a folder or a run, and writing one over another.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use temper_params::{Error, Eval, EvalChoice, ParamSet, holds_a_set};

use super::earlier::with_earlier_result;
use super::home::{ParamsHome, load_set};
use crate::run::is_run;
use crate::subject::{Difference, Edited};

/// The set in a folder, or the one that a run ended with.
pub fn load(path: &Path) -> Result<ParamSet> {
    if is_run(path) {
        return Ok(sets_of_run(path)?.1);
    }
    ensure!(holds_a_set(path), "{} is neither a parameter folder nor a run", path.display());
    load_set(path)
}

/// What a run started from, and what it ended with.
pub fn sets_of_run(run: &Path) -> Result<(ParamSet, ParamSet)> {
    let (old, new) = (run.join("old"), run.join("new"));
    if !(holds_a_set(&old) && holds_a_set(&new)) {
        ensure!(is_run(run), "{} is not a run folder", run.display());
        bail!(
            "{} has no new parameter set\n  the run is unfinished, or it did not tune Temper",
            run.display()
        );
    }
    Ok((ParamSet::load(&old)?, ParamSet::load(&new)?))
}

/// Writes a run's changes, or with `undo` takes them back. Returns what that changed on disk.
pub fn apply(home: &ParamsHome, run: &Path, undo: bool, force: bool) -> Result<Difference> {
    let (old, new) = sets_of_run(run)?;
    let (from, to) = if undo { (new, old) } else { (old, new) };
    ensure!(
        !undo || holds_a_set(home.dir()),
        "there are no parameters in {}\n  name them with --params",
        home.dir().display()
    );
    repair_network(home, [&from.choice, &to.choice])?;
    let before = home.load()?;
    write(home, &with_earlier_result(home, run, &from), &to, force)?;
    Ok(Difference::between(&before, &ParamSet::load(home.dir())?))
}

/// Puts one of the two evals in play.
pub fn switch(home: &ParamsHome, eval: Eval) -> Result<Difference> {
    if eval == Eval::Hand {
        repair_network(home, [])?;
    }
    let old = home.load()?;
    let mut new = old.clone();
    new.choice = old.choice.switched_to(eval);
    write(home, &old, &new, false)?;
    Ok(Difference::between(&old, &new))
}

/// Replaces an unreadable network by the first that the `spares` have, or else by the built-in one.
fn repair_network<const N: usize>(home: &ParamsHome, spares: [&EvalChoice; N]) -> Result<()> {
    let builtin = EvalChoice::builtin();
    if let Err(damage @ Error::Network { .. }) = ParamSet::load(home.dir())
        && let Some(network) = spares.into_iter().chain([&builtin]).find_map(EvalChoice::network)
    {
        temper_params::replace_damaged_network(home.dir(), network)?;
        log::warn!(
            "{damage}\n  it is replaced by {network}, and what was there is kept as network.nnue.damaged"
        );
    }
    Ok(())
}

pub fn write(home: &ParamsHome, old: &ParamSet, new: &ParamSet, force: bool) -> Result<()> {
    match temper_params::write_back(home.dir(), old, new, force) {
        Err(edited @ Error::Edited { .. }) => bail!(Edited(edited.to_string())),
        result => Ok(result?),
    }
}
