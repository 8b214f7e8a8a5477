//! The result of a match, as JSON and as the block that authors paste into commits.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::ranking::Ranking;
use super::standings::Tally;
use crate::games::{Forfeits, GameEnd};
use crate::io::progress::count;
use crate::report::table::printable;
use crate::stats::{Estimate, Pentanomial, Sprt, SprtError, Verdict, estimate_rating};

/// With this share of the games distinct and the rest doubles, the error bar is about a tenth too narrow.
const MIN_DISTINCT_SHARE: f64 = 0.9;
/// Close relatives often share a pair or two.
const FEWEST_TELLING_TWINS: u64 = 5;

/// From the first player's side.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    pub player: Option<String>,
    #[serde(flatten)]
    pub total: Figures,
    pub sprt: Option<Sprt>,
    pub llr: Option<f64>,
    pub verdict: Option<Verdict>,
    /// Ours, from the opponents whose ratings are known.
    pub rating: Option<f64>,
    pub rating_error: Option<f64>,
    pub opponents: Vec<Opponent>,
    /// Among all the players.
    pub total_games: u64,
    pub standings: Ranking,
    /// Of the total games, those that repeat an earlier one.
    #[serde(skip)]
    pub(super) copies: u64,
    #[serde(skip)]
    pub(super) twins: u64,
    /// The text is about the whole field, and leaves out the first player's figures.
    #[serde(skip)]
    pub is_tournament: bool,
    /// Known only for a match that we played, like the rest.
    pub endings: Option<BTreeMap<GameEnd, u64>>,
    #[serde(serialize_with = "forfeits_by_player")]
    pub forfeits_by_player: Option<Forfeits>,
    /// Each player's commit or hash.
    pub versions: BTreeMap<String, String>,
    pub seed: Option<u64>,
    pub run: Option<PathBuf>,
}

/// Five counts alone don't give wins, draws, losses or forfeits.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Figures {
    pub games: u64,
    /// Without those that repeat an earlier game of the same players move for move, with either colours.
    pub distinct_games: Option<u64>,
    pub wins: Option<u64>,
    pub draws: Option<u64>,
    pub losses: Option<u64>,
    pub pentanomial: Pentanomial,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub forfeits: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Opponent {
    pub name: String,
    pub rating: Option<f64>,
    #[serde(flatten)]
    pub figures: Figures,
}

fn forfeits_by_player<S: serde::Serializer>(
    forfeits: &Option<Forfeits>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    forfeits.as_ref().map(Forfeits::by_player).serialize(serializer)
}

impl Figures {
    fn of_counts(pentanomial: Pentanomial) -> Self {
        Self {
            games: 2 * pentanomial.pairs(),
            pentanomial,
            estimate: pentanomial.estimate(),
            ..Self::default()
        }
    }

    fn of_tally(tally: &Tally) -> Self {
        let [losses, draws, wins] = tally.outcomes.map(Some);
        let games = tally.games();
        let (distinct_games, forfeits) = (Some(games - tally.copies - tally.twins), Some(tally.forfeits));
        Self { games, distinct_games, wins, draws, losses, forfeits, ..Self::of_counts(tally.pentanomial) }
    }
}

impl Summary {
    pub fn of_counts(counts: Pentanomial) -> Self {
        Self { total: Figures::of_counts(counts), total_games: 2 * counts.pairs(), ..Self::default() }
    }

    /// From the side of `players[us]`. Each player has a name and perhaps a known rating, and each tally is from
    /// the side of the first of its two players.
    pub(super) fn of_results(
        players: &[(&str, Option<f64>)],
        results: &[([usize; 2], Tally)],
        us: usize,
    ) -> Self {
        let ours = results.iter().filter(|(players, _)| players.contains(&us));
        let ours: Vec<_> = ours
            .map(
                |&([first, second], tally)| {
                    if first == us { (players[second], tally) } else { (players[first], tally.flipped()) }
                },
            )
            .collect();
        let rated: Vec<_> =
            ours.iter().filter_map(|((_, rating), tally)| Some(((*rating)?, tally.pentanomial))).collect();
        let rating = estimate_rating(&rated);
        let opponent = |&((name, rating), tally): &((&str, _), _)| Opponent {
            name: name.to_owned(),
            rating,
            figures: Figures::of_tally(&tally),
        };
        let names: Vec<_> = players.iter().map(|(name, _)| *name).collect();
        let all = Tally::sum(results.iter().map(|(_, tally)| tally));
        Self {
            player: Some(names[us].to_owned()),
            total: Figures::of_tally(&Tally::sum(ours.iter().map(|(_, tally)| tally))),
            rating: rating.map(|rating| rating.elo),
            rating_error: rating.and_then(|rating| rating.error),
            opponents: ours.iter().map(opponent).collect(),
            total_games: all.games(),
            standings: Ranking::new(&names, results),
            copies: all.copies,
            twins: all.twins,
            is_tournament: ours.len() < results.len(),
            ..Self::default()
        }
    }

