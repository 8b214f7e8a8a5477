//! The rounds work on a copy of the engine, which holds the best version so far. Only the gate writes to the real one.

use std::path::PathBuf;

use anyhow::Result;

use super::settings::Settings;
use crate::games::{Backend, Limit, Player};
use crate::gate::{Decision, Gate, Policy, Proposal};
use crate::run::RunDir;
use crate::subject::{Subject, Version};

const NAME: &str = "Temper";

/// Why each method would do nothing for an engine, if so.
pub struct Obstacles {
    pub texel: Option<&'static str>,
    pub spsa: Option<&'static str>,
    pub nnue: Option<&'static str>,
}

impl Obstacles {
    pub fn of(version: &Version) -> Self {
        let (params, choice) = (version.params(), version.eval_choice());
        let texel = match choice.and_then(|choice| choice.network_in_play()) {
            Some(_) => Some("the set plays with its network; `--stages texel` fits the hand-written eval"),
            None => params.iter().all(|it| it.is_of_search).then_some("tune.toml names no `weights`"),
        };
        Self {
            texel,
            spsa: (!params.iter().any(|it| it.is_of_search))
                .then_some("tune.toml names no constant of the source under [search]"),
            nnue: choice.is_none().then_some("only Temper's network can be trained"),
        }
    }
}

fn best_dir(run: &RunDir) -> PathBuf {
    run.path().join("best")
}

/// Under `limit`, or the nearest one that it obeys.
pub fn player(subject: &Subject, limit: Limit) -> Result<Player> {
    subject.player(NAME, if subject.project().is_some() { limit.hardened() } else { limit })
}

impl Settings {
    pub(super) fn start(&self) -> Result<Version> {
        let version = self.subject.load()?;
        Ok(if self.is_for_hand_eval { version.with_hand_eval() } else { version })
    }

    /// Saves the start as `RUN/old`, and as the best version so far.
    pub(super) fn install(&self, run: &RunDir) -> Result<()> {
        self.subject.copy_to(&best_dir(run), &self.start()?, run)
    }

    pub(super) fn best_in(&self, run: &RunDir) -> Result<Subject> {
        self.subject.copy_in(&best_dir(run))
    }

    /// Of the version that [`Self::install`] will save.
    pub(super) fn first_player(&self, limit: Limit) -> Result<Player> {
        let on_disk = player(&self.subject, limit)?;
        Ok(match self.is_for_hand_eval.then(|| Version::from(on_disk.clone()).with_hand_eval()) {
            Some(Version::Set(set)) => Player::temper(NAME, set, limit),
            _ => on_disk,
        })
    }

    /// Puts the best version through the gate, against the start.
    pub(super) fn decide(&self, run: &RunDir, policy: &Policy, backend: &Backend) -> Result<Decision> {
        let (old, new) = (Version::read(&run.old_dir())?, Version::read(&best_dir(run))?);
        Gate { run, backend, subject: &self.subject, policy }.decide(Proposal { old, new, objection: None })
    }
}
