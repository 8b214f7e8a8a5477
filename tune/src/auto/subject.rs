//! The engine that is being tuned. The rounds work on a copy of it, and only the end of the run writes to the real one.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use temper_params::{Eval, ParamSet};

use crate::games::{Backend, Limit, Player};
use crate::gate::{Decision, Gate, Policy, Proposal};
use crate::project::outside::{Project, Tuning};
use crate::project::{self, ParamsHome, Version, load_set};
use crate::run::RunDir;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Temper(ParamsHome),
    Outside(Project),
}

/// Why each method would do nothing for an engine, if so.
pub struct Obstacles {
    pub texel: Option<&'static str>,
    pub spsa: Option<&'static str>,
    pub nnue: Option<&'static str>,
}

fn best_dir(run: &RunDir) -> PathBuf {
    run.path().join("best")
}

fn start_of(home: &ParamsHome, is_for_hand_eval: bool) -> Result<ParamSet> {
    let mut set = home.load_for_tuning()?;
    if is_for_hand_eval {
        set.choice = set.choice.switched_to(Eval::Hand);
    }
    Ok(set)
}

impl Subject {
    /// Saves the start as `RUN/old`, and as the best version so far.
    pub fn install(&self, run: &RunDir, is_for_hand_eval: bool) -> Result<()> {
        match self {
            Self::Temper(home) => {
                let set = start_of(home, is_for_hand_eval)?;
                Ok([run.old_dir(), best_dir(run)].iter().try_for_each(|dir| set.save(dir))?)
            }
            Self::Outside(project) => {
                let best = project.copy_to(&best_dir(run))?;
                best.keep_snapshot_in(run.path())?;
                best.load()?.save(&run.old_dir())
            }
        }
    }

    /// The copy that holds the best version so far.
    pub fn best_in(&self, run: &RunDir) -> Result<Self> {
        Ok(match self {
            Self::Temper(_) => Self::Temper(ParamsHome::find(Some(&best_dir(run)))?),
            Self::Outside(_) => Self::Outside(Project::at(&best_dir(run))?),
        })
    }

    pub fn place(&self) -> &Path {
        match self {
            Self::Temper(home) => home.dir(),
            Self::Outside(project) => project.root(),
        }
    }

    pub fn home(&self) -> Option<&ParamsHome> {
        if let Self::Temper(home) = self { Some(home) } else { None }
    }

    pub fn project(&self) -> Option<&Project> {
        if let Self::Outside(project) = self { Some(project) } else { None }
    }

    pub fn set(&self) -> Result<Option<ParamSet>> {
        self.home().map(ParamsHome::load_for_tuning).transpose()
    }

    /// Under `limit`, or the nearest one that it obeys.
    pub fn player(&self, limit: Limit) -> Result<Player> {
        match self {
            Self::Temper(home) => Ok(Player::temper("Temper", home.load_for_tuning()?, limit)),
            Self::Outside(project) => project.own_player(limit.hardened()),
        }
    }

    /// As [`Self::player`], for the version that [`Self::install`] will save.
    pub fn first_player(&self, limit: Limit, is_for_hand_eval: bool) -> Result<Player> {
        match self {
            Self::Temper(home) => Ok(Player::temper("Temper", start_of(home, is_for_hand_eval)?, limit)),
            Self::Outside(_) => self.player(limit),
        }
    }

    pub fn obstacles(&self, is_for_hand_eval: bool) -> Result<Obstacles> {
        Ok(match self {
            Self::Temper(home) => Obstacles {
                texel: (!is_for_hand_eval && home.load()?.choice.network_in_play().is_some())
                    .then_some("the set plays with its network; `--stages texel` fits the hand-written eval"),
                spsa: None,
                nnue: None,
            },
            Self::Outside(project) => {
                let source = project.load()?;
                let weights = source.weights().count();
                Obstacles {
                    texel: (weights == 0).then_some("tune.toml names no `weights`"),
                    spsa: (weights == source.entries.len())
                        .then_some("tune.toml names no constant of the source under [search]"),
                    nnue: Some("only Temper's network can be trained"),
                }
            }
        })
    }

    /// Puts the best version through the gate, against the start.
    pub fn decide(&self, run: &RunDir, policy: &Policy, backend: &Backend) -> Result<Decision> {
        let (subject, old, new) = match self {
            Self::Temper(home) => {
                let (old, new) = (load_set(&run.old_dir())?, load_set(&best_dir(run))?);
                (project::Subject::Temper(home.clone()), Version::Set(old), Version::Set(new))
            }
            Self::Outside(project) => {
                let old = Tuning::new(project, Some(run), 1)?.old;
                let best = Tuning::new(&Project::at(&best_dir(run))?, None, 1)?.old;
                (project::Subject::Outside(project.clone()), old.into(), best.into())
            }
        };
        Gate { run, backend, subject: &subject, policy }.decide(Proposal { old, new, objection: None })
    }
}
