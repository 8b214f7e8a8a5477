//! The gate before a write-back: new values must beat the old ones in games.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use temper_params::ParamSet;

use super::ladder::{Ladder, LadderResult};
use super::verify::{Test, Verification};
use crate::games::{Backend, Limit, Player, Program};
use crate::io::progress::count;
use crate::project::outside::{Source, Tuning};
use crate::project::{self, ParamsHome, SavedPlayer, WritePolicy};
use crate::run::RunDir;

/// The folder that values go to, and what writes them there unless it is given a reason not to.
type Destination<'a> = (&'a Path, &'a dyn Fn(Option<&str>) -> Result<bool>);

pub struct Gate<'a> {
    pub run: &'a RunDir,
    pub backend: &'a Backend,
    /// Where the values go. With `None` they stay in the run folder, as another engine's do.
    pub home: Option<&'a ParamsHome>,
    pub policy: WritePolicy,
    /// `None` plays no games. `--force` drops a confirming match, but not an SPRT.
    pub test: Option<Test>,
    /// Played after the test, under its conditions.
    pub ladder: Option<Ladder>,
    /// The method's own reason not to write. No games are spent then, unless `--force` overrides it.
    pub objection: Option<String>,
}

/// What the gate found and did. A method flattens it into its JSON, and ends its text with it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Decision {
    /// Of the new values against the old.
    pub elo: Option<f64>,
    pub elo_error: Option<f64>,
    /// Whether the parameter folder now holds the new values.
    pub written: bool,
    pub confirm: Option<Verification>,
    pub verify: Option<Verification>,
    pub ladder: Option<LadderResult>,
    /// The new values' games on the ladder.
    pub opponent: Option<Verification>,
    /// Whether values changed and no game tested them.
    #[serde(skip)]
    pub is_untested: bool,
    /// The last lines of the text. They are empty until the gate has decided.
    #[serde(skip)]
    closing: String,
}

