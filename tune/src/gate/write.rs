//! The one write-back: whether a result goes into the user's files, whichever engine they are of.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::policy::Policy;
use crate::run::RunDir;
use crate::subject::{Edited, Subject, Version};

/// What became of a result.
#[derive(Clone, Debug)]
pub enum Fate {
    /// `what` is a count of values, or a network.
    Written {
        what: String,
        place: PathBuf,
    },
    Withheld {
        reason: String,
        needs_force: bool,
        earlier_result_stays: bool,
    },
    /// The run wrote these very values before, and a later test is no reason to take them away unasked.
    WrittenEarlier {
        reason: String,
    },
    /// The run ended where it began, so the result that it wrote before its budget was raised is undone.
    TakenBack,
    Unchanged,
    /// The values are options of a program, and have no file to go to.
    Nowhere,
}

/// Both versions must be saved in the run's folder. `objection` is a reason not to write.
pub fn write_back(
    subject: &Subject,
    run: &RunDir,
    [old, new]: [&Version; 2],
    policy: &Policy,
    objection: Option<String>,
) -> Result<Fate> {
    let in_use = subject.with_earlier_result(run.path(), old);
    let (has_changed, earlier_result_stays) = (old.differs_from(new), old.differs_from(&in_use));
    if !has_changed && !earlier_result_stays {
        return Ok(Fate::Unchanged);
    }
    let Some(place) = subject.place() else { return Ok(Fate::Nowhere) };
    let withheld = |reason: String, needs_force| match subject.holds(old, new) {
        true => Fate::WrittenEarlier { reason },
        false => Fate::Withheld { reason, needs_force, earlier_result_stays },
    };
    match objection {
        _ if policy.no_write => return Ok(withheld("--no-write was given".to_owned(), false)),
        Some(reason) if !policy.force => return Ok(withheld(reason, false)),
        Some(reason) => log::warn!("writing because of --force, although {reason}"),
        None => {}
    }
    match subject.write(&in_use, new, policy.force) {
        Err(edited) if edited.is::<Edited>() => Ok(withheld(edited.to_string(), true)),
        Err(error) => Err(error)
            .with_context(|| format!("the result is safe in {}, but was not written", run.path().display())),
        Ok(_) if !has_changed => Ok(Fate::TakenBack),
        Ok(_) => Ok(Fate::Written { what: old.difference_to(new).in_brief(), place: place.to_owned() }),
    }
}

impl Fate {
    /// Whether the user's files now hold the new values.
    pub fn is_in_use(&self) -> bool {
        matches!(self, Self::Written { .. } | Self::WrittenEarlier { .. })
    }

    /// What was written and what to do next, a line each. `run` is ready for a shell, and `play_on` is the command that
    /// plays more games, if they could change the verdict.
    pub fn lines(&self, run: &str, play_on: Option<&str>) -> Vec<String> {
        let undo = format!("to undo: tune params restore {run}");
        let play_on = play_on.map(|command| format!("To play on: {command}"));
        match self {
            Self::Written { what, place } => vec![
                format!("Wrote {what} to {}.", place.display()),
                format!("Rebuild the engine to play with the result; {undo}"),
            ],
            Self::Withheld { reason, needs_force, earlier_result_stays } => {
                let earlier =
                    earlier_result_stays.then(|| format!("An earlier result of this run stays; {undo}"));
                let flag = if *needs_force { " --force" } else { "" };
                let adopt = format!("To adopt the values anyway: tune params apply {run}{flag}");
                [Some(format!("Nothing was written: {reason}.")), earlier, play_on, Some(adopt)]
                    .into_iter()
                    .flatten()
                    .collect()
            }
            Self::WrittenEarlier { reason } => {
                vec![format!("These values were written earlier, and stay although {reason}; {undo}")]
            }
            Self::TakenBack => vec!["The earlier result of this run was taken back.".to_owned()],
            Self::Unchanged => Vec::new(),
            Self::Nowhere => {
                let kept = format!("The values have no file to be written to. They play as {run}/new.");
                [kept].into_iter().chain(play_on).collect()
            }
        }
    }
}
