//! Who forfeited and how, and when that is too much to go on.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::JobResult;
use crate::games::referee::GameEnd;

/// A run stops once a player has forfeited this many games...
const MANY: u64 = 10;
/// ...and more than one in this many of its games.
const TOLERATED_ONE_IN: u64 = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Forfeits(BTreeMap<String, Conduct>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Conduct {
    games: u64,
    forfeits: BTreeMap<GameEnd, u64>,
    last: String,
}

impl Forfeits {
    /// Counts all of `result`, whose seats are called `names`. The error means that the results
    /// now measure a fault rather than chess, and the run should stop.
    pub fn record(&mut self, names: [&str; 2], result: &JobResult) -> Result<()> {
        let distinct = if names[0] == names[1] { &names[..1] } else { &names[..] };
        for &name in distinct {
            self.0.entry(name.to_owned()).or_default().games += result.games.len() as u64;
        }
        let mut culprits = Vec::new();
        for game in &result.games {
            let Some(seat) = game.forfeited_by() else { continue };
            let conduct = self.0.entry(names[seat].to_owned()).or_default();
            *conduct.forfeits.entry(game.ending).or_default() += 1;
            conduct.last = game.fault.clone().unwrap_or_default();
            culprits.push(names[seat]);
        }
        for name in culprits {
            let conduct = &self.0[name];
            if conduct.total() >= MANY && conduct.total() * TOLERATED_ONE_IN > conduct.games {
                bail!("too many forfeits: {name} {conduct}\n  {}", conduct.remedy());
            }
        }
        Ok(())
    }

    pub fn total(&self) -> u64 {
        self.0.values().map(Conduct::total).sum()
    }

    /// The counts of each player that has forfeited.
    pub fn by_player(&self) -> BTreeMap<String, BTreeMap<GameEnd, u64>> {
        self.culprits().map(|(name, conduct)| (name.clone(), conduct.forfeits.clone())).collect()
    }

    fn culprits(&self) -> impl Iterator<Item = (&String, &Conduct)> {
        self.0.iter().filter(|(_, conduct)| conduct.total() > 0)
    }
}

impl Conduct {
    fn total(&self) -> u64 {
        self.forfeits.values().sum()
    }

    fn remedy(&self) -> &'static str {
        match self.forfeits.iter().max_by_key(|(_, count)| **count) {
            Some((GameEnd::TimeLoss, _)) => "allow more time with --tc or --time-margin, or lower --threads",
            Some((GameEnd::Hang, _)) => "if it is only slow, raise --move-timeout",
            _ => "fix the engine, and start a new run",
        }
    }
}

impl fmt::Display for Conduct {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kinds: Vec<_> =
            self.forfeits.iter().map(|(ending, count)| format!("{ending}: {count}")).collect();
        let (total, games, last) = (self.total(), self.games, &self.last);
        write!(f, "forfeited {total} of {games} games ({}) and was restarted; ", kinds.join(", "))?;
        write!(f, "the last time, it {last}")
    }
}

/// One line for each player that has forfeited.
impl fmt::Display for Forfeits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lines: Vec<_> = self.culprits().map(|(name, conduct)| format!("{name} {conduct}")).collect();
        f.write_str(&lines.join("\n"))
    }
}