    /// Adds the LLR and the verdict. If the LLR is undefined, the test stays undecided.
    pub fn test(&mut self, sprt: Sprt) -> Result<(), SprtError> {
        (self.sprt, self.verdict) = (Some(sprt), Some(Verdict::Undecided));
        let llr = sprt.llr(&self.total.pentanomial)?;
        (self.llr, self.verdict) = (Some(llr), Some(sprt.verdict(llr)));
        Ok(())
    }

    fn too_few_distinct_games(&self) -> Option<u64> {
        let distinct = self.total_games - self.copies;
        ((distinct as f64) < MIN_DISTINCT_SHARE * self.total_games as f64).then_some(distinct)
    }

    /// Whether the standings tell more than the first player's figures do.
    pub(super) fn needs_standings(&self) -> bool {
        self.standings.0.len() > 2 || (self.total.games > 0 && self.total.pentanomial.pairs() == 0)
    }

    /// Whether both games of every pair were the same, so that nothing tells the players apart.
    pub fn has_only_twins(&self) -> bool {
        self.twins >= FEWEST_TELLING_TWINS && 2 * self.twins >= self.total_games - self.copies
    }

    pub fn warn_of_copies(&self) {
        if self.has_only_twins() {
            log::warn!(
                "the players play the very same games with either colour, so these say nothing of their strength"
            );
        }
        if let Some(distinct) = self.too_few_distinct_games() {
            log::warn!(
                "only {} of the {} games differ; the rest are duplicates, so the error bar is too narrow \
                 and an SPRT decides too soon\n  play from a book with more openings",
                count(distinct),
                count(self.total_games)
            );
        }
    }

    fn write_test(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Some(sprt), Some(verdict)) = (self.sprt, self.verdict) else { return Ok(()) };
        let (reject, accept) = sprt.thresholds();
        writeln!(f, "LLR: {} ({reject:.2}, {accept:.2}) {}", figure(self.llr), sprt.bounds)?;
        writeln!(f, "SPRT ({}): {verdict}", sprt.model)
    }

    fn write_opponents(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self.opponents.iter().map(|opponent| opponent.name.chars().count()).max().unwrap_or(0);
        for Opponent { name, figures, .. } in self.opponents.iter().filter(|_| self.opponents.len() > 1) {
            let [wins, losses, draws] =
                [figures.wins, figures.losses, figures.draws].map(Option::unwrap_or_default);
            let elo = with_error(figures.estimate.elo, figures.estimate.elo_error);
            writeln!(
                f,
                "  vs {:width$}  +{wins} -{losses} ={draws}, Elo: {elo}, {}",
                printable(name),
                figures.pentanomial
            )?;
        }
        if self.opponents.iter().any(|opponent| opponent.rating.is_some()) {
            writeln!(
                f,
                "Rating: {} (taking the opponents' ratings as exact)",
                with_error(self.rating, self.rating_error)
            )?;
        }
        Ok(())
    }
}

pub(super) fn figure(value: Option<f64>) -> String {
    value.map_or("n/a".into(), |value| format!("{value:.2}"))
}

pub(super) fn with_error(value: Option<f64>, error: Option<f64>) -> String {
    format!("{} +/- {}", figure(value), figure(error))
}

impl Summary {
    /// All of the text but the standings.
    pub(super) fn block(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            match self.is_tournament {
                true => writeln!(f, "Players: {}, Games: {}", self.standings.0.len(), self.total_games)?,
                false => self.write_figures(f)?,
            }
            if let Some(distinct) = self.too_few_distinct_games() {
                writeln!(f, "Distinct games: only {distinct}")?;
            }
            if !self.is_tournament {
                self.write_test(f)?;
                self.write_opponents(f)?;
            }
            if let Some(forfeits @ 1..) = self
                .forfeits_by_player
                .as_ref()
                .map(Forfeits::total)
                .or(self.total.forfeits.filter(|_| !self.is_tournament))
            {
                writeln!(f, "Forfeits: {forfeits}")?;
                self.forfeits_by_player.iter().try_for_each(|forfeits| writeln!(f, "{forfeits}"))?;
            }
            Ok(())
        })
    }

    fn write_figures(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Figures { games, wins, draws, losses, pentanomial, estimate, .. } = &self.total;
        if let Some(player) = &self.player {
            let names: Vec<_> = self.opponents.iter().map(|opponent| opponent.name.as_str()).collect();
            writeln!(f, "Results of {} vs {}:", printable(player), printable(&names.join(", ")))?;
        }
        let (elo, nelo) =
            (with_error(estimate.elo, estimate.elo_error), with_error(estimate.nelo, estimate.nelo_error));
        writeln!(f, "Elo: {elo}, nElo: {nelo}")?;
        write!(f, "LOS: {} %, Games: {games}", figure(estimate.los.map(|los| 100.0 * los)))?;
        if let (Some(wins), Some(draws), Some(losses)) = (wins, draws, losses) {
            write!(f, ", Wins: {wins}, Losses: {losses}, Draws: {draws}")?;
        }
        writeln!(f, "\nPtnml(0-2): {pentanomial}")
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.block())?;
        if self.needs_standings() { write!(f, "\n{}", self.standings) } else { Ok(()) }
    }
}
