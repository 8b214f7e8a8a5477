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

    /// What was written, and what to do next. `run` is ready for a shell, and `play_on` is the command that plays more
    /// games, if they could change the verdict.
    pub fn lines(&self, run: &str, play_on: Option<&str>) -> [String; 2] {
        let undo = format!("`tune params restore {run}` undoes the write");
        let play_on = play_on.map_or(String::new(), |command| format!("`{command}` plays on, or "));
        let [written, next] = match self {
            Self::Written { what, place } => [
                format!("Wrote {what} to {}", place.display()),
                format!("rebuild the engine to play with the result; {undo}"),
            ],
            Self::Withheld { reason, needs_force, earlier_result_stays } => {
                let earlier =
                    if *earlier_result_stays { ". An earlier result of this run stays" } else { "" };
                let flag = if *needs_force { " --force" } else { "" };
                [
                    format!("Nothing was written: {reason}{earlier}"),
                    format!("{play_on}`tune params apply {run}{flag}` adopts the values anyway"),
                ]
            }
            Self::WrittenEarlier { reason } => {
                [format!("These values were written earlier, and stay although {reason}"), undo]
            }
            Self::TakenBack => [
                "The earlier result of this run was taken back",
                "rebuild the engine to play with the old values",
            ]
            .map(String::from),
            Self::Unchanged => {
                ["Nothing was written", "more games or more data may find a change"].map(String::from)
            }
            Self::Nowhere => [
                "Nothing was written: the values are options of a program, and have no file".to_owned(),
                format!("{play_on}set those options, which the player {run}/new has"),
            ],
        };
        [format!("{written}."), format!("Next: {next}.")]
    }
}
