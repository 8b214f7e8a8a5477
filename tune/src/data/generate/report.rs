//! What a generation run reports.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::{Generation, Settings, State};
use crate::games::GameEnd;
use crate::report::{BarChart, Report};
use crate::run::RunDir;
use crate::run::progress::{count, duration};

#[derive(Debug, Serialize)]
pub struct Generated {
    pub games: u64,
    pub positions: u64,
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
    pub(super) fn new(generation: &Generation, run: &RunDir) -> Self {
        let elapsed = generation.started.elapsed();
        let State { games, results: [losses, draws, wins], ref endings, ref forfeits, .. } = generation.state;
        Generated {
            games,
            positions: generation.positions(),
            wins,
            draws,
            losses,
            endings: endings.clone(),
            forfeits: forfeits.total(),
            seconds: elapsed.as_secs_f64(),
            search_share: generation.searching.div_duration_f64(elapsed)
                / generation.backend.threads() as f64,
            seed: generation.settings.seed,
            out: generation.settings.out.clone(),
            run: run.path().to_owned(),
        }
    }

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
            [self.positions, self.games, self.wins, self.draws, self.losses].map(count);
        if self.positions > 0 {
            writeln!(f, "Wrote {positions} positions from {games} games to {}", self.out.display())?;
        }
        writeln!(f, "White won {wins}, drew {draws} and lost {losses}")?;
        if self.forfeits > 0 {
            writeln!(f, "Forfeited games, which gave no positions: {}", count(self.forfeits))?;
        }
        writeln!(f, "Took {}, {:.1}% of it searching", duration(self.seconds), 100.0 * self.search_share)?;
        write!(f, "Run: {}", self.run.display())
    }
}
