//! A player, described in full: what a job carries and a run stores.

use std::fs::{self, File};
use std::io::Read;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use temper_params::ParamSet;

use super::{EngineInfo, Limit, Rules, in_process, probe};
use crate::run::{InputHash, interrupt};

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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Program {
    /// Our engine, in this process.
    Temper(ParamSet),
    Uci(UciProgram),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UciProgram {
    /// Where the user keeps it.
    pub path: PathBuf,
    /// The run's copy, which is started instead.
    pub copy: Option<PathBuf>,
    pub sha256: Option<String>,
    pub args: Vec<String>,
    /// Its working folder.
    pub dir: PathBuf,
}

impl Player {
    pub fn temper(name: &str, params: ParamSet, limit: Limit) -> Self {
        Self {
            name: name.to_owned(),
            program: Program::Temper(params),
            options: Vec::new(),
            limit,
            elo: None,
            engine_source: Some(in_process::engine_source()),
        }
    }

    /// Finds out before the first game whether the player starts, takes its options and obeys its limit.
    pub fn check(&self, chess960: bool) -> Result<EngineInfo> {
        self.check_under(&Rules::default(), chess960)
    }

    /// Like [`Self::check`], with the run's own patience.
    pub fn check_under(&self, rules: &Rules, chess960: bool) -> Result<EngineInfo> {
        let checked = match &self.program {
            Program::Temper(params) => in_process::check(params, self),
            Program::Uci(program) => probe::check(program, self, rules, chess960),
        };
        interrupt::check()?;
        checked.with_context(|| format!("player {}", self.name))
    }

    /// The same player, safe from a rebuild: its binary is copied into `dir`, which is made if need be.
    /// A script stays where it is, as does a program that works nowhere else, or that a run has already copied.
    pub fn copied_into(&self, dir: &Path) -> Result<Self> {
        let Program::Uci(program) = &self.program else { return Ok(self.clone()) };
        if program.copy.is_some() || program.is_script() {
            return Ok(self.clone());
        }
        let copy = path::absolute(dir)?.join(program.path.file_name().unwrap_or_default());
        fs::create_dir_all(dir)
            .and_then(|()| fs::copy(&program.path, &copy))
            .with_context(|| format!("cannot copy {} to {}", program.path.display(), copy.display()))?;
        let copied =
            UciProgram { sha256: InputHash::of(&copy)?.sha256, copy: Some(copy.clone()), ..program.clone() };
        if probe::searches(&copied, &self.options) || !probe::searches(program, &self.options) {
            return Ok(Self { program: Program::Uci(copied), ..self.clone() });
        }
        log::info!(
            "note: a copy of {} does not work, so don't rebuild it during the run",
            program.path.display()
        );
        fs::remove_file(&copy).with_context(|| format!("cannot remove {}", copy.display()))?;
        Ok(self.clone())
    }

    /// The file that is started, for a run to list among its inputs.
    pub fn input(&self) -> Option<InputHash> {
        let Program::Uci(program) = &self.program else { return None };
        Some(InputHash { path: program.executable().to_owned(), sha256: program.sha256.clone() })
    }

    /// What would make `other` play differently, if anything.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let of_program = match (&self.program, &other.program) {
            (Program::Temper(old), Program::Temper(new)) => {
                let changes = old.changes_to(new);
                changes
                    .first()
                    .map(|first| {
                        let (name, count) = (&first.name, changes.len());
                        format!(
                            "{name} has changed from {} to {} (changed parameters: {count})",
                            first.old, first.new
                        )
                    })
                    .or_else(|| Some(format!("the eval has changed {}", old.choice.change_to(&new.choice)?)))
            }
            (Program::Uci(old), Program::Uci(new)) if old.sha256 != new.sha256 => Some(format!(
                "the program {} differs from the one that the run began with",
                new.path.display()
            )),
            (Program::Uci(old), Program::Uci(new)) => changed("arguments", &old.args, &new.args),
            _ => Some("one is a parameter folder and the other a program".into()),
        };
        of_program
            .or_else(|| changed("options", &self.options, &other.options))
            .or_else(|| changed("limit", &self.limit.to_string(), &other.limit.to_string()))
    }

    /// How many cores it searches on.
    pub fn threads(&self) -> usize {
        let option = self.options.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("Threads"));
        option.and_then(|(_, value)| value.parse().ok()).unwrap_or(1)
    }
}

fn changed<T: PartialEq + std::fmt::Debug>(what: &str, old: &T, new: &T) -> Option<String> {
    (old != new).then(|| format!("its {what} changed from {old:?} to {new:?}"))
}

impl UciProgram {
    pub fn new(path: &Path, args: Vec<String>, dir: &Path) -> Result<Self> {
        let InputHash { path, sha256 } = InputHash::of(path)?;
        Ok(Self { path, copy: None, sha256, args, dir: path::absolute(dir)? })
    }

    pub(super) fn executable(&self) -> &Path {
        self.copy.as_ref().unwrap_or(&self.path)
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(self.executable());
        command.args(&self.args);
        // A run may outlive the folder that it was started from.
        if self.dir.is_dir() {
            command.current_dir(&self.dir);
        }
        // Engines look for their networks and books beside the path that they were started by.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::arg0(&mut command, &self.path);
        command
    }

    /// Scripts find their files relative to themselves, and a copy would protect none of those.
    fn is_script(&self) -> bool {
        let mut start = [0; 2];
        let read = File::open(&self.path).and_then(|mut file| file.read_exact(&mut start));
        read.is_ok() && (start == *b"#!" || (cfg!(windows) && start != *b"MZ"))
    }
}
