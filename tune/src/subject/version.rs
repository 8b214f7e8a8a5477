//! One version of an engine's tuned values.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use temper_params::{Eval, EvalChoice, ParamSet, holds_a_set};

use super::SavedPlayer;
use super::change::{Change, Difference, Values};
use super::param::Param;
use super::source::{CONFIG_FILE, Project, Source, holds_source};
use super::temper::load_set;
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

impl From<ParamSet> for Version {
    fn from(set: ParamSet) -> Self {
        Self::Set(set)
    }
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
        match path {
            project if project.join(CONFIG_FILE).is_file() => Project::at(project)?.load().map(Self::from),
            run if is_run(run) => Self::of_run(run).map(|[_, new]| new),
            set if holds_a_set(set) => load_set(set).map(Self::Set),
            saved => Self::saved_in(saved),
        }
    }

    /// The one that [`Self::save`] left in `dir`.
    pub(super) fn saved_in(dir: &Path) -> Result<Self> {
        if holds_source(dir) {
            return Source::saved_in(dir).map(Self::from);
        }
        ensure!(holds_a_set(dir), "{} is neither a parameter folder nor a run", dir.display());
        Ok(Self::Set(ParamSet::load(dir)?))
    }

    /// What a run started from, and what it ended with.
    pub fn of_run(run: &Path) -> Result<[Self; 2]> {
        let [old, new] = ["old", "new"].map(|name| run.join(name));
        if !holds_a_set(&new) && !holds_source(&new) {
            ensure!(is_run(run), "{} is not a run folder", run.display());
            anyhow::bail!(
                "{} has no new values\n  the run is unfinished, or it tuned none that have a file",
                run.display()
            );
        }
        Ok([Self::saved_in(&old)?, Self::saved_in(&new)?])
    }

    pub fn save(&self, dir: &Path) -> Result<()> {
        match self {
            Self::Set(set) => Ok(set.save(dir)?),
            Self::Source(source) => source.save(dir),
            Self::Options(player) => SavedPlayer::of(player).map_or(Ok(()), |saved| saved.save(dir)),
        }
    }

    pub fn params(&self) -> Vec<Param> {
        match self {
            Self::Set(set) => Param::all_of_set(set),
            Self::Source(source) => Param::all_of_source(source),
            Self::Options(_) => Vec::new(),
        }
    }

    /// The names of the eval's weights.
    pub fn weights(&self) -> HashSet<String> {
        self.params().into_iter().filter(|it| !it.is_of_search).map(|it| it.name).collect()
    }

    /// With other values. A source passes over those that are not among its numbers.
    pub fn with(&self, values: &Values) -> Result<Self> {
        let mut version = self.clone();
        match &mut version {
            Self::Set(set) => values.iter().try_for_each(|(name, &value)| set.set(name, value as i32))?,
            Self::Source(source) => **source = source.with(values)?,
            Self::Options(player) => {
                player.options.retain(|(name, _)| !values.contains_key(name));
                let known = player.options.len();
                player.options.extend(values.iter().map(|(name, value)| (name.clone(), value.to_string())));
                player.options[known..].sort();
            }
        }
        Ok(version)
    }

    /// With those of the changes to `other` that `witness` has too.
    pub(super) fn with_changes_shared_by(&self, other: &Self, witness: &Self) -> Result<Self> {
        let [mut shared, made] = [other, witness].map(|it| self.exact_values_of(it));
        let changes = shared.len();
        shared.retain(|name, value| made.get(name) == Some(value));
        // Only the other version itself has the very bytes that were written, spaces included.
        let mut merged = if shared.len() == changes { other.clone() } else { self.with(&shared)? };
        if let (Self::Set(merged), Self::Set(own), Self::Set(other), Self::Set(witness)) =
            (&mut merged, self, other, witness)
        {
            merged.choice =
                if witness.choice.change_to(&other.choice).is_none() { other } else { own }.choice.clone();
        }
        if let (Self::Source(merged), Self::Source(own), Self::Source(other), Self::Source(witness)) =
            (&mut merged, self, other, witness)
        {
            **merged = merged.with_network_of(if witness.network_change_to(other).is_none() {
                other
            } else {
                own
            })?;
        }
        Ok(merged)
    }

    /// The values in which `other` differs, by names that mean the same whichever eval plays.
    fn exact_values_of(&self, other: &Self) -> Values {
        match (self, other) {
            (Self::Set(old), Self::Set(new)) => {
                old.exact_changes_to(new).into_iter().map(|it| (it.name, it.new.into())).collect()
            }
            _ => self.difference_to(other).changes.into_iter().map(|it| (it.name, it.new)).collect(),
        }
    }

    /// For the features that only Temper has: its traced eval and its exports.
    pub fn set(&self) -> Result<&ParamSet> {
        let set = if let Self::Set(set) = self { Some(set) } else { None };
        set.context("this works only on Temper's parameters")
    }

    /// `None` for an engine that has only one eval.
    pub fn eval_choice(&self) -> Option<&EvalChoice> {
        self.set().ok().map(|set| &set.choice)
    }

    pub fn plays_network(&self) -> bool {
        match self {
            Self::Source(source) => source.plays_network(),
            _ => self.eval_choice().is_some_and(|choice| choice.eval() == Eval::Network),
        }
    }

    pub fn can_have_network(&self) -> bool {
        matches!(self, Self::Set(_)) || self.source().is_some_and(|it| it.config.network.is_some())
    }

    /// For another author's engine.
    pub fn source(&self) -> Option<&Source> {
        if let Self::Source(source) = self { Some(source) } else { None }
    }

    /// What plays, in words.
    pub fn describe_eval(&self) -> Option<String> {
        self.source().map(Source::describe_eval).or_else(|| self.eval_choice().map(EvalChoice::describe))
    }

    /// Changes nothing for an engine that has only one eval.
    pub fn with_eval(mut self, eval: Eval) -> Self {
        if let Self::Set(set) = &mut self {
            set.choice = set.choice.switched_to(eval);
        }
        self
    }

    /// Whether their values can be compared.
    pub fn is_of_same_kind_as(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    pub fn difference_to(&self, other: &Self) -> Difference {
        let change =
            |it: temper_params::Change| Change { name: it.name, old: it.old.into(), new: it.new.into() };
        match (self, other) {
            (Self::Set(old), Self::Set(new)) => Difference {
                changes: old.changes_to(new).into_iter().map(change).collect(),
                eval: old.choice.change_to(&new.choice),
            },
            (Self::Source(old), Self::Source(new)) => {
                Difference { changes: old.changes_to(new), eval: old.network_change_to(new) }
            }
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
        let weights = self.weights();
        matches!(self, Self::Options(_))
            || self.difference_to(other).changes.iter().any(|change| !weights.contains(&change.name))
    }
}
