//! A folder that plays as a UCI program with certain options, as `RUN/new` does after another engine is tuned.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::games::{Limit, Player, Program, Rules, UciProgram};
use crate::io::{atomic, interrupt};
use crate::run::{normalised, read_versioned};

const PLAYER_FILE: &str = "player.json";
const VERSION: u64 = 1;
/// A plain alpha-beta search takes about this many nodes at depth 0, and this many times more for each ply.
const NODES_BY_DEPTH: (f64, f64) = (150.0, 2.5);
/// The speed of a slow engine.
const NODES_IN_A_MILLISECOND: u64 = 200;
/// A clock has this many moves' time to start with, and one move's as its increment.
const MOVES_IN_HAND: u64 = 100;

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedPlayer {
    pub program: UciProgram,
    pub options: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
struct PlayerFile {
    version: u64,
    #[serde(flatten)]
    player: SavedPlayer,
}

pub fn holds_player(dir: &Path) -> bool {
    dir.join(PLAYER_FILE).is_file()
}

impl SavedPlayer {
    pub fn of(player: &Player) -> Option<Self> {
        let Program::Uci(program) = &player.program else { return None };
        Some(Self { program: program.clone(), options: player.options.clone() })
    }

    /// Paths in `dir` or beside it are stored as relative, so that a run can be moved.
    pub fn save(&self, dir: &Path) -> Result<()> {
        fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
        let dir = std::path::absolute(dir)?;
        let player = self.with_paths(|path| {
            let beside = || Some(Path::new("..").join(path.strip_prefix(dir.parent()?).ok()?));
            path.strip_prefix(&dir)
                .ok()
                .map(Path::to_owned)
                .or_else(beside)
                .unwrap_or_else(|| path.to_owned())
        });
        atomic::write(
            &dir.join(PLAYER_FILE),
            serde_json::to_vec_pretty(&PlayerFile { version: VERSION, player })?,
        )
    }

    pub fn load(dir: &Path) -> Result<Self> {
        let (file, dir) = (read_versioned::<PlayerFile>(&dir.join(PLAYER_FILE))?, std::path::absolute(dir)?);
        Ok(file.player.with_paths(|path| normalised(&dir.join(path))))
    }

    pub(super) fn forget(dir: &Path) {
        fs::remove_file(dir.join(PLAYER_FILE)).ok();
    }

    pub(super) fn with_paths(&self, change: impl Fn(&Path) -> PathBuf) -> Self {
        let UciProgram { path, copy, dir, .. } = &self.program;
        let (path, copy, dir) = (change(path), copy.as_deref().map(&change), change(dir));
        Self { program: UciProgram { path, copy, dir, ..self.program.clone() }, ..self.clone() }
    }

    pub fn player(self, name: &str, limit: Limit) -> Player {
        Player { options: self.options, ..Player::new(name, Program::Uci(self.program), limit) }
    }
}

/// `player` under its own limit if it obeys that. A project's engine that ignores node limits gets a depth, a move time or a
/// clock of about the same cost, by a fixed rule, so that all its versions get the same.
pub fn with_obeyed_limit(player: Player) -> Result<Player> {
    let nodes = match player.limit {
        Limit::Nodes(nodes) | Limit::SoftNodes(nodes) if player.is_built() => nodes,
        _ => return Ok(player),
    };
    let Err(refusal) = player.check_under(&Rules::default(), false) else { return Ok(player) };
    let depth = (nodes as f64 / NODES_BY_DEPTH.0).log(NODES_BY_DEPTH.1).ceil().max(1.0) as u32;
    let millis = nodes.div_ceil(NODES_IN_A_MILLISECOND);
    let seconds = |millis: u64| millis as f64 / 1e3;
    let clock = Limit::parse_clock(&format!("{}+{}", seconds(MOVES_IN_HAND * millis), seconds(millis)));
    for limit in [Limit::Depth(depth), Limit::MoveTime(millis)].into_iter().chain(clock) {
        interrupt::check()?;
        let other = Player { limit, ..player.clone() };
        if other.check_under(&Rules::default(), false).is_ok() {
            static SAID: std::sync::Once = std::sync::Once::new();
            SAID.call_once(|| {
                log::info!(
                    "note: {} ignores node limits, so it searches at {limit} in place of {}, and so on",
                    player.name,
                    player.limit
                );
            });
            return Ok(other);
        }
    }
    Err(refusal)
}
