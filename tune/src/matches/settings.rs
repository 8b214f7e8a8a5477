//! What a match is: fixed when it starts, except for its length.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::formats::Tolerance;
use crate::games::{BookOrder, GameSettings, Player};
use crate::run::InputHash;
use crate::stats::Sprt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MatchSettings {
    /// The first plays each of the others.
    pub players: Vec<Player>,
    pub conditions: GameSettings,
    pub book_order: BookOrder,
    pub book_tolerance: Option<Tolerance>,
    /// Against each opponent. `None`: until the SPRT decides.
    pub games: Option<u64>,
    pub sprt: Option<Sprt>,
    pub seed: u64,
    pub pgn: Option<PathBuf>,
}

impl MatchSettings {
    pub fn opponents(&self) -> &[Player] {
        &self.players[1..]
    }

    /// With no clock, replaying an opening would only repeat its games.
    pub(super) fn is_deterministic(&self) -> bool {
        !self.players.iter().any(|player| player.limit.is_timed())
    }

    /// Tells namesakes apart, since results are kept by name.
    pub(super) fn make_names_distinct(&mut self) {
        for at in 1..self.players.len() {
            let (earlier, rest) = self.players.split_at_mut(at);
            let given = rest[0].name.clone();
            let mut names =
                [given.clone()].into_iter().chain((2..).map(|number| format!("{given} #{number}")));
            rest[0].name =
                names.find(|name| earlier.iter().all(|player| player.name != *name)).unwrap_or(given.clone());
        }
    }

    /// The files that must not change while the run lasts.
    pub(super) fn inputs(&self) -> Result<Vec<InputHash>> {
        let book = self.conditions.book.as_deref().map(InputHash::of).transpose()?;
        Ok(self.players.iter().filter_map(Player::input).chain(book).collect())
    }

    /// Refuses to count games under `wanted` together with games under these settings.
    pub(super) fn ensure_continued_by(&self, wanted: &Self) -> Result<()> {
        match self.difference(wanted) {
            Some(difference) => bail!(
                "cannot resume with other settings: {difference}\n  \
                 --resume alone continues the run as it began; for the new settings, start a new run"
            ),
            None => Ok(()),
        }
    }

    pub(super) fn difference(&self, wanted: &Self) -> Option<String> {
        if self.players.len() != wanted.players.len() {
            return Some(format!("the run has {} players, not {}", self.players.len(), wanted.players.len()));
        }
        let of_player =
            |(old, new): (&Player, &Player)| Some(format!("player {}: {}", old.name, old.difference(new)?));
        let (old, new) = (self.described(), wanted.described());
        let of_setting = |((what, old), (_, new)): (&(_, String), &(_, String))| {
            (old != new).then(|| format!("{what} was {old}, and is now {new}"))
        };
        self.players
            .iter()
            .zip(&wanted.players)
            .find_map(of_player)
            .or_else(|| old.iter().zip(&new).find_map(of_setting))
    }

    /// Every setting but the players and the length, in words.
    pub(super) fn described(&self) -> [(&'static str, String); 6] {
        let GameSettings { limit, book, rules } = &self.conditions;
        [
            ("limit", limit.to_string()),
            ("book", book.as_ref().map_or("built in".into(), |book| book.display().to_string())),
            ("book order", self.book_order.to_string()),
            ("rules", rules.to_string()),
            ("SPRT", self.sprt.map_or("none".into(), |sprt| sprt.to_string())),
            ("seed", self.seed.to_string()),
        ]
    }
}
