//! A ladder of outside players. It vetoes new values that score clearly worse against them than the old ones do.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::sequential::Test;
use super::stage::Played;
use crate::games::{Backend, Limit, Player};
use crate::matches::{Figures, Summary, play_child};
use crate::report::table;
use crate::run::RunDir;
use crate::stats::Z_95;

const FOLDER: &str = "ladder";
/// In points squared.
const USUAL_PAIR_VARIANCE: f64 = 0.33;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ladder {
    pub opponents: Vec<Player>,
    /// The games that each side plays against each opponent.
    pub games: u64,
}

/// The points of both sides against one opponent.
#[derive(Clone, Debug, Serialize)]
pub struct LadderRow {
    pub opponent: String,
    pub games: u64,
    pub new: f64,
    pub old: f64,
    /// Half the width of the 95% interval of their difference.
    pub error: f64,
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
            player.copy_into(&run.path().join(format!("{FOLDER}/players/{number}")))?;
        }
        Ok(())
    }

    pub(super) fn total_games(&self) -> u64 {
        2 * self.games * self.opponents.len() as u64
    }

    /// Both sides meet the same openings, under the conditions of `test`. Gives the new side's games too.
    pub(super) fn play(
        &self,
        parent: &Path,
        test: &Test,
        [new, old]: &[Player; 2],
        limit: Limit,
        backend: &Backend,
    ) -> Result<(LadderResult, Played)> {
        let gauntlet = |side: &Player| {
            let folder = parent.join(FOLDER).join(&side.name);
            let mut settings = test.settings(
                [test.seated(side, limit)?].into_iter().chain(self.opponents.clone()).collect(),
                limit,
            );
            settings.games = Some(self.games);
            settings.make_names_distinct();
            play_child(&folder, settings, backend)
        };
        let (new, old) = (gauntlet(new)?, gauntlet(old)?);
        let result = LadderResult::of(&new, &old);
        Ok((result, Played { max_games: self.games, limit: limit.to_string(), summary: new }))
    }
}

impl LadderResult {
    pub const HEADER: [&str; 5] = ["opponent", "games", "new points", "old points", "error"];

    fn of(new: &Summary, old: &Summary) -> Self {
        let points = |side: &Figures| side.wins.unwrap_or(0) as f64 + side.draws.unwrap_or(0) as f64 / 2.0;
        // Of the sum of a side's points. One more pair of the usual spread keeps a few equal pairs from giving none.
        let variance = |side: &Figures| {
            let per_pair = side.pentanomial.moments().map_or(0.0, |(_, variance)| 4.0 * variance);
            side.pentanomial.pairs() as f64 * per_pair + USUAL_PAIR_VARIANCE
        };
        let row = |name: &str, new: &Figures, old: &Figures| LadderRow {
            opponent: name.to_owned(),
            games: new.games,
            new: points(new),
            old: points(old),
            error: Z_95 * (variance(new) + variance(old)).sqrt(),
        };
        let pairs = new.opponents.iter().zip(&old.opponents);
        Self {
            opponents: pairs.map(|(new, old)| row(&new.name, &new.figures, &old.figures)).collect(),
            total: row("all", &new.total, &old.total),
        }
    }

    pub fn in_words(&self) -> String {
        let LadderRow { games, new, old, error, .. } = self.total;
        format!(
            "{new} points in {games} games against the opponents, and the eval in use {old}; the error of the difference is {error:.1}"
        )
    }

    pub fn veto(&self) -> Option<String> {
        (self.total.new + self.total.error < self.total.old)
            .then(|| format!("they scored {}", self.in_words()))
    }

    pub fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        self.opponents.iter().chain([&self.total]).map(|LadderRow { opponent, games, new, old, error }| {
            vec![
                opponent.clone(),
                games.to_string(),
                format!("{new:.1}"),
                format!("{old:.1}"),
                format!("±{error:.1}"),
            ]
        })
    }

    pub(super) fn table(&self) -> String {
        table::aligned(&Self::HEADER, self.rows())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::Pentanomial;

    #[test]
    fn only_a_loss_beyond_the_error_is_vetoed() {
        // Each side has 100 pairs of 1.5 or 0.5 points, so the error of their difference is about 1.96 √50 points.
        let side = |pairs_won: u64| {
            let mut summary = Summary::of_counts(Pentanomial([0, 100 - pairs_won, 0, pairs_won, 0]));
            (summary.total.wins, summary.total.draws) = (Some(pairs_won), Some(100));
            summary
        };
        let is_vetoed = |pairs_won| LadderResult::of(&side(pairs_won), &side(50)).veto().is_some();
        assert_eq!([70, 50, 37, 36].map(is_vetoed), [false, false, false, true]);
    }
}
