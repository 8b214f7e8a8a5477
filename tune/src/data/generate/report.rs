//! What a generation run reports.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::settings::Settings;
use crate::games::GameEnd;
use crate::io::progress::{count, duration};
use crate::report::{BarChart, Report};

#[derive(Debug, Serialize)]
pub struct Generated {
    pub games: u64,
    /// From the games.
    pub positions: u64,
    /// In the output, widened ones included.
    pub written: u64,
    pub teacher: Option<String>,
    /// Games, from White's side.
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    pub endings: BTreeMap<GameEnd, u64>,
    /// Forfeited games give no positions.
    pub forfeits: u64,
    /// Since the last resume, as is `search_share`.
    pub seconds: f64,
    /// The time spent in the searches of counted games, over the time that all threads had.
    pub search_share: f64,
    pub seed: u64,
    pub out: PathBuf,
    pub run: PathBuf,
}

impl Generated {
    pub(super) fn page(&self, settings: &Settings) -> Report {
        let book = settings.games.book.as_ref().map(|book| book.display().to_string());
        let results = [("White wins", self.wins), ("draw", self.draws), ("Black wins", self.losses)];
        let results = results.map(|(name, games)| (name.to_owned(), games as f64));
        let endings = self.endings.iter().map(|(ending, &games)| (ending.to_string(), games as f64));
        let mut page = Report::new("Self-play data");
        page.preformatted(&self.to_string())
            .facts([
                ("Player", format!("{}, {}", settings.player.name, settings.player.limit)),
                ("Starts", book.unwrap_or_else(|| format!("{:?}", settings.start))),
                ("Rules", settings.games.rules.to_string()),
                ("Seed", self.seed.to_string()),
            ])
            .bar_chart(&BarChart::new("Results", "games", results))
            .bar_chart(&BarChart::new("How games ended", "games", endings));
        page
    }
}

impl fmt::Display for Generated {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [positions, games, wins, draws, losses] =
            [self.written, self.games, self.wins, self.draws, self.losses].map(count);
        if self.written > 0 {
            writeln!(f, "Wrote {positions} positions from {games} games to {}", self.out.display())?;
        }
        self.teacher.iter().try_for_each(|teacher| writeln!(f, "Teacher: {teacher}"))?;
        writeln!(f, "White won {wins}, drew {draws} and lost {losses}")?;
        if self.forfeits > 0 {
            writeln!(f, "Forfeited games, which gave no positions: {}", count(self.forfeits))?;
        }
        writeln!(f, "Took {}, {:.1}% of it searching", duration(self.seconds), 100.0 * self.search_share)?;
        write!(f, "Run: {}", self.run.display())
    }
}
