//! After the last game: the result file, the verification, the write-back and the reports.

use anyhow::Result;
use temper_params::ParamSet;

use super::session::{COMMAND, State};
use super::settings::Draws;
use super::{Settings, Summary, page};
use crate::games::{Backend, Player, Program};
use crate::io::atomic;
use crate::matches::Verification;
use crate::project::ParamsHome;
use crate::run::RunDir;

pub fn finish(run: &RunDir, settings: &Settings, state: &State, backend: &Backend) -> Result<Summary> {
    let mut summary = Summary::new(run, settings, state);
    let target = &settings.target;
    let values: Vec<f64> = summary.parameters.iter().map(|outcome| outcome.value).collect();
    let new = target.player_at("new", &values)?;
    if let Some(format) = target.format {
        let (path, text) = (run.path().join(format.result_file()), format.write(&target.at(&values)));
        atomic::write(&path, &text)?;
        (summary.result, summary.result_text) = (Some(path), text);
    }
    summary.verify = verify(run, settings, &new, backend)?;
    if summary.verify.as_ref().is_some_and(|verification| verification.interrupted) {
        save_report(run, &summary, state)?;
        return Err(run.interrupted(COMMAND));
    }
    // The report comes first as well, so that it survives a write-back that fails.
    save_report(run, &summary, state)?;
    if let (Some(old), Program::Temper(new)) = (target.set(), &new.program) {
        if let Some(home) = &settings.home {
            let guard = summary.verify.as_ref().and_then(Verification::objection);
            let base = with_earlier_result(run, home, old, new)?;
            let written = crate::project::write_back(home, run, &base, new, settings.write, guard.as_deref());
            run.save_sets(old, new)?;
            summary.written = written?;
            save_report(run, &summary, state)?;
        } else {
            run.save_sets(old, new)?;
        }
    }
    Ok(summary)
}

pub fn save_report(run: &RunDir, summary: &Summary, state: &State) -> Result<()> {
    run.save_report(summary, &page::page(summary, state))
}

fn verify(
    run: &RunDir,
    settings: &Settings,
    new: &Player,
    backend: &Backend,
) -> Result<Option<Verification>> {
    let Some(verify) = &settings.verify else { return Ok(None) };
    let target = &settings.target;
    let starts: Vec<f64> = target.tuned().map(|parameter| parameter.start).collect();
    let old = match target.set() {
        Some(_) => Player { name: "old".to_owned(), ..target.player.clone() },
        None => target.player_at("old", &starts)?,
    };
    if old.difference(new).is_none() {
        log::info!("Nothing to verify: no value changed");
        return Ok(None);
    }
    // It takes the same shuffle of the book from the far end, so its openings are fresh.
    let seed = settings.seed_of(Draws::Openings);
    crate::matches::verify(run.path(), new.clone(), old, &settings.games, verify, seed, backend).map(Some)
}

/// `old`, with the values that this run wrote back before its budget was raised: those are no one's edits.
fn with_earlier_result(run: &RunDir, home: &ParamsHome, old: &ParamSet, new: &ParamSet) -> Result<ParamSet> {
    let mut base = old.clone();
    if let (Ok(earlier), Ok(on_disk)) = (ParamSet::load(&run.new_dir()), ParamSet::load(home.dir()))
        && earlier != *new
    {
        for change in old.changes_to(&earlier) {
            if on_disk.get(&change.name) == Some(change.new) {
                base.set(&change.name, change.new)?;
            }
        }
    }
    Ok(base)
}
