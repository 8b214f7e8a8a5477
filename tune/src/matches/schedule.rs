//! Who meets whom, in which order, from which opening and with which colour.

use std::fmt;

use serde::{Deserialize, Serialize};

/// In each round, every encounter plays one pair of games.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Schedule {
    /// This many players, from the first on, meet all the others. `None` for a round robin.
    pub seeds: Option<usize>,
    pub next_opening: NextOpening,
    /// The earlier player of an encounter starts with Black.
    pub reversed: bool,
    /// The second game of a pair has the colours of the first.
    pub keeps_colours: bool,
}

/// When the book moves on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NextOpening {
    Round,
    Pair,
    Game,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { seeds: Some(1), next_opening: NextOpening::Round, reversed: false, keeps_colours: false }
    }
}

impl Schedule {
    /// The players of each encounter, in the order of a round.
    pub fn encounters(&self, players: usize) -> Vec<[usize; 2]> {
        let seeds = self.seeds.unwrap_or(players).min(players);
        (0..seeds).flat_map(|first| (first + 1..players).map(move |second| [first, second])).collect()
    }

    /// The two games of a pair, counted from 0 over all rounds: the opening's place in the book, and White's seat.
    pub fn games_of(&self, pair: u64, encounters: u64) -> [(u64, usize); 2] {
        [false, true].map(|is_second| {
            let opening = match self.next_opening {
                NextOpening::Round => pair / encounters,
                NextOpening::Pair => pair,
                NextOpening::Game => 2 * pair + u64::from(is_second),
            };
            (opening, usize::from(self.reversed != (is_second && !self.keeps_colours)))
        })
    }

    /// Each round takes this many openings.
    pub fn openings_a_round(&self, encounters: u64) -> u64 {
        self.games_of(encounters, encounters)[0].0
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.seeds {
            None => f.write_str("round robin")?,
            Some(1) => f.write_str("the first player against each other")?,
            Some(seeds) => write!(f, "the first {seeds} players against all")?,
        }
        f.write_str(match self.next_opening {
            NextOpening::Round => "; a new opening each round",
            NextOpening::Pair => "; a new opening each pair",
            NextOpening::Game => "; a new opening each game",
        })?;
        f.write_str(if self.reversed { "; colours reversed" } else { "" })?;
        f.write_str(if self.keeps_colours { "; colours not swapped" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeds_meet_everyone_and_the_others_only_seeds() {
        let encounters = |seeds| Schedule { seeds, ..Schedule::default() }.encounters(4);
        assert_eq!(encounters(Some(1)), [[0, 1], [0, 2], [0, 3]]);
        assert_eq!(encounters(Some(2)), [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3]]);
        assert_eq!(encounters(None), [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]]);
        assert_eq!(encounters(Some(9)), encounters(None));
    }

    #[test]
    fn openings_and_colours_follow_the_schedule() {
        let usual = Schedule::default();
        for (schedule, games, a_round) in [
            (usual, [(2, 0), (2, 1)], 1),
            (Schedule { next_opening: NextOpening::Pair, reversed: true, ..usual }, [(7, 1), (7, 0)], 3),
            (
                Schedule { next_opening: NextOpening::Game, keeps_colours: true, ..usual },
                [(14, 0), (15, 0)],
                6,
            ),
        ] {
            assert_eq!((schedule.games_of(7, 3), schedule.openings_a_round(3)), (games, a_round));
        }
    }
}
