//! The engine that is being tuned, whichever kind it is.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use temper_params::ParamSet;

use super::change::Difference;
use super::edited::Edited;
use super::source::{Project, Workshop, holds_source};
use super::temper::{self, ParamsHome, earlier};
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

const NOWHERE: &str = "these values have no file of their own";

impl Subject {
    /// Temper if `params` names its folder. Otherwise the engine here or above, or else Temper.
    pub fn find(params: Option<&Path>) -> Result<Self> {
        let project = if params.is_some() { None } else { Project::find()? };
        project
            .map_or_else(|| ParamsHome::find(params).map(Self::Temper), |project| Ok(Self::Outside(project)))
    }

    pub fn home(&self) -> Option<&ParamsHome> {
        if let Self::Temper(home) = self { Some(home) } else { None }
    }

    pub fn project(&self) -> Option<&Project> {
        if let Self::Outside(project) = self { Some(project) } else { None }
    }

    /// Temper's values, to be tuned.
    pub fn set(&self) -> Result<Option<ParamSet>> {
        self.home().map(ParamsHome::load_for_tuning).transpose()
    }

    pub fn runs_dir(&self) -> Option<PathBuf> {
        self.home().map(ParamsHome::runs_dir).or(self.project().map(Project::runs_dir))
    }

    /// As it is on disk now.
    pub fn load(&self) -> Result<Version> {
        Ok(match self {
            Self::Temper(home) => Version::Set(home.load()?),
            Self::Outside(project) => project.load()?.into(),
            Self::Named => bail!(NOWHERE),
        })
    }

    /// As it is on disk now, under `limit` or the nearest one that it obeys. `name` is what Temper is called.
    pub fn player(&self, name: &str, limit: Limit) -> Result<Player> {
        match self {
            Self::Temper(home) => Ok(Player::temper(name, home.load_for_tuning()?, limit)),
            Self::Outside(project) => project.own_player(limit),
            Self::Named => bail!(NOWHERE),
        }
    }

    /// Makes a copy in `dir`, to be tuned in its place by the `run`, and saves `start` as that run's old version.
    pub fn copy_to(&self, dir: &Path, start: &Version, run: &RunDir) -> Result<()> {
        match self {
            Self::Outside(project) => project.copy_to(dir)?.keep_snapshot_in(run.path())?,
            _ => start.save(dir)?,
        }
        start.save(&run.old_dir())
    }

    /// The copy that [`Self::copy_to`] made.
    pub fn copy_in(&self, dir: &Path) -> Result<Self> {
        Ok(match self {
            Self::Outside(_) => Self::Outside(Project::at(dir)?),
            _ => Self::Temper(ParamsHome::find(Some(dir))?),
        })
    }

    /// Writes a run's changes, or with `undo` takes them back. Returns what that changed on disk.
    pub fn apply(&self, run: &Path, undo: bool, force: bool) -> Result<Difference> {
        let written = match (self, holds_source(&run.join("old"))) {
            (Self::Temper(home), false) => temper::apply(home, run, undo, force),
            (Self::Outside(project), _) => {
                project.apply(run, undo, force).map(|changes| Difference { changes, eval: None })
            }
            _ => bail!("{} is of another engine\n  go to the folder with its tune.toml", run.display()),
        };
        match written {
            Err(edited) if edited.is::<Edited>() => {
                bail!("{edited}\n  nothing was written; --force overwrites edited values")
            }
            result => result,
        }
    }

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
                temper::write(home, &earlier::with_earlier_result(home, run, old), new, force)
            }
            (Self::Outside(project), Version::Source(old), Version::Source(new)) => {
                project.write(run, old, new, force).map(drop)
            }
            _ => bail!(NOWHERE),
        }
    }
}
