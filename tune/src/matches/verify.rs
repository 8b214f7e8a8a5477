//! The SPRT that tuned values must pass before they replace the old ones.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use temper_params::ParamSet;

use super::run::COMMAND;
use super::{Match, MatchSettings, Summary};
use crate::games::{Backend, BookOrder, GameSettings, Player, Program};
use crate::run::RunDir;
use crate::run::progress::count;
use crate::stats::{Sprt, Verdict};

const FOLDER: &str = "verify";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct VerifySettings {
    pub sprt: Sprt,
    pub max_games: u64,
}

/// All that a method which plays no games of its own needs, to test its result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VerifyConfig {
    pub test: VerifySettings,
    pub conditions: GameSettings,
    pub seed: u64,
}

impl VerifyConfig {
    /// Plays the set `new` against `old`, or continues that match.
    pub fn play(
        &self,
        run_dir: &Path,
        new: &ParamSet,
        old: &ParamSet,
        backend: &Backend,
    ) -> Result<Verification> {
        let player = |name, set: &ParamSet| Player::temper(name, set.clone(), self.conditions.limit);
        verify(
            run_dir,
            player("new", new),
            player("old", old),
            &self.conditions,
            &self.test,
            self.seed,
            backend,
        )
    }
}

/// As JSON, it has the keys of a match.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verification {
    #[serde(skip)]
    pub verdict: Verdict,
    pub interrupted: bool,
    pub max_games: u64,
    #[serde(flatten)]
    pub summary: Summary,
    /// The tuning run, if its values are ours and so can be applied.
    #[serde(skip)]
    adoptable: Option<PathBuf>,
}

/// Plays `new` against `old` as a match in `run_dir/verify`, or continues that match.
///
/// It takes the book of `seed` from the far end, so a tuner that used the same seed has seen none of the openings.
pub fn verify(
    run_dir: &Path,
    new: Player,
    old: Player,
    conditions: &GameSettings,
    settings: &VerifySettings,
    seed: u64,
    backend: &Backend,
) -> Result<Verification> {
    let adoptable = matches!(new.program, Program::Temper(_)).then(|| run_dir.to_owned());
    let wanted = MatchSettings {
        players: vec![new, old],
        conditions: conditions.clone(),
        book_order: BookOrder::ShuffledBackwards,
        book_tolerance: None,
        games: Some(settings.max_games),
        sprt: Some(settings.sprt),
        seed,
        pgn: None,
    };
    let mut test = open(&run_dir.join(FOLDER), wanted)?;
    let summary = test.play(backend)?;
    let verdict = summary.verdict.unwrap_or(Verdict::Undecided);
    Ok(Verification {
        verdict,
        interrupted: !test.is_finished(),
        max_games: settings.max_games,
        summary,
        adoptable,
    })
}

fn open(folder: &Path, wanted: MatchSettings) -> Result<Match> {
    if folder.join("settings.json").exists() {
        let stored: MatchSettings = RunDir::open(folder, COMMAND)?.settings()?;
        if stored.difference(&wanted).is_none() {
            let games = stored.games.max(wanted.games);
            return Match::resume(folder, |stored| Ok(MatchSettings { games, ..stored.clone() }));
        }
        // The run went on and has other values now. The old test says nothing about them.
        let aside = (1..)
            .map(|number| folder.with_file_name(format!("{FOLDER}-{number}")))
            .find(|path| !path.exists());
        std::fs::rename(folder, aside.unwrap_or_default())
            .with_context(|| format!("cannot move {}", folder.display()))?;
    }
    Match::start(wanted, |command| RunDir::create_at(folder, command))
}

impl Verification {
    /// Why the new values should not be written back.
    pub fn objection(&self) -> Option<String> {
        (self.verdict != Verdict::Accepted).then(|| "the new values did not pass --verify".to_owned())
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.summary)?;
        let games = self.summary.total.games;
        match self.verdict {
            Verdict::Accepted => return write!(f, "The new values passed."),
            Verdict::Rejected => write!(f, "The new values failed, and stay in the run folder.")?,
            Verdict::Undecided => {
                write!(f, "Undecided after {} games; the new values stay in the run folder.", count(games))?;
                let test = self.summary.run.clone().unwrap_or_default();
                let more = self.max_games.max(2 * games);
                write!(f, "\n  To continue the test: tune match --resume {} --games {more}", test.display())?;
            }
        }
        self.adoptable
            .iter()
            .try_for_each(|run| write!(f, "\n  To adopt the values:  tune params apply {}", run.display()))
    }
}
