//! One sequential test at one limit, played as a match inside the run.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::sequential::Test;
use crate::games::{Backend, BookOrder, Limit, Player};
use crate::io::progress::{self, Outlook, count};
use crate::matches::{Match, MatchSettings, Summary, play_child};
use crate::run::{Listing, Method, RunDir, Status};
use crate::stats::{Sprt, Verdict};

const FOLDERS: [&str; 2] = ["confirm", "verify"];
const LONG_SUFFIX: &str = "-long";

/// The result of a stage. As JSON, it has the keys of a match.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Played {
    pub max_games: u64,
    pub limit: String,
    #[serde(flatten)]
    pub summary: Summary,
}

impl Played {
    pub fn verdict(&self) -> Verdict {
        self.summary.verdict.unwrap_or(Verdict::Undecided)
    }

    /// "+31.0 ± 17.2 Elo in 800 games at 1+0.01 s"
    pub fn in_words(&self) -> String {
        let total = &self.summary.total;
        let games = format!("{} games at {}", count(total.games), self.limit);
        match (total.estimate.elo, total.estimate.elo_error) {
            _ if self.summary.has_only_twins() => {
                format!("no Elo, as both played the very same moves in {games},")
            }
            (Some(elo), Some(error)) => format!("{elo:+.1} ± {error:.1} Elo in {games}"),
            (Some(elo), None) => {
                format!("{elo:+.1} Elo in {games}, too few or too one-sided for an error bar")
            }
            (None, _) if total.wins > total.losses => format!("100% in {games}"),
            (None, _) => format!("0% in {games}"),
        }
    }
}

impl Test {
    /// Plays the first of `players` against the second, or continues that match.
    pub(super) fn play(
        &self,
        run: &Path,
        players: &[Player; 2],
        limit: Limit,
        is_long: bool,
        backend: &Backend,
    ) -> Result<Played> {
        let folder = self.folder(run, is_long);
        let players = players.iter().map(|player| self.seated(player, limit)).collect::<Result<_>>()?;
        let mut settings = self.settings(players, limit);
        settings.sprt = Some(match self.begun_in(&folder, &settings) {
            Some(sprt) => sprt,
            None => self.sprt(earlier_tests(run, &settings.players, is_long)),
        });
        log::info!("The gate: new against old, in at most {} games at {limit}", count(self.cap()));
        progress::expect(Outlook::OneStage);
        let summary = play_child(&folder, settings, backend)?;
        summary.warn_of_copies();
        Ok(Played { max_games: self.cap().max(summary.total.games), limit: limit.to_string(), summary })
    }

    fn folder(&self, run: &Path, is_long: bool) -> PathBuf {
        let name = FOLDERS[usize::from(self.bounds.is_some())];
        run.join(if is_long { format!("{name}{LONG_SUFFIX}") } else { name.to_owned() })
    }

    /// The most games that the first test and the second may still play.
    pub(super) fn games_left(&self, run: &Path) -> [u64; 2] {
        let [first, long] = [false, true]
            .map(|is_long| Listing::of(&self.folder(run, is_long)).map(|it| it.status).unwrap_or_default());
        let has = |status: &Status, verdict: Verdict| status.headline.verdict == Some(verdict.to_string());
        let left = |status: &Status| match has(status, Verdict::Accepted) || has(status, Verdict::Rejected) {
            true => 0,
            false => self.cap().saturating_sub(status.progress.as_ref().map_or(0, |it| it.done)),
        };
        [left(&first), if has(&first, Verdict::Rejected) { 0 } else { left(&long) }]
    }

    pub(super) fn settings(&self, players: Vec<Player>, limit: Limit) -> MatchSettings {
        MatchSettings {
            players,
            conditions: self.conditions(limit),
            book_order: BookOrder::ShuffledBackwards,
            book_tolerance: None,
            games: Some(self.cap()),
            sprt: None,
            stop_when_clear: false,
            seed: self.seed,
            pgn: None,
            options: Default::default(),
        }
    }

    /// The test in `folder`, if the `wanted` games continue it.
    fn begun_in(&self, folder: &Path, wanted: &MatchSettings) -> Option<Sprt> {
        let stored = stored_match(folder)?;
        stored.ensure_continued_by(&MatchSettings { sprt: stored.sprt, ..wanted.clone() }).ok()?;
        let verdict = Listing::of(folder).ok()?.status.headline.verdict;
        stored.sprt.filter(|sprt| self.continues(sprt, verdict == Some(Verdict::Accepted.to_string())))
    }
}

/// How often the run has begun this stage for the same two versions, under any conditions.
fn earlier_tests(run: &Path, players: &[Player], is_long: bool) -> usize {
    let is_stage =
        |name: &str| FOLDERS.iter().any(|it| name.starts_with(it)) && name.contains(LONG_SUFFIX) == is_long;
    let is_same = |(stored, now): (&Player, &Player)| {
        stored.difference(&Player { limit: stored.limit, ..now.clone() }).is_none()
    };
    let entries = fs::read_dir(run).into_iter().flatten().flatten();
    let stages = entries.filter(|entry| is_stage(&entry.file_name().to_string_lossy()));
    let matches = stages.filter_map(|entry| stored_match(&entry.path()));
    matches.filter(|stored| stored.players.iter().zip(players).all(is_same)).count()
}

fn stored_match(folder: &Path) -> Option<MatchSettings> {
    RunDir::settings_in(folder, Match::KIND).ok()
}
