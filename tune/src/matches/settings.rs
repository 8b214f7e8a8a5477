//! What a match is: fixed when it starts, except for its length.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::Schedule;
use crate::formats::Tolerance;
use crate::games::{BookOrder, BookSelection, GameSettings, Player};
use crate::io::is_same_file;
use crate::run::ensure_kept;
use crate::stats::Sprt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MatchSettings {
    pub players: Vec<Player>,
    pub conditions: GameSettings,
    pub book_order: BookOrder,
    pub book_tolerance: Option<Tolerance>,
    /// In each encounter. `None`: until the SPRT decides.
    pub games: Option<u64>,
    pub sprt: Option<Sprt>,
    /// Ends the match once it is plain who is ahead.
    #[serde(default)]
    pub stop_when_clear: bool,
    pub seed: u64,
    pub pgn: Option<PathBuf>,
    #[serde(default)]
    pub options: MatchOptions,
}

/// What few matches vary.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MatchOptions {
    pub schedule: Schedule,
    pub book: BookSelection,
    pub stop_on: StopOn,
    /// Gets the last position of each game.
    pub epd: Option<PathBuf>,
    /// The result so far is shown after each so many games.
    pub print_every: Option<u64>,
    /// A game that ends between two checkpoints survives a kill too.
    pub keeps_each_game: bool,
}

/// The misbehaviour that ends a match early.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopOn {
    #[default]
    Forfeits,
    Crash,
    Nothing,
}

impl MatchSettings {
    pub(super) fn encounters(&self) -> Vec<[usize; 2]> {
        self.options.schedule.encounters(self.players.len())
    }

    /// The PGN and the EPD.
    pub(super) fn outputs(&self) -> [&Option<PathBuf>; 2] {
        [&self.pgn, &self.options.epd]
    }

    /// Refuses to write into the book or a program.
    pub fn ensure_not_an_input(&self, output: &Path) -> Result<()> {
        let programs = self.players.iter().filter_map(|player| Some(player.input()?.path));
        ensure!(
            !programs.chain(self.conditions.book.clone()).any(|input| is_same_file(&input, output)),
            "{} is also an input of the match, and writing to it would spoil it\n  give the output another name",
            output.display()
        );
        Ok(())
    }

    /// With no clock, replaying an opening would only repeat its games.
    pub(super) fn is_deterministic(&self) -> bool {
        !self.players.iter().any(|player| player.limit.is_timed())
    }

    /// Tells namesakes apart, since results are kept by name.
    pub fn make_names_distinct(&mut self) {
        for at in 1..self.players.len() {
            let (earlier, rest) = self.players.split_at_mut(at);
            let given = rest[0].name.clone();
            let mut names =
                [given.clone()].into_iter().chain((2..).map(|number| format!("{given} #{number}")));
            rest[0].name =
                names.find(|name| earlier.iter().all(|player| player.name != *name)).unwrap_or(given.clone());
        }
    }

    /// Refuses to count games under `wanted` together with games under these settings.
    pub fn ensure_continued_by(&self, wanted: &Self) -> Result<()> {
        ensure_kept("the number of players", &self.players.len(), Some(&wanted.players.len()))?;
        for ((what, old), (_, new)) in self.described().iter().zip(&wanted.described()) {
            ensure_kept(what, old, Some(new))?;
        }
        self.players.iter().zip(&wanted.players).try_for_each(|(old, new)| ensure_same_player(old, new))
    }

    /// Every setting but the players and the length, in words.
    pub(super) fn described(&self) -> [(&'static str, String); 8] {
        let GameSettings { limit, book, rules } = &self.conditions;
        [
            ("limit", limit.to_string()),
            ("book", book.as_ref().map_or("built in".into(), |book| book.display().to_string())),
            ("book order", self.book_order.to_string()),
            ("openings used", self.options.book.to_string()),
            ("schedule", self.options.schedule.to_string()),
            ("rules", rules.to_string()),
            ("SPRT", self.sprt.map_or("none".into(), |sprt| sprt.to_string())),
            ("seed", self.seed.to_string()),
        ]
    }
}

/// Refuses a player that was typed with `--resume`, unless it is the run's own.
pub fn ensure_same_player(stored: &Player, typed: &Player) -> Result<()> {
    let Some(difference) = stored.difference(typed) else { return Ok(()) };
    bail!(
        "cannot resume with another player {}: {difference}\n  for other players, start a new run",
        stored.name
    )
}
