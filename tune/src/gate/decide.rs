//! From a proposal to a decision: the games, the verdict and the write.

use anyhow::Result;

use super::decision::Decision;
use super::policy::Policy;
use super::write::write_back;
use crate::games::{Backend, Limit, Player};
use crate::run::RunDir;
use crate::stats::Verdict;
use crate::subject::{Snapshot, Version};

pub struct Gate<'a> {
    pub run: &'a RunDir,
    pub backend: &'a Backend,
    /// It has the old version.
    pub snapshot: &'a Snapshot,
    pub policy: &'a Policy,
}

impl Gate<'_> {
    /// Plays the test or continues it, and writes the `new` version if it is accepted. An `objection` is the method's own
    /// reason not to write. No games are spent then, unless `--force` overrides it.
    pub fn decide(&self, new: &Version, mut objection: Option<String>) -> Result<Decision> {
        let Self { run, snapshot: snapshot @ Snapshot { subject, old, .. }, policy, .. } = *self;
        subject.save_result(run, old, new)?;
        let sides = [("new", new, &*run.new_dir()), ("old", old, &*run.old_dir())];
        let players = snapshot.can_play().then(|| snapshot.players(sides, Limit::Depth(1))).transpose()?;
        let mut decision = Decision::new(run, policy, old.differs_from(new));
        if decision.has_changed && policy.plays_games() && (objection.is_none() || policy.force) {
            let of_games = match &players {
                Some(players) => self.play(players, old.differs_in_search_from(new), &mut decision)?,
                None => Some("no games can test them, as tune.toml names no `engine`".to_owned()),
            };
            objection = objection.or(of_games);
        }
        decision.close(write_back(subject, run, [old, new], policy, objection)?);
        Ok(decision)
    }

    /// `players` are the new and the old. Gives the reason not to write, if the games have one.
    fn play(
        &self,
        players: &[Player; 2],
        changes_search: bool,
        decision: &mut Decision,
    ) -> Result<Option<String>> {
        let (run, backend, mut test) = (self.run.path(), self.backend, self.policy.test.clone());
        let limit = test.prepare(&players[1], backend)?.limit;
        decision.add_first(test.play(run, players, limit, false, backend)?);
        let is_accepted = |decision: &Decision| decision.verdict == Some(Verdict::Accepted);
        if let Some(long) = test.long_limit(limit, changes_search).filter(|_| is_accepted(decision)) {
            decision.add_long(test.play(run, players, long, true, backend)?);
        }
        if let Some(ladder) =
            self.policy.ladder.as_ref().filter(|_| is_accepted(decision) || self.policy.force)
        {
            let (result, games) = ladder.play(run, &test, players, limit, backend)?;
            let veto = result.veto();
            decision.add_ladder(result, games);
            if veto.is_some() {
                return Ok(veto);
            }
        }
        Ok(match decision.verdict {
            Some(Verdict::Accepted) => None,
            Some(Verdict::Rejected) => Some("the games speak against a gain".to_owned()),
            _ => Some("the games ended before they showed a gain".to_owned()),
        })
    }
}
