//! The engine that is being tuned, whichever kind it is.

use std::path::Path;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use temper_params::{Error, ParamSet};

use super::ParamsHome;
use super::earlier;
use super::edited::Edited;
use super::outside::{Project, Workshop};
use super::version::Version;
use crate::games::{Limit, Player};
use crate::run::RunDir;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Temper(ParamsHome),
    Outside(Project),
    /// A player that was named on the command line. Its values have no file to be written to.
    Named,
}

impl Subject {
    /// Where its values are written.
    pub fn place(&self) -> Option<&Path> {
        match self {
            Self::Temper(home) => Some(home.dir()),
            Self::Outside(project) => Some(project.root()),
            Self::Named => None,
        }
    }

    /// As `RUN/old` and `RUN/new`. A former result that is in use is kept, so that it can be undone.
    pub fn save_result(&self, run: &RunDir, old: &Version, new: &Version) -> Result<()> {
        match (self, old, new) {
            (Self::Temper(home), Version::Set(old), Version::Set(new)) => earlier::keep(home, run, old, new)?,
            (Self::Outside(project), Version::Source(old), Version::Source(new)) => {
                project.keep_earlier(run, old, new)?
            }
            _ => {}
        }
        old.save(&run.old_dir())?;
        new.save(&run.new_dir())
    }

    /// The new version and the old, ready to play as `RUN/new` and `RUN/old`. `None` if the engine cannot play.
    pub fn players(
        &self,
        run: &RunDir,
        [new, old]: [&Version; 2],
        threads: usize,
    ) -> Result<Option<[Player; 2]>> {
        const NAMES: [&str; 2] = ["new", "old"];
        let limit = Limit::Depth(1);
        Ok(match (self, new, old) {
            (Self::Outside(project), Version::Source(new), Version::Source(old))
                if old.config.engine.is_some() =>
            {
                let builds = [(new.files.clone(), run.new_dir()), (old.files.clone(), run.old_dir())];
                let built =
                    Workshop::of_run(project, run.path(), &old.config, threads)?.build_players(&builds)?;
                Some([0, 1].map(|side| built[side].clone().player(NAMES[side], limit)))
            }
            (_, Version::Set(new), Version::Set(old)) => {
                Some([0, 1].map(|side| Player::temper(NAMES[side], [new, old][side].clone(), limit)))
            }
            (_, Version::Options(new), Version::Options(old)) => {
                Some([0, 1].map(|side| Player { name: NAMES[side].to_owned(), ..*[new, old][side].clone() }))
            }
            _ => None,
        })
    }

    /// Whether the user's files have all that `new` changes.
    pub fn holds(&self, old: &Version, new: &Version) -> bool {
        match (self, old, new) {
            (Self::Temper(home), Version::Set(old), Version::Set(new)) => {
                earlier::with_values_in_use(home, old, new) == *new
            }
            (Self::Outside(project), Version::Source(old), Version::Source(new)) => project.holds(old, new),
            _ => false,
        }
    }

    /// Whether they have a result that the run wrote before its budget was raised.
    pub fn holds_earlier_result(&self, run: &Path, old: &Version) -> bool {
        match (self, old) {
            (Self::Temper(home), Version::Set(old)) => earlier::with_earlier_result(home, run, old) != *old,
            (Self::Outside(project), Version::Source(old)) => project.holds_earlier(run, old),
            _ => false,
        }
    }

    /// Writes what differs between the versions. It fails as [`Edited`] if one of those values was edited meanwhile.
    pub fn write(&self, run: &Path, old: &Version, new: &Version, force: bool) -> Result<()> {
        match (self, old, new) {
            (Self::Temper(home), Version::Set(old), Version::Set(new)) => {
                let base: ParamSet = earlier::with_earlier_result(home, run, old);
                match temper_params::write_back(home.dir(), &base, new, force) {
                    Err(edited @ Error::Edited { .. }) => bail!(Edited(edited.to_string())),
                    result => Ok(result?),
                }
            }
            (Self::Outside(project), Version::Source(old), Version::Source(new)) => {
                project.write(run, old, new, force).map(drop)
            }
            _ => bail!("these values have no file to be written to"),
        }
    }
}
