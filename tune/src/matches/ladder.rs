//! A ladder of outside players, against which new values must score better than the old ones do.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::summary::{Figures, Summary};
use super::verify::{Test, Verification, play_child};
use crate::games::{Backend, Player};
use crate::report::table;
use crate::run::RunDir;

const FOLDER: &str = "ladder";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ladder {
    pub opponents: Vec<Player>,
    /// Of each side against each opponent.
    pub games: u64,
}

/// The points of both sides against one opponent.
#[derive(Clone, Debug, Serialize)]
pub struct LadderRow {
    pub opponent: String,
    pub games: u64,
    pub new: f64,
    pub old: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct LadderResult {
    pub opponents: Vec<LadderRow>,
    pub total: LadderRow,
}

impl Ladder {
    pub const DEFAULT_GAMES: u64 = 200;

    pub fn copy_players(&mut self, run: &RunDir) -> Result<()> {
        for (number, player) in (1..).zip(&mut self.opponents) {
            *player = player.copied_into(&run.path().join(format!("{FOLDER}/players/{number}")))?;
        }
        Ok(())
    }

    /// Both sides meet the same openings, under the conditions of `test`. Gives the new side's games too.
    pub(super) fn play(
        &self,
        parent: &Path,
        test: &Test,
        [new, old]: [Player; 2],
        backend: &Backend,
    ) -> Result<(LadderResult, Verification)> {
        let gauntlet = |side: Player| {
            let folder = parent.join(FOLDER).join(&side.name);
            let mut settings = test.settings([side].into_iter().chain(self.opponents.clone()).collect());
            (settings.games, settings.sprt, settings.stop_when_clear) = (Some(self.games), None, false);
            settings.make_names_distinct();
            play_child(&folder, settings, backend)
        };
        let (new, old) = (gauntlet(new)?, gauntlet(old)?);
        let result = LadderResult::of(&new, &old);
        Ok((result, Verification { interrupted: false, max_games: self.games, summary: new }))
    }
}

impl LadderResult {
    pub const HEADER: [&str; 4] = ["opponent", "games", "new points", "old points"];

    fn of(new: &Summary, old: &Summary) -> Self {
        let points = |side: &Figures| side.wins.unwrap_or(0) as f64 + side.draws.unwrap_or(0) as f64 / 2.0;
        let row = |name: &str, new: &Figures, old: &Figures| LadderRow {
            opponent: name.to_owned(),
            games: new.games,
            new: points(new),
            old: points(old),
        };
        let pairs = new.opponents.iter().zip(&old.opponents);
        Self {
            opponents: pairs.map(|(new, old)| row(&new.name, &new.figures, &old.figures)).collect(),
            total: row("all", &new.total, &old.total),
        }
    }

    pub fn in_words(&self) -> String {
        let LadderRow { games, new, old, .. } = self.total;
        format!("{new} points in {games} games against the opponents, and the eval in use {old}")
    }

    pub fn objection(&self) -> Option<String> {
        (self.total.new <= self.total.old).then(|| format!("they scored {}", self.in_words()))
    }

    pub fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        self.opponents.iter().chain([&self.total]).map(|LadderRow { opponent, games, new, old }| {
            vec![opponent.clone(), games.to_string(), format!("{new:.1}"), format!("{old:.1}")]
        })
    }

    pub(super) fn table(&self) -> String {
        table::aligned(&Self::HEADER, self.rows())
    }
}