impl Gate<'_> {
    /// For our own engine.
    pub fn decide(self, new: &ParamSet, old: &ParamSet) -> Result<Decision> {
        let limit = self.test.as_ref().map_or(Limit::Depth(1), |test| test.conditions().limit);
        self.decide_between(
            Player::temper("new", new.clone(), limit),
            Player::temper("old", old.clone(), limit),
        )
    }

    /// Plays the test or continues it, at its own limit, and writes the new values back if they pass.
    pub fn decide_between(self, new: Player, old: Player) -> Result<Decision> {
        let (run, policy, has_changed) = (self.run, self.policy, old.difference(&new).is_some());
        let players = Some([new.clone(), old.clone()]);
        match (&old.program, &new.program, self.home) {
            (Program::Temper(old), Program::Temper(new), Some(home)) => {
                project::save_result(home, run, old, new)?;
                let write = |guard: Option<&str>| project::write_back(home, run, old, new, policy, guard);
                return self.judge(players, has_changed, Some((home.dir(), &write)));
            }
            (Program::Temper(old), Program::Temper(new), None) => run.save_sets(old, new)?,
            _ => save_players(run, [&new, &old])?,
        }
        self.judge(players, has_changed, None)
    }

    /// For an engine that is tuned in its source. `options` are the UCI options of the new player and of the old.
    pub fn decide_source(
        self,
        tuning: &Tuning,
        new: &Source,
        options: [Vec<(String, String)>; 2],
    ) -> Result<Decision> {
        let (run, policy, project, old) = (self.run, self.policy, &tuning.workshop.project, &tuning.old);
        project.save_result(run, old, new)?;
        let has_changed = old.files != new.files || options[0] != options[1];
        let mut players = None;
        if tuning.can_play() {
            let builds = [(new.files.clone(), run.new_dir()), (old.files.clone(), run.old_dir())];
            let built = tuning.workshop.build_players(&builds)?;
            let [new, old] = [(0, "new"), (1, "old")].map(|(at, name)| Player {
                options: options[at].clone(),
                ..built[at].clone().player(name, Limit::Depth(1))
            });
            save_players(run, [&new, &old])?;
            players = Some([new, old]);
        }
        let write = |guard: Option<&str>| project.write_back(run, [old, new], policy, guard);
        self.judge(players, has_changed, Some((project.root(), &write)))
    }

    /// `players` are the new and the old.
    fn judge(
        self,
        players: Option<[Player; 2]>,
        has_changed: bool,
        destination: Option<Destination>,
    ) -> Result<Decision> {
        let Self { run, backend, policy, test, ladder, mut objection, .. } = self;
        let can_pass = |objection: &Option<String>| objection.is_none() || policy.force;
        let is_wanted = |test: &Test| !matches!(test, Test::Confirm(_)) || !policy.force;
        let mut decision = Decision::default();
        let mut strength = match has_changed {
            true => "The strength of the new values is untested: no games were played.".to_owned(),
            false => "No value changed, so there is nothing to test.".to_owned(),
        };
        let test = test.filter(|test| has_changed && can_pass(&objection) && is_wanted(test));
        if let Some((test, players)) = test.zip(players) {
            let limit = test.conditions().limit;
            let [new, old] = players.map(|player| Player { limit, ..player });
            let played = test.play(run.path(), new.clone(), old.clone(), backend)?;
            objection = objection.or(played.objection());
            let estimate = played.summary.total.estimate;
            (decision.elo, decision.elo_error) = (estimate.elo, estimate.elo_error);
            strength = in_words(&played, limit);
            match test {
                Test::Confirm(_) | Test::Measure(_) => decision.confirm = Some(played),
                Test::Verify(_) => decision.verify = Some(played),
            }
            if let Some(ladder) = ladder.filter(|_| can_pass(&objection)) {
                let (result, games) = ladder.play(run.path(), &test, [new, old], backend)?;
                objection = objection.or(result.objection());
                (decision.ladder, decision.opponent) = (Some(result), Some(games));
            }
        }
        let mut fate = "The values were not written back; they are in the run folder.".to_owned();
        if let Some((folder, write)) = destination {
            decision.written = write(objection.as_deref())?;
            if decision.written {
                fate = format!("The values were written to {}.", folder.display());
            } else if let Some(objection) = objection.filter(|_| !policy.force) {
                fate = format!("The values were not written back: {objection}.");
            }
        }
        decision.is_untested = has_changed && decision.confirm.is_none() && decision.verify.is_none();
        decision.closing = if has_changed { format!("{strength}\n{fate}") } else { strength };
        Ok(decision)
    }
}

/// So that `RUN/new` and `RUN/old` can play, as they do for our own engine.
fn save_players(run: &RunDir, players: [&Player; 2]) -> Result<()> {
    let folders = players.into_iter().zip([run.new_dir(), run.old_dir()]);
    folders.filter_map(|(player, dir)| Some(SavedPlayer::of(player)?.save(&dir))).collect()
}

fn in_words(played: &Verification, limit: Limit) -> String {
    let total = &played.summary.total;
    let games = format!("{} games at {limit}", count(total.games));
    match (total.estimate.elo, total.estimate.elo_error) {
        (Some(elo), Some(error)) => {
            let reading = match elo {
                _ if elo.abs() <= error => "That is within the error, so it may be chance.",
                0.0.. => "That gain is beyond the error.",
                _ => "That loss is beyond the error.",
            };
            format!("New against old: {elo:+.1} ± {error:.1} Elo in {games}. {reading}")
        }
        (Some(elo), None) => {
            format!("New against old: {elo:+.1} Elo in {games}, too few or too one-sided for an error bar.")
        }
        (None, _) => {
            let outcome = if played.is_ahead() { "won" } else { "lost" };
            format!("New against old: the new values {outcome} all {games}, so the Elo is undefined.")
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.verify.iter().try_for_each(|verification| writeln!(f, "{verification}"))?;
        self.ladder.iter().try_for_each(|ladder| f.write_str(&ladder.table()))?;
        f.write_str(&self.closing)
    }
}
