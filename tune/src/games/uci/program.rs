//! An outside engine's file, and how it is started.

use std::fs::File;
use std::io::Read;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::io::system;
use crate::run::InputHash;

/// A build that reads its tuned constants as it starts finds them in this variable.
pub const DIALS_VARIABLE: &str = "TUNE_DIALS";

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
    /// Names the source that we built it from. An interpreter is the same file for any source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The commit, for a `git:REV`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// They join or replace ours.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<(String, String)>,
    #[serde(default, skip_serializing_if = "Patience::is_usual")]
    pub patience: Patience,
}

/// How long a program may take over each kind of answer that is on no clock, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Patience {
    /// To `uci`.
    pub startup_ms: u64,
    /// To `isready` after `ucinewgame`.
    pub new_game_ms: u64,
    /// To `isready` after its options.
    pub ping_ms: u64,
}

impl Default for Patience {
    /// Long enough to load a network or tablebases.
    fn default() -> Self {
        Self { startup_ms: 20_000, new_game_ms: 60_000, ping_ms: 60_000 }
    }
}

impl Patience {
    pub fn is_usual(&self) -> bool {
        *self == Self::default()
    }
}

impl UciProgram {
    pub fn new(path: &Path, args: Vec<String>, dir: &Path) -> Result<Self> {
        let InputHash { path, sha256 } = InputHash::of(path)?;
        Ok(Self {
            path,
            copy: None,
            sha256,
            args,
            dir: path::absolute(dir)?,
            source: None,
            commit: None,
            variables: Vec::new(),
            patience: Patience::default(),
        })
    }

    pub fn executable(&self) -> &Path {
        self.copy.as_ref().unwrap_or(&self.path)
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(self.executable());
        command.args(&self.args).envs(self.variables.clone());
        // A run may outlive the folder that it was started from.
        if self.dir.is_dir() {
            command.current_dir(&self.dir);
        }
        system::start_as(&mut command, &self.path);
        command
    }

    /// Scripts find their files relative to themselves, and a copy would protect none of those.
    pub fn is_script(&self) -> bool {
        let mut start = [0; 2];
        let read = File::open(&self.path).and_then(|mut file| file.read_exact(&mut start));
        read.is_ok() && (start == *b"#!" || (!system::RUNS_SCRIPTS && start != *b"MZ"))
    }
}
