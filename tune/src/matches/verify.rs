//! The tests of tuned values: a confirming match, and the stricter SPRT of `--verify`.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Match, MatchSettings, Summary};
use crate::games::{Backend, BookOrder, GameSettings, Player};
use crate::io::progress::count;
use crate::run::{Method, Run, RunDir, is_run};
use crate::stats::{Sprt, Verdict};

/// All take the book of their seed from the far end, so a tuner with the same seed has not met the openings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    /// The new values must end ahead. The match stops early once the answer is clear.
    Confirm(ConfirmConfig),
    /// The same with no early stop, which would flatter the figure. It goes on until the backend closes it.
    Measure(ConfirmConfig),
    /// They must pass an SPRT.
    Verify(VerifyConfig),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfirmConfig {
    pub max_games: u64,
    pub conditions: GameSettings,
    pub seed: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VerifyConfig {
    pub test: VerifySettings,
    pub conditions: GameSettings,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct VerifySettings {
    pub sprt: Sprt,
    pub max_games: u64,
}

/// The result of a test. As JSON, it has the keys of a match.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verification {
    /// Always false, since an interrupted test has no result. Scripts may still read the key.
    pub interrupted: bool,
    pub max_games: u64,
    #[serde(flatten)]
    pub summary: Summary,
}

impl Test {
    pub fn conditions(&self) -> &GameSettings {
        match self {
            Self::Confirm(confirm) | Self::Measure(confirm) => &confirm.conditions,
            Self::Verify(verify) => &verify.conditions,
        }
    }

    pub(super) fn settings(&self, players: Vec<Player>) -> MatchSettings {
        let (max_games, sprt, seed) = match self {
            Self::Confirm(confirm) | Self::Measure(confirm) => (confirm.max_games, None, confirm.seed),
            Self::Verify(VerifyConfig { test, seed, .. }) => (test.max_games, Some(test.sprt), *seed),
        };
        MatchSettings {
            players,
            conditions: self.conditions().clone(),
            book_order: BookOrder::ShuffledBackwards,
            book_tolerance: None,
            games: Some(max_games),
            sprt,
            stop_when_clear: matches!(self, Self::Confirm(_)),
            seed,
            pgn: None,
            options: Default::default(),
        }
    }

    /// Plays `new` against `old` as a match in `parent/confirm` or `parent/verify`, or continues that match.
    pub fn play(&self, parent: &Path, new: Player, old: Player, backend: &Backend) -> Result<Verification> {
        let settings = self.settings(vec![new, old]);
        let max_games = settings.games.unwrap_or_default();
        let folder = match self {
            Self::Confirm(_) => {
                log::info!("Confirming the new values, in at most {} games", count(max_games));
                "confirm"
            }
            Self::Measure(_) => "confirm",
            Self::Verify(_) => "verify",
        };
        let summary = play_child(&parent.join(folder), settings, backend)?;
        summary.warn_of_copies();
        Ok(Verification { interrupted: false, max_games, summary })
    }
}

/// Plays a match that is a part of another run, or continues the one in `folder`.
pub fn play_child(folder: &Path, mut wanted: MatchSettings, backend: &Backend) -> Result<Summary> {
    if is_run(folder) {
        let stored: MatchSettings = RunDir::open(folder, Match::KIND)?.settings()?;
        if stored.ensure_continued_by(&wanted).is_ok() {
            wanted.games = wanted.games.max(stored.games);
            return Run::resume(folder, |run, stored, state| {
                Match::resumed(run, stored, state, wanted, backend)
            })?
            .complete();
        }
        // The parent went on and has other values now. The old match says nothing about them.
        let numbered = (1..).map(|number| format!("{}-{number}", folder.display()));
        let aside = numbered.into_iter().find(|path| !Path::new(path).exists()).unwrap_or_default();
        std::fs::rename(folder, aside).with_context(|| format!("cannot move {}", folder.display()))?;
    }
    Run::start_at(folder, Match::new(wanted, backend)?)?.complete()
}

impl Verification {
    pub fn is_ahead(&self) -> bool {
        self.summary.total.wins > self.summary.total.losses
    }

    /// Why the new values should not be written back.
    pub fn objection(&self) -> Option<String> {
        let (passed, reason) = match self.summary.verdict {
            Some(verdict) => (verdict == Verdict::Accepted, "the new values did not pass --verify"),
            None => (self.is_ahead(), "the new values were not ahead in the confirming match"),
        };
        (!passed).then(|| reason.to_owned())
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.summary)?;
        match self.summary.verdict {
            Some(Verdict::Accepted) => write!(f, "The new values passed."),
            Some(Verdict::Rejected) => write!(f, "The new values failed."),
            Some(Verdict::Undecided) => {
                let (games, test) = (self.summary.total.games, self.summary.run.clone().unwrap_or_default());
                let more = self.max_games.max(2 * games);
                writeln!(f, "Undecided after {} games.", count(games))?;
                write!(f, "  To continue the test: tune match --resume {} --games {more}", test.display())
            }
            None => Ok(()),
        }
    }
}
