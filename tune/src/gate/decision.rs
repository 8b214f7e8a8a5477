//! What the gate found and did, as JSON and as the last lines of a run.

use std::fmt;

use serde::Serialize;

use super::ladder::LadderResult;
use super::policy::Policy;
use super::stage::Played;
use super::write::Fate;
use crate::io::{from_here, quoted};
use crate::report::Report;
use crate::run::RunDir;
use crate::stats::Verdict;

/// A method flattens it into its JSON, and ends its text with it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Decision {
    /// `None` if no games were played.
    pub verdict: Option<Verdict>,
    /// The new values' Elo against the old, at the longest limit that was played.
    pub elo: Option<f64>,
    pub elo_error: Option<f64>,
    /// Whether the user's files now hold the new values.
    pub written: bool,
    /// The first test is one of these two.
    pub confirm: Option<Played>,
    pub verify: Option<Played>,
    /// The second test of search values.
    pub long: Option<Played>,
    pub ladder: Option<LadderResult>,
    /// The new values' games on the ladder.
    pub opponent: Option<Played>,
    #[serde(skip)]
    pub has_changed: bool,
    /// The flags that give an undecided test more games, for a command that has its own.
    #[serde(skip)]
    pub more_games: Option<String>,
    /// A sentence for the last line, if the engine would not play with the result.
    #[serde(skip)]
    pub caveat: Option<String>,
    #[serde(skip)]
    is_verified: bool,
    /// The run's folder and the command that resumes it, both ready for a shell.
    #[serde(skip)]
    run: String,
    #[serde(skip)]
    resume: String,
    /// `None` until the gate has decided.
    #[serde(skip)]
    fate: Option<Fate>,
}

impl Decision {
    pub(super) fn new(run: &RunDir, policy: &Policy, has_changed: bool) -> Self {
        let is_verified = policy.test.bounds.is_some();
        Self {
            has_changed,
            is_verified,
            run: quoted(from_here(run.path())),
            resume: run.resume_command(),
            ..Self::default()
        }
    }

    pub(super) fn add_first(&mut self, played: Played) {
        self.take_result_of(&played);
        *(if self.is_verified { &mut self.verify } else { &mut self.confirm }) = Some(played);
    }

    pub(super) fn add_long(&mut self, played: Played) {
        self.take_result_of(&played);
        self.long = Some(played);
    }

    pub(super) fn add_ladder(&mut self, result: LadderResult, games: Played) {
        if result.veto().is_some() {
            self.verdict = Some(Verdict::Rejected);
        }
        (self.ladder, self.opponent) = (Some(result), Some(games));
    }

    pub(super) fn close(&mut self, fate: Fate) {
        self.written = fate.is_in_use();
        self.fate = Some(fate);
    }

    fn take_result_of(&mut self, played: &Played) {
        let estimate =
            if played.summary.has_only_twins() { Default::default() } else { played.summary.total.estimate };
        (self.verdict, self.elo, self.elo_error) = (Some(played.verdict()), estimate.elo, estimate.elo_error);
    }

    /// The tests that were played, in order.
    pub fn stages(&self) -> impl Iterator<Item = &Played> {
        [&self.confirm, &self.verify, &self.long].into_iter().flatten()
    }

    pub fn games(&self) -> u64 {
        self.stages().map(|played| played.summary.total.games).sum()
    }

    /// The verdict with its Elo, what was written, and what to do next. There are none until the gate has decided.
    fn last_lines(&self) -> Vec<String> {
        let Some(fate) = &self.fate else { return Vec::new() };
        let [written, next] = fate.lines(&self.run, self.play_on().as_deref());
        vec![
            self.headline(),
            written,
            self.caveat.as_ref().map_or(next.clone(), |caveat| format!("{next} {caveat}")),
        ]
    }

    /// Opens a page.
    pub fn add_to(&self, page: &mut Report) {
        page.verdict(self.verdict.map(|verdict| verdict.to_string()).as_deref(), &self.last_lines());
    }

    fn headline(&self) -> String {
        let results: Vec<_> = self.stages().map(Played::in_words).collect();
        let verdict = match self.verdict {
            Some(Verdict::Accepted) => "Accepted",
            Some(Verdict::Rejected) => "Rejected",
            Some(Verdict::Undecided) => "Undecided",
            None if self.has_changed => {
                return "The new values are untested: no games were played.".to_owned();
            }
            None => return "No value changed, so there is nothing to test.".to_owned(),
        };
        format!("{verdict}: the new values scored {} against the old.", results.join(", and "))
    }

    fn play_on(&self) -> Option<String> {
        let flags = match (self.verdict?, self.stages().last()?) {
            (Verdict::Undecided, last) => self.more_games.clone().unwrap_or_else(|| {
                let flag = if self.is_verified { "--verify-games" } else { "--confirm-games" };
                format!("{flag} {}", last.max_games.saturating_mul(2))
            }),
            // A smaller gain than the test was sized for is not ruled out.
            (Verdict::Rejected, last) if !self.is_verified && last.verdict() == Verdict::Rejected => {
                "--verify".to_owned()
            }
            _ => return None,
        };
        Some(format!("{} {flags}", self.resume))
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.verify.iter().try_for_each(|played| writeln!(f, "{}", played.summary))?;
        self.ladder.iter().try_for_each(|ladder| writeln!(f, "{}", ladder.table()))?;
        f.write_str(&self.last_lines().join("\n"))
    }
}
