//! Every player's score and rating, and the cross table.

use std::fmt;

use serde::Serialize;

use super::standings::Tally;
use crate::io::progress::count;
use crate::report::table;
use crate::stats::{Encounter, MAX_RATED_GROUP, rate_field};

/// A larger cross table fits no screen. JSON has it at any size.
const MAX_CROSS_TABLE: usize = 24;

/// The players, best first.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Ranking(pub Vec<Standing>);

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Standing {
    pub rank: usize,
    #[serde(flatten)]
    pub record: Record,
    /// Above the average of its group.
    pub elo: Option<f64>,
    pub elo_error: Option<f64>,
    /// With a perfect score the games show only how strong it is at least; with no point, at most.
    pub bound: Option<Bound>,
    /// Ratings can be compared only among players that a chain of games links.
    pub group: Option<usize>,
    /// Its row of the cross table.
    pub opponents: Vec<Record>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    Lower,
    Upper,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Record {
    pub name: String,
    pub games: u64,
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    pub points: f64,
}

impl Record {
    fn new(name: &str, tally: &Tally) -> Self {
        let [losses, draws, wins] = tally.outcomes;
        let points = wins as f64 + draws as f64 / 2.0;
        Self { name: name.to_owned(), games: tally.games(), wins, draws, losses, points }
    }
}

impl Ranking {
    /// Each tally is from the side of the first of its two players.
    pub(super) fn new(names: &[&str], results: &[([usize; 2], Tally)]) -> Self {
        let (mut rows, mut encounters) = (vec![Vec::new(); names.len()], Vec::new());
        for &(players @ [first, second], tally) in results {
            encounters.push(Encounter { players, pairs: tally.pentanomial, singles: tally.unpaired });
            rows[first].push((second, tally));
            rows[second].push((first, tally.flipped()));
        }
        let ratings = rate_field(names.len(), &encounters);
        let standing = |player: usize| {
            let (name, row, rating) = (names[player], &rows[player], ratings[player]);
            let record = Record::new(name, &Tally::sum(row.iter().map(|(_, tally)| tally)));
            let bound = rating.and_then(|_| {
                [(record.wins, Bound::Lower), (record.losses, Bound::Upper)]
                    .into_iter()
                    .find_map(|(games, bound)| (games == record.games).then_some(bound))
            });
            Standing {
                rank: 0,
                record,
                elo: rating.map(|it| it.elo),
                elo_error: rating.map(|it| it.error),
                bound,
                group: rating.map(|it| it.group),
                opponents: row.iter().map(|(other, tally)| Record::new(names[*other], tally)).collect(),
            }
        };
        let mut standings: Vec<_> = (0..names.len()).map(standing).collect();
        // Equal results must tie, whatever the last digits of the fit.
        let merit = |it: &Standing| it.elo.map_or(it.record.points, |elo| (elo * 1e3).round() + 0.0);
        let group = |it: &Standing| it.group.unwrap_or(usize::MAX);
        standings.sort_by(|a, b| group(a).cmp(&group(b)).then(merit(b).total_cmp(&merit(a))));
        (1..).zip(&mut standings).for_each(|(rank, standing)| standing.rank = rank);
        Self(standings)
    }

    fn has_groups(&self) -> bool {
        self.0.windows(2).any(|two| two[1].group.is_some() && two[0].group != two[1].group)
    }

    /// The header and the rows.
    pub(super) fn ratings(&self) -> (Vec<&'static str>, Vec<Vec<String>>) {
        let columns = ["#", "Name", "Elo", "+/-", "Games", "Score", "Wins", "Draws", "Losses", "Group"];
        let shown = columns.len() - usize::from(!self.has_groups());
        let row = |it: &Standing| {
            let Record { name, games, wins, draws, losses, points } = &it.record;
            let mark = it.bound.map_or("", |bound| if bound == Bound::Lower { "≥ " } else { "≤ " });
            let cells = [
                it.rank.to_string(),
                name.clone(),
                it.elo.map_or(String::new(), |elo| format!("{mark}{:+}", elo.round() as i64)),
                it.elo_error.map_or(String::new(), |error| format!("{error:.0}")),
                count(*games),
                if *games > 0 { format!("{:.1}%", 100.0 * points / *games as f64) } else { String::new() },
                count(*wins),
                count(*draws),
                count(*losses),
                it.group.map_or(String::new(), |group| group.to_string()),
            ];
            cells[..shown].to_vec()
        };
        (columns[..shown].to_vec(), self.0.iter().map(row).collect())
    }

    /// The header and the rows: each player's points out of its games against each rank.
    pub(super) fn cross_table(&self) -> Option<(Vec<String>, Vec<Vec<String>>)> {
        let header =
            ["#", "Name"].map(String::from).into_iter().chain(self.0.iter().map(|it| it.rank.to_string()));
        let row = |us: &Standing| {
            let cells = self.0.iter().map(|them| {
                let met = us.opponents.iter().find(|it| it.name == them.record.name && it.games > 0);
                met.map_or(String::new(), |it| format!("{}/{}", it.points, it.games))
            });
            [us.rank.to_string(), us.record.name.clone()].into_iter().chain(cells).collect()
        };
        (self.0.len() <= MAX_CROSS_TABLE).then(|| (header.collect(), self.0.iter().map(row).collect()))
    }

    /// How to read the ratings.
    pub(super) fn notes(&self) -> Vec<String> {
        let mut notes = vec![match self.has_groups() {
            true => "Elo is against the average of each group, with 95% intervals. No game links one group to another.",
            false => "Elo is against the average of the field, with 95% intervals.",
        }
        .to_owned()];
        if self.0.iter().any(|it| it.bound.is_some()) {
            notes.push(
                "≥ and ≤ mark a player that won or lost every game: its true Elo may lie any distance beyond."
                    .into(),
            );
        }
        if self.0.iter().any(|it| it.elo.is_none() && it.record.games > 0) {
            notes.push(format!(
                "A group of more than {} linked players is not rated.",
                count(MAX_RATED_GROUP as u64)
            ));
        }
        notes
    }
}

impl fmt::Display for Ranking {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (header, rows) = self.ratings();
        writeln!(f, "{}{}", table::aligned(&header, rows), self.notes().join("\n"))?;
        self.cross_table().map_or(Ok(()), |(header, rows)| write!(f, "\n{}", table::aligned(&header, rows)))
    }
}
