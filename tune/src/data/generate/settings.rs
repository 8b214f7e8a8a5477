//! What a generation run is asked to do.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::store;
use crate::formats::output::OutputFormat;
use crate::games::{GameSettings, Player};
use crate::io::Output;
use crate::run::RunDir;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub player: Player,
    pub games: GameSettings,
    pub start: Start,
    pub random_plies: Option<u32>,
    pub positions: u64,
    pub out: PathBuf,
    pub format: OutputFormat,
    pub seed: u64,
    /// Scores the positions anew on their way to the output.
    #[serde(default)]
    pub teacher: Option<Player>,
    #[serde(default)]
    pub widen: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Start {
    #[default]
    Standard,
    /// King and rooks at home, the other pieces shuffled for each side: any engine can play it
    Chess324,
    Chess960,
    /// Chess960 with each side shuffled on its own
    Dfrc,
}

impl Settings {
    pub(super) fn store_in(&self, run: &RunDir) -> PathBuf {
        run.path().join(store::file_name(self.format))
    }

    /// Also called before the first game, to find out then whether the file can be written.
    pub(super) fn output(&self, run: Option<&RunDir>) -> Result<Output> {
        let programs =
            self.teacher.iter().chain([&self.player]).filter_map(|player| Some(player.input()?.path));
        let store = run.map(|run| self.store_in(run));
        let inputs: Vec<PathBuf> = programs.chain(self.games.book.clone()).chain(store).collect();
        Output::create(&self.out, &inputs)
    }
}
