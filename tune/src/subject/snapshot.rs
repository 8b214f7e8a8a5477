//! The engine as it was when a run began. Every player of the run is made from it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use temper_params::Eval;

use super::source::{Builder, Dials, Scratch, Source};
use super::{Subject, Values, Version};
use crate::games::{Limit, Player, Program};
use crate::run::RunDir;

pub struct Snapshot {
    pub subject: Subject,
    /// The version that the run starts from.
    pub old: Version,
    /// For an engine that is built from its source.
    builder: Option<Builder>,
}

impl Snapshot {
    /// Takes the engine as it is on disk now. [`Self::install`] makes it safe from later edits.
    pub fn take(subject: &Subject, threads: usize) -> Result<Self> {
        subject.ensure_playable()?;
        Ok(Self::of(subject, subject.load()?, threads))
    }

    /// The one that was installed in a `run`.
    pub fn of_run(subject: &Subject, run: &RunDir, threads: usize) -> Result<Self> {
        subject.ensure_playable()?;
        let mut snapshot = Self::of(subject, Version::saved_in(&run.old_dir())?, threads);
        snapshot.builder.as_mut().map_or(Ok(()), |builder| builder.use_copy_in(run.path()))?;
        Ok(snapshot)
    }

    /// Takes a player whose values have no file. A program gets `starts` as options; a set has values of its own.
    pub fn of_player(player: &Player, starts: &Values) -> Result<Self> {
        let old = Version::from(player.clone());
        let old = if player.is_in_process() { old } else { old.with(starts)? };
        Ok(Self { subject: Subject::Named, old, builder: None })
    }

    fn of(subject: &Subject, old: Version, threads: usize) -> Self {
        let builder = match (subject, &old) {
            (Subject::Outside(project), Version::Source(old)) => {
                Some(Builder::new(project, &old.config, threads))
            }
            _ => None,
        };
        Self { subject: subject.clone(), old, builder }
    }

    /// Saves the start as `RUN/old`, and copies all that the engine is built from into the run.
    pub fn install(&mut self, run: &RunDir) -> Result<()> {
        self.old.save(&run.old_dir())?;
        self.builder.as_mut().map_or(Ok(()), |builder| builder.keep_copy_in(run.path()))
    }

    /// Eval weights would change nothing while a network plays.
    pub fn use_hand_eval(&mut self) {
        self.old = self.old.clone().with_eval(Eval::Hand);
    }

    /// The numbers in the engine's source and the means to build it, if it has those.
    pub fn source(&self) -> Option<(&Source, &Builder)> {
        if let Version::Source(source) = &self.old { Some((source, self.builder.as_ref()?)) } else { None }
    }

    /// A `tune.toml` need not name a program that plays.
    pub fn can_play(&self) -> bool {
        self.source().is_none_or(|(source, _)| source.config.engine.is_some())
    }

    /// The old version, for the checks that come before the run has a folder.
    pub fn first_player(&self, limit: Limit) -> Result<Player> {
        match &self.old {
            Version::Source(_) => self.subject.player("", limit),
            old => self.player("Temper", old, Path::new(""), limit),
        }
    }

    /// A version that has to be built is kept in `dir`, which then plays as that version.
    pub fn player(&self, name: &str, version: &Version, dir: &Path, limit: Limit) -> Result<Player> {
        Ok(match version {
            Version::Set(set) => Player::temper(name, set.clone(), limit),
            Version::Options(player) => Player { name: name.to_owned(), limit, ..*player.clone() },
            Version::Source(source) => {
                let builder = self.builder.as_ref().context("the version is of another engine")?;
                builder.build_player(&source.files_to_build(), dir)?.player(name, limit)
            }
        })
    }

    /// Two of [`Self::player`], which are built side by side.
    pub fn players(&self, sides: [(&str, &Version, &Path); 2], limit: Limit) -> Result<[Player; 2]> {
        let [first, second] =
            sides.map(|(name, version, dir)| move || self.player(name, version, dir, limit));
        if self.builder.as_ref().is_none_or(|builder| builder.threads == 1) {
            return Ok([first()?, second()?]);
        }
        std::thread::scope(|scope| {
            let (first, second) = (scope.spawn(first), second());
            Ok([first.join().expect("a build does not panic")?, second?])
        })
    }

    /// How one build can play all values of the `constants`, if it can. `usual` is the old version.
    pub fn find_dials(&self, usual: &Player, constants: &[String]) -> Result<Option<Dials>> {
        let Some((source, builder)) = self.source() else { return Ok(None) };
        let mut params = self.old.params();
        params.retain(|param| constants.contains(&param.name));
        Dials::find(builder, source, usual, &params)
    }

    /// That build, kept in `dir` or else in the cache.
    pub fn program_with(&self, dials: &Dials, dir: Option<&Path>) -> Result<Program> {
        let (source, builder) = self.source().context("the engine has no source")?;
        Ok(Program::Uci(dials.player(builder, source, dir)?.program))
    }

    /// The seconds that a build takes, after making sure that these two sets of values give different programs.
    pub fn time_build(&self, ends: [Values; 2]) -> Result<f64> {
        let Some((source, builder)) = self.source() else { return Ok(0.0) };
        let [low, high] =
            ends.map(|values| builder.timed_build(&source.files_with(&values), Scratch::build_to_play));
        let ((_, low), (seconds, high)) = (low?, high?);
        ensure!(
            low.is_none() || low != high,
            "the constants in [search] do not change the program that is built\n  \
             if they are in use, `build` overlooks their files; with a Makefile, use `make -B`"
        );
        Ok(seconds)
    }
}
