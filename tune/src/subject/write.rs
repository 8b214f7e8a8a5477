//! Writing one version over another, so that edits made meanwhile survive and every write can be undone.
//!
//! A run that is resumed with a larger budget may have written a result before. It keeps that one as `RUN/earlier`,
//! since those values are nobody's edits.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use temper_params::{Eval, ParamSet};

use super::any_engine::{NOWHERE, Subject};
use super::change::{Difference, Edited};
use super::version::Version;
use crate::run::RunDir;

const EARLIER: &str = "earlier";

impl Subject {
    /// The numbers on disk that the version `like` has too.
    fn on_disk(&self, like: &Version) -> Result<Version> {
        match (self, like) {
            (Self::Temper(home), Version::Set(_)) if !home.exists() => Ok(Version::Set(ParamSet::builtin())),
            (Self::Temper(home), Version::Set(_)) => Ok(Version::Set(ParamSet::load(home.dir())?)),
            (Self::Outside(project), Version::Source(like)) => match project.read(like.config.clone()) {
                Ok(source) => Ok(source.into()),
                Err(error) => bail!(Edited(format!("the source was edited meanwhile: {error:#}"))),
            },
            (Self::Named, _) => bail!(NOWHERE),
            _ => bail!("the run is of another engine\n  go to that engine's folder"),
        }
    }

    /// `base`, with each of the changes to `other` that the user's files hold.
    fn in_use(&self, base: &Version, other: &Version) -> Version {
        let merged = self.on_disk(base).and_then(|on_disk| base.with_changes_shared_by(other, &on_disk));
        merged.unwrap_or_else(|_| base.clone())
    }

    /// Whether the user's files have all that `new` changes.
    pub fn holds(&self, old: &Version, new: &Version) -> bool {
        old.differs_from(new) && !self.in_use(old, new).differs_from(new)
    }

    /// `version`, with what the user's files still hold of the earlier result of the `run`.
    pub fn with_earlier_result(&self, run: &Path, version: &Version) -> Version {
        let earlier = Version::saved_in(&run.join(EARLIER));
        earlier.map_or_else(|_| version.clone(), |earlier| self.in_use(version, &earlier))
    }

    /// As `RUN/old` and `RUN/new`.
    pub fn save_result(&self, run: &RunDir, old: &Version, new: &Version) -> Result<()> {
        if let Some(former) = Version::saved_in(&run.new_dir()).ok().filter(|it| it.differs_from(new)) {
            let before = self.with_earlier_result(run.path(), old);
            let in_use = self.in_use(&before, &former);
            if in_use.differs_from(&before) {
                in_use.save(&run.path().join(EARLIER))?;
            }
        }
        old.save(&run.old_dir())?;
        new.save(&run.new_dir())
    }

    /// Writes what differs between the versions, and returns what that changed on disk. It fails as [`Edited`] if one of
    /// those values was edited meanwhile.
    pub fn write(&self, from: &Version, to: &Version, force: bool) -> Result<Difference> {
        let before = self.on_disk(to)?;
        match (self, from, to) {
            (Self::Temper(home), Version::Set(from), Version::Set(to)) => home.write(from, to, force)?,
            (Self::Outside(project), Version::Source(from), Version::Source(to)) => {
                project.write(from, to, force)?
            }
            _ => bail!(NOWHERE),
        }
        Ok(before.difference_to(&self.on_disk(to)?))
    }

    /// Puts one of two evals in play.
    pub fn switch_to(&self, eval: Eval) -> Result<Difference> {
        if let (Self::Temper(home), Eval::Hand) = (self, eval) {
            home.repair_network(None)?;
        }
        let old = self.load()?;
        self.write(&old, &old.clone().with_eval(eval), false)
    }

    /// Writes the changes of a finished run, or with `undo` takes them back.
    pub fn apply(&self, run: &Path, undo: bool, force: bool) -> Result<Difference> {
        let [old, new] = Version::of_run(run)?;
        let (from, to) = if undo { (new, old) } else { (old, new) };
        if let Self::Temper(home) = self {
            let place = home.dir().display();
            ensure!(!undo || home.exists(), "there are no parameters in {place}\n  name them with --params");
            home.repair_network([&from, &to].into_iter().find_map(|it| it.eval_choice()?.network()))?;
        }
        match self.write(&self.with_earlier_result(run, &from), &to, force) {
            Err(edited) if edited.is::<Edited>() => {
                bail!("{edited}\n  nothing was written; --force overwrites edited values")
            }
            result => result,
        }
    }
}
