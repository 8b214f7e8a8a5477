//! One version of an engine's tuned values.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use temper_params::{Eval, EvalChoice, ParamSet};

use super::SavedPlayer;
use super::change::Difference;
use super::param::Param;
use super::source::{CONFIG_FILE, Project, Source, holds_source};
use super::temper;
use crate::games::{Player, Program};
use crate::run::is_run;

#[derive(Clone, Debug)]
pub enum Version {
    /// Temper's values and its network.
    Set(ParamSet),
    /// The files of another engine that hold its tuned numbers.
    Source(Box<Source>),
    /// A program, with its tuned values among its options.
    Options(Box<Player>),
}

impl From<Source> for Version {
    fn from(source: Source) -> Self {
        Self::Source(source.into())
    }
}

impl From<Player> for Version {
    fn from(player: Player) -> Self {
        match player.program {
            Program::Temper(set) => Self::Set(set),
            Program::Uci(_) => Self::Options(player.into()),
        }
    }
}

impl Version {
    /// That of a parameter folder, of a folder with a `tune.toml`, or of a run's `old` or `new`; or a run's result.
    pub fn read(path: &Path) -> Result<Self> {
        Ok(match path {
            project if project.join(CONFIG_FILE).is_file() => Project::at(project)?.load()?.into(),
            run if is_run(run) => Self::of_run(run).map(|[_, new]| new)?,
            saved if holds_source(saved) => Source::saved_in(saved)?.into(),
            set => Self::Set(temper::load(set)?),
        })
    }

    /// What a run started from, and what it ended with.
    pub fn of_run(run: &Path) -> Result<[Self; 2]> {
        Ok(match holds_source(&run.join("old")) {
            true => Project::sources_of_run(run)?.map(Self::from),
            false => <[ParamSet; 2]>::from(temper::sets_of_run(run)?).map(Self::Set),
        })
    }

    pub fn params(&self) -> Vec<Param> {
        match self {
            Self::Set(set) => Param::all_of_set(set),
            Self::Source(source) => Param::all_of_source(source),
            Self::Options(_) => Vec::new(),
        }
    }

    /// `None` for an engine that has only one eval.
    pub fn eval_choice(&self) -> Option<&EvalChoice> {
        if let Self::Set(set) = self { Some(&set.choice) } else { None }
    }

    pub fn with_hand_eval(mut self) -> Self {
        if let Self::Set(set) = &mut self {
            set.choice = set.choice.switched_to(Eval::Hand);
        }
        self
    }

    /// Whether their values can be compared.
    pub fn is_of_same_kind_as(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    pub fn difference_to(&self, other: &Self) -> Difference {
        match (self, other) {
            (Self::Set(old), Self::Set(new)) => Difference::between(old, new),
            (Self::Source(old), Self::Source(new)) => Difference { changes: old.changes_to(new), eval: None },
            _ => Difference::default(),
        }
    }

    pub fn differs_from(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Options(old), Self::Options(new)) => old.options != new.options,
            _ => !self.difference_to(other).is_empty(),
        }
    }

    /// An option may do anything, so it counts as a value of the search.
    pub fn differs_in_search_from(&self, other: &Self) -> bool {
        if let Self::Options(_) = self {
            return self.differs_from(other);
        }
        let weights: HashSet<_> =
            self.params().into_iter().filter(|it| !it.is_of_search).map(|it| it.name).collect();
        self.difference_to(other).changes.iter().any(|change| !weights.contains(&change.name))
    }

    pub fn save(&self, dir: &Path) -> Result<()> {
        match self {
            Self::Set(set) => Ok(set.save(dir)?),
            Self::Source(source) => source.save(dir),
            Self::Options(player) => SavedPlayer::of(player).map_or(Ok(()), |saved| saved.save(dir)),
        }
    }
}
