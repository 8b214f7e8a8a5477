//! The counts of a match so far: all that a checkpoint holds of its games.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::formats::GameHash;
use crate::games::{GameEnd, GameRecord, JobResult};
use crate::stats::Pentanomial;

/// The history is thinned to stay below this many points, however long the match.
const MAX_HISTORY: usize = 400;
/// A match that may stop early plays this many games, and then needs a lead of this many standard errors.
const MIN_CLEAR_GAMES: u64 = 100;
const CLEAR_STANDARD_ERRORS: f64 = 3.0;

/// The results of one encounter, from its first player's side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// Losses, draws and wins.
    pub outcomes: [u64; 3],
    pub pentanomial: Pentanomial,
    /// Those of the outcomes that belong to no pair.
    #[serde(default)]
    pub unpaired: [u64; 3],
    /// By either side.
    pub forfeits: u64,
    /// Games that repeat an earlier one, move for move and with the same player as White.
    #[serde(default)]
    pub copies: u64,
    /// Pairs whose games are the same, and no copies.
    #[serde(default)]
    pub twins: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standings {
    /// One for each encounter.
    pub tallies: Vec<Tally>,
    pub endings: BTreeMap<GameEnd, u64>,
    /// The total counts after every `stride` pairs.
    pub history: Vec<Pentanomial>,
    stride: u64,
    /// A hash of each game with its players, to tell copies.
    #[serde(default)]
    seen: BTreeSet<u64>,
}

impl Tally {
    pub fn games(&self) -> u64 {
        self.outcomes.iter().sum()
    }

    /// From the other player's side.
    pub fn flipped(mut self) -> Self {
        self.outcomes.reverse();
        self.unpaired.reverse();
        self.pentanomial.0.reverse();
        self
    }

    pub fn sum<'a>(tallies: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for tally in tallies {
            sum.outcomes = std::array::from_fn(|outcome| sum.outcomes[outcome] + tally.outcomes[outcome]);
            sum.unpaired = std::array::from_fn(|outcome| sum.unpaired[outcome] + tally.unpaired[outcome]);
            sum.pentanomial += tally.pentanomial;
            sum.forfeits += tally.forfeits;
            sum.copies += tally.copies;
            sum.twins += tally.twins;
        }
        sum
    }
}

impl Standings {
    pub fn new(encounters: usize) -> Self {
        Self {
            tallies: vec![Tally::default(); encounters],
            endings: BTreeMap::new(),
            history: Vec::new(),
            stride: 1,
            seen: BTreeSet::new(),
        }
    }

    pub fn pentanomial(&self) -> Pentanomial {
        Tally::sum(&self.tallies).pentanomial
    }

    pub fn games(&self) -> u64 {
        self.tallies.iter().map(Tally::games).sum()
    }

    /// A last game without a partner counts as a pair.
    pub fn pairs(&self) -> u64 {
        self.tallies.iter().map(|tally| tally.games().div_ceil(2)).sum()
    }

    /// Whether it is plain who is ahead. Pairs that all went the same way have no error, so any lead will do.
    pub fn is_clear(&self) -> bool {
        let counts = self.pentanomial();
        let Some((mean, variance)) = counts.moments() else { return false };
        let error = (variance / counts.pairs() as f64).sqrt();
        2 * counts.pairs() >= MIN_CLEAR_GAMES && (mean - 0.5).abs() > CLEAR_STANDARD_ERRORS * error
    }

    pub fn add_pair(&mut self, encounter: usize, pair: &JobResult) {
        let tally = &mut self.tallies[encounter];
        pair.pair_scores().for_each(|score| tally.pentanomial.add(score));
        if let [first, second] = &pair.games[..] {
            let is_new = [first, second].iter().all(|game| !self.seen.contains(&hash_of(game, encounter)));
            let mirrored = GameRecord { white_seat: second.white_seat, ..first.clone() };
            let is_twin = first.white_seat != second.white_seat
                && hash_of(&mirrored, encounter) == hash_of(second, encounter);
            tally.twins += u64::from(is_new && is_twin);
        }
        for game in &pair.games {
            tally.outcomes[game.half_points()] += 1;
            tally.unpaired[game.half_points()] += u64::from(pair.games.len() == 1);
            tally.forfeits += u64::from(game.ending.is_forfeit());
            tally.copies += u64::from(!self.seen.insert(hash_of(game, encounter)));
            *self.endings.entry(game.ending).or_default() += 1;
        }
        if self.pairs().is_multiple_of(self.stride) {
            self.history.push(self.pentanomial());
        }
        if self.history.len() >= MAX_HISTORY {
            self.stride *= 2;
            self.history.retain(|counts| counts.pairs().is_multiple_of(self.stride));
        }
    }
}

fn hash_of(game: &GameRecord, encounter: usize) -> u64 {
    let start = [game.opening.fen.as_deref().unwrap_or_default()];
    let moves =
        game.opening.moves.split_whitespace().chain(game.moves.iter().map(|played| played.uci.as_str()));
    let players = GameHash::default().with(encounter as u64).with(game.white_seat as u64);
    start.into_iter().chain(moves).fold(players, GameHash::with_text).value()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lead_is_clear_beyond_three_standard_errors_and_a_hundred_games() {
        // Of 100 pairs that are won or lost by a point, 64 wins are 2.92 errors from even and 65 are 3.14.
        for (counts, is_clear) in [
            ([0, 36, 0, 64, 0], false),
            ([0, 35, 0, 65, 0], true),
            ([0, 65, 0, 35, 0], true),
            ([0, 0, 0, 0, 49], false),
            ([0, 0, 0, 0, 50], true),
            ([0, 0, 500, 0, 0], false),
        ] {
            let tally = Tally { pentanomial: Pentanomial(counts), ..Tally::default() };
            assert_eq!(
                Standings { tallies: vec![tally], ..Standings::new(1) }.is_clear(),
                is_clear,
                "{counts:?}"
            );
        }
    }
}
