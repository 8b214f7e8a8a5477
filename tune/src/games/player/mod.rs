//! A [`Player`] is an engine described in full: its program or its parameter set, its options and its limit. Jobs carry
//! it and runs store it. Starting it gives a running engine, which is a UCI process or Temper `in_process`.

mod in_process;

use std::fs;
use std::path::{self, Path};

use crate::games::uci::{OptionKind, UciOption};
use crate::io::system;
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use temper_engine::internal::SOURCE_FINGERPRINT;
use temper_params::{Change, Eval, ParamSet};

use self::in_process::InProcess;
pub use self::in_process::is_player_option;
use super::cancel::Cancel;
use super::referee::{Limit, Rules, RunningEngine};
use super::uci::{self, EngineInfo, Launch, ScoreMeaning, SearchPrint, UciEngine, UciProgram};
use crate::formats::networks::NetworkTrial;
use crate::io::interrupt;
use crate::run::InputHash;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Player {
    pub name: String,
    pub program: Program,
    pub options: Vec<(String, String)>,
    pub limit: Limit,
    /// Its known rating, for a gauntlet.
    pub elo: Option<f64>,
    /// For a player in process, the engine code that it must be played by.
    pub engine_source: Option<String>,
    /// A program thinks on its opponent's time.
    #[serde(default)]
    pub ponders: bool,
    /// It is started afresh for each game.
    #[serde(default)]
    pub restarts: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Program {
    /// Our engine, in this process.
    Temper(ParamSet),
    Uci(UciProgram),
}

impl Player {
    pub fn new(name: &str, program: Program, limit: Limit) -> Self {
        let engine_source = matches!(program, Program::Temper(_)).then(|| SOURCE_FINGERPRINT.to_string());
        let asked = limit;
        let limit = if matches!(program, Program::Uci(_)) { asked.hardened() } else { asked };
        if limit != asked {
            log::info!(
                "note: UCI has no soft node limit, so {name} is held to {limit}, even in mid-iteration"
            );
        }
        Self {
            name: name.to_owned(),
            program,
            options: Vec::new(),
            limit,
            elo: None,
            engine_source,
            ponders: false,
            restarts: false,
        }
    }

    pub fn temper(name: &str, params: ParamSet, limit: Limit) -> Self {
        Self::new(name, Program::Temper(params), limit)
    }

    fn launch<'a>(&'a self, program: &'a UciProgram) -> Launch<'a> {
        Launch { name: &self.name, program, options: &self.options, ponders: self.ponders }
    }

    pub(super) fn start(&self, cancel: &Cancel) -> Result<Box<dyn RunningEngine>> {
        match &self.program {
            Program::Uci(program) => {
                let score_meaning = uci::score_meaning(self.launch(program), self.limit, cancel)?;
                let mut engine = UciEngine::start(self.launch(program), cancel)?;
                engine.score_meaning = score_meaning;
                Ok(Box::new(engine))
            }
            Program::Temper(params) => {
                ensure!(
                    self.engine_source == Some(SOURCE_FINGERPRINT.to_string()),
                    "the engine code in this `tune` differs from the code that the run began with\n  \
                     resume with the `tune` that started it, or start a new run"
                );
                Ok(Box::new(InProcess::new(params, &self.options, self.limit, cancel)))
            }
        }
    }

    /// Finds out before the first game whether the player starts, takes its options and obeys its limit.
    pub fn check_under(&self, rules: &Rules, chess960: bool) -> Result<EngineInfo> {
        let checked = match &self.program {
            Program::Temper(_) if self.ponders => {
                Err(anyhow!("a parameter folder cannot ponder; play the `temper` program"))
            }
            Program::Uci(_) if self.ponders && self.limit.parts().clock.is_none() => {
                Err(anyhow!("pondering needs a clock, such as --tc 8+0.08"))
            }
            Program::Temper(params) => in_process::check(params, &self.options, self.limit),
            Program::Uci(program) => uci::check(self.launch(program), self.limit, rules, chess960),
        };
        interrupt::check()?;
        checked.with_context(|| format!("player {}", self.name))
    }

    /// Why its scores cannot be labels, if plain positions show that.
    pub fn objection_to_scores(&self) -> Result<Option<String>> {
        Ok(match &self.program {
            Program::Temper(set) => {
                set.choice.network_in_play().and_then(|it| NetworkTrial::of(it).objection())
            }
            Program::Uci(program) => {
                let meaning = uci::score_meaning(self.launch(program), self.limit, &Cancel::default())?;
                (meaning == ScoreMeaning::Senseless)
                    .then(|| "its scores do not show who is a knight up".to_owned())
            }
        })
    }

    /// As [`Self::check_under`], for a player whose scores become labels.
    pub fn check_as_labeller(&self, rules: &Rules, chess960: bool) -> Result<()> {
        self.check_under(rules, chess960)?;
        let Some(objection) = self.objection_to_scores()? else { return Ok(()) };
        bail!(
            "player {} cannot label positions: {objection}\n  \
             it must know the piece values, and give `score cp` for the side to move",
            self.name
        )
    }

    /// For shallow searches, which need no hash table to speak of. Some programs take far longer to clear theirs.
    pub fn with_least_hash(self) -> Result<Self> {
        self.with_hash_of(1)
    }

    /// Or as near as it allows, and never above its default. A size that the user gave stays.
    pub fn with_hash_of(mut self, megabytes: i64) -> Result<Self> {
        let Program::Uci(program) = &self.program else { return Ok(self) };
        let info =
            UciEngine::declared(self.launch(program)).with_context(|| format!("player {}", self.name))?;
        if let Some(UciOption { name, kind: OptionKind::Spin { min, default, .. } }) = info.find("Hash")
            && !self.options.iter().any(|it| it.0.eq_ignore_ascii_case(name))
        {
            self.options.push((name.clone(), (*min).max(megabytes).min(*default).to_string()));
        }
        Ok(self)
    }

    /// Drops, with a warning, each option that its program lacks or would not take.
    pub fn drop_bad_options(&mut self) -> Result<()> {
        let Program::Uci(program) = &self.program else { return Ok(()) };
        let info =
            UciEngine::declared(self.launch(program)).with_context(|| format!("player {}", self.name))?;
        self.options.retain(|(name, value)| {
            let checked = info.check_value(name, value);
            checked
                .map_err(|error| log::warn!("{} plays without {name}={value}: {error:#}", self.name))
                .is_ok()
        });
        Ok(())
    }

    /// Makes it safe from a rebuild, by a copy of its binary in `dir`, and gives the file that must not change from now on.
    /// A script stays where it is, as does a program that works nowhere else, or that a run has already copied.
    pub fn copy_into(&mut self, dir: &Path) -> Result<Option<InputHash>> {
        let Program::Uci(program) = &mut self.program else { return Ok(None) };
        if program.copy.is_some() || program.is_script() {
            return Ok(self.input());
        }
        let copy = path::absolute(dir)?.join(program.path.file_name().unwrap_or_default());
        fs::create_dir_all(dir)
            .and_then(|()| fs::copy(&program.path, &copy))
            .and_then(|_| system::bring_neighbours(&program.path, dir))
            .with_context(|| format!("cannot copy {} to {}", program.path.display(), copy.display()))?;
        let copied =
            UciProgram { sha256: InputHash::of(&copy)?.sha256, copy: Some(copy.clone()), ..program.clone() };
        if SearchPrint::differ(
            || SearchPrint::of(program, &self.options),
            || SearchPrint::of(&copied, &self.options),
        ) {
            log::info!(
                "note: a copy of {} does not work as the original does, so that plays; don't rebuild it during the run",
                program.path.display()
            );
            fs::remove_file(&copy).with_context(|| format!("cannot remove {}", copy.display()))?;
        } else {
            *program = copied;
        }
        Ok(self.input())
    }

    pub fn is_in_process(&self) -> bool {
        matches!(self.program, Program::Temper(_))
    }

    /// Whether we built it from an author's source.
    pub fn is_built(&self) -> bool {
        matches!(&self.program, Program::Uci(program) if program.source.is_some())
    }

    /// What it is, whatever its name and place: a commit, or a hash of its source, its file or its values.
    pub fn identity(&self) -> String {
        let (kind, hash) = match &self.program {
            Program::Temper(set) => {
                ("set", format!("{:x}", Sha256::digest(serde_json::to_vec(set).unwrap_or_default())))
            }
            Program::Uci(UciProgram { commit: Some(commit), .. }) => ("commit", commit.clone()),
            Program::Uci(UciProgram { source: Some(source), .. }) => ("source", source.clone()),
            Program::Uci(program) => ("file", program.sha256.clone().unwrap_or_default()),
        };
        format!("{kind} {hash:.10}")
    }

    /// The file that is started, for a run to list among its inputs.
    pub fn input(&self) -> Option<InputHash> {
        let Program::Uci(program) = &self.program else { return None };
        Some(InputHash { path: program.executable().to_owned(), sha256: program.sha256.clone() })
    }

    /// What would make `other` play differently, if anything.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let of_program = match (&self.program, &other.program) {
            (Program::Temper(old), Program::Temper(new)) => match &old.changes_to(new)[..] {
                all @ [Change { name, old, new }, ..] => Some(format!(
                    "{name} has changed from {old} to {new} (changed parameters: {})",
                    all.len()
                )),
                [] => {
                    old.choice.change_to(&new.choice).map(|change| format!("the eval has changed {change}"))
                }
            },
            (Program::Uci(old), Program::Uci(new))
                if (&old.sha256, &old.source) != (&new.sha256, &new.source) =>
            {
                Some(format!(
                    "the program {} differs from the one that the run began with",
                    new.path.display()
                ))
            }
            (Program::Uci(old), Program::Uci(new)) => {
                changed("arguments", &old.args, &new.args).or(changed("@env", &old.variables, &new.variables))
            }
            _ => Some("one is a parameter folder and the other a program".into()),
        };
        of_program
            .or_else(|| changed("options", &self.options, &other.options))
            .or_else(|| changed("@ponder", &self.ponders, &other.ponders))
            .or_else(|| changed("@restart", &self.restarts, &other.restarts))
            .or_else(|| {
                changed("limit", &self.limit.hardened().to_string(), &other.limit.hardened().to_string())
            })
    }

    /// How many cores it searches on.
    pub fn threads(&self) -> usize {
        self.option("Threads").and_then(|value| value.parse().ok()).unwrap_or(1)
    }

    /// The value that it was given for an option.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.iter().rfind(|(given, _)| given.eq_ignore_ascii_case(name)).map(|it| it.1.as_str())
    }

    /// The values of a player in process.
    pub fn set(&self) -> Option<&ParamSet> {
        if let Program::Temper(set) = &self.program { Some(set) } else { None }
    }

    /// Changes nothing for a program, nor for a set that lacks that eval.
    pub fn with_eval(mut self, eval: Eval) -> Self {
        if let Program::Temper(set) = &mut self.program
            && set.choice.network().is_some()
        {
            set.choice = set.choice.switched_to(eval);
        }
        self
    }

    /// What plays, in words.
    pub fn describe(&self) -> String {
        match &self.program {
            Program::Temper(set) => format!("Temper with {}", set.choice.describe()),
            Program::Uci(program) => format!("the program {}", program.path.display()),
        }
    }

    /// A hash of all that is known to decide its searches. Its name and the place of its copy do not.
    pub fn hash(&self) -> Result<Sha256> {
        let program = match &self.program {
            Program::Temper(set) => serde_json::to_vec(set)?,
            Program::Uci(it) => serde_json::to_vec(&(&it.sha256, &it.args, &it.source, &it.variables))?,
        };
        let conditions = serde_json::to_vec(&(&self.options, self.limit, &self.engine_source))?;
        Ok(Sha256::new_with_prefix(program).chain_update(conditions))
    }
}

fn changed<T: PartialEq + std::fmt::Debug>(what: &str, old: &T, new: &T) -> Option<String> {
    (old != new).then(|| format!("its {what} changed from {old:?} to {new:?}"))
}
