//! The ratings of a whole field, from every result among its players.
//!
//! They are the Bradley-Terry ratings: those that expect each player to score what it did score. The error bars
//! come from how the results really scatter, so they allow for draws and for the two games of a pair being alike.

use std::f64::consts::LN_10;

use ndarray::{Array1, Array2};

use super::cholesky::Cholesky;
use super::{ELO_PER_DECADE, Pentanomial, Z_95};

/// The work grows with the cube of a group's size.
pub const MAX_RATED_GROUP: usize = 1000;
const MAX_NEWTON_STEPS: usize = 100;
/// In log odds. From afar, a full Newton step can overshoot.
const MAX_STEP: f64 = 2.0;
const SETTLED_STEP: f64 = 1e-9;

/// The games between two players, from the first one's side.
#[derive(Clone, Copy, Debug, Default)]
pub struct Encounter {
    pub players: [usize; 2],
    pub pairs: Pentanomial,
    /// Losses, draws and wins that belong to no pair.
    pub singles: [u64; 3],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FieldRating {
    /// Players are in one group if a chain of games links them. Only then can their ratings be compared.
    pub group: usize,
    /// Above the average of its group. That leaves out players who won or lost every game, if two others remain:
    /// their doubt would widen every error bar.
    pub elo: f64,
    /// Half the 95% interval.
    pub error: f64,
}

/// `None` for a player with no game, or in a group of more than [`MAX_RATED_GROUP`].
pub fn rate_field(players: usize, encounters: &[Encounter]) -> Vec<Option<FieldRating>> {
    let mut meetings = vec![Vec::new(); players];
    for encounter in encounters.iter().filter(|encounter| encounter.samples().next().is_some()) {
        encounter.players.iter().for_each(|&player| meetings[player].push(encounter));
    }
    let (mut ratings, mut places, mut group) = (vec![None; players], vec![None; players], 0);
    for founder in 0..players {
        if places[founder].is_some() || meetings[founder].is_empty() {
            continue;
        }
        let (mut members, mut links, mut visited) = (vec![founder], Vec::new(), 0);
        places[founder] = Some(0);
        while let Some(&member) = members.get(visited) {
            visited += 1;
            for &encounter in &meetings[member] {
                let ends = encounter.players.map(|player| {
                    *places[player].get_or_insert_with(|| {
                        members.push(player);
                        members.len() - 1
                    })
                });
                // Each player has about one made-up game, shared among its opponents.
                let prior = encounter.players.iter().map(|&player| 0.5 / meetings[player].len() as f64).sum();
                links.extend((encounter.players[0] == member).then(|| Link::new(ends, encounter, prior)));
            }
        }
        group += 1;
        if members.len() <= MAX_RATED_GROUP {
            for (&member, (elo, error)) in members.iter().zip(rate_group(members.len(), &links)) {
                ratings[member] = Some(FieldRating { group, elo, error });
            }
        }
    }
    ratings
}

/// `count` pairs, or single games, that each gave `points` out of `games`.
#[derive(Clone, Copy)]
struct Sample {
    count: f64,
    games: f64,
    points: f64,
}

impl Encounter {
    fn samples(&self) -> impl Iterator<Item = Sample> {
        let of = |games: f64| {
            move |(half_points, count): (u32, u64)| Sample {
                count: count as f64,
                games,
                points: f64::from(half_points) / 2.0,
            }
        };
        let (pairs, singles) = ((0..).zip(self.pairs.0).map(of(2.0)), (0..).zip(self.singles).map(of(1.0)));
        pairs.chain(singles).filter(|sample| sample.count > 0.0)
    }
}

/// An encounter between two places in a group.
struct Link {
    ends: [usize; 2],
    samples: Vec<Sample>,
    /// Whether each end has really scored.
    scored: [bool; 2],
}

impl Link {
    /// `prior` made-up games are half won and half lost. They keep the rating of a perfect score finite, and
    /// its error wide.
    fn new(ends: [usize; 2], encounter: &Encounter, prior: f64) -> Self {
        let made_up = [0.0, 1.0].map(|points| Sample { count: prior / 2.0, games: 1.0, points });
        let scored = [
            encounter.samples().any(|it| it.points > 0.0),
            encounter.samples().any(|it| it.points < it.games),
        ];
        Self { ends, scored, samples: encounter.samples().chain(made_up).collect() }
    }

    fn expected(&self, strengths: &Array1<f64>) -> f64 {
        1.0 / (1.0 + (strengths[self.ends[1]] - strengths[self.ends[0]]).exp())
    }

    fn sum(&self, term: impl Fn(&Sample) -> f64) -> f64 {
        self.samples.iter().map(|sample| sample.count * term(sample)).sum()
    }
}

/// Each place's Elo and error.
fn rate_group(size: usize, links: &[Link]) -> Vec<(f64, f64)> {
    let mut strengths = Array1::<f64>::zeros(size);
    for _ in 0..MAX_NEWTON_STEPS {
        let (curvature, surplus) = linearise(&strengths, links);
        let step = curvature.solve_upper(curvature.solve_lower(surplus));
        let longest = step.iter().fold(0.0, |longest, part| part.abs().max(longest));
        if longest < SETTLED_STEP {
            break;
        }
        strengths.scaled_add((MAX_STEP / longest).min(1.0), &step);
    }

    let shares = shares_in_average(size, links);
    strengths -= strengths.dot(&shares);
    let inverse = linearise(&strengths, links).0.into_inverse();
    let mut variances = Array1::<f64>::zeros(size);
    for link in links {
        let ([first, second], score) = (link.ends, link.expected(&strengths));
        // How far one more point in this encounter moves each strength.
        let mut influence = &inverse.row(first) - &inverse.row(second);
        influence -= influence.dot(&shares);
        // The fit bends towards each result, and hides this share of its scatter for each of its games.
        let leverage = score * (1.0 - score) * (influence[first] - influence[second]);
        let hidden = |it: &Sample| it.count.min(1.0) * it.games * leverage;
        let scatter = link.sum(|it| (it.points - it.games * score).powi(2) / (1.0 - hidden(it)));
        variances.scaled_add(scatter, &influence.pow2());
    }
    let in_elo = |log_odds: f64| log_odds * ELO_PER_DECADE / LN_10;
    strengths
        .iter()
        .zip(variances)
        .map(|(&mean, variance)| (in_elo(mean), in_elo(Z_95 * variance.sqrt())))
        .collect()
}

fn shares_in_average(size: usize, links: &[Link]) -> Array1<f64> {
    let (mut scored, mut conceded) = (vec![false; size], vec![false; size]);
    for (link, end) in links.iter().flat_map(|link| [(link, 0), (link, 1)]) {
        scored[link.ends[end]] |= link.scored[end];
        conceded[link.ends[end]] |= link.scored[1 - end];
    }
    let counted = Array1::from_shape_fn(size, |place| f64::from(scored[place] && conceded[place]));
    if counted.sum() < 2.0 { Array1::from_elem(size, 1.0 / size as f64) } else { &counted / counted.sum() }
}

/// How the expected points change with the strengths, and each place's points above those expected.
fn linearise(strengths: &Array1<f64>, links: &[Link]) -> (Cholesky, Array1<f64>) {
    let size = strengths.len();
    // Results fix only differences. A constant in every entry holds the average at zero.
    let (mut curvature, mut surplus) =
        (Array2::from_elem((size, size), 1.0 / size as f64), Array1::zeros(size));
    for link in links {
        let ([first, second], score) = (link.ends, link.expected(strengths));
        let (slope, points) =
            (link.sum(|it| it.games) * score * (1.0 - score), link.sum(|it| it.points - it.games * score));
        for (us, them, points) in [(first, second, points), (second, first, -points)] {
            curvature[[us, us]] += slope;
            curvature[[us, them]] -= slope;
            surplus[us] += points;
        }
    }
    (Cholesky::new(curvature), surplus)
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::super::expected_score;
    use super::*;
    use crate::io::seeds;

    fn pairs(players: [usize; 2], counts: [u64; 5]) -> Encounter {
        Encounter { players, pairs: Pentanomial(counts), singles: [0; 3] }
    }

    /// The share of the intervals that hold the true rating, in round robins with that many pairs an encounter.
    /// An opening favours one colour by up to `bias` of the room that the expected score leaves.
    fn coverage(truth: &[f64], pairs_each: u64, draws: f64, bias: f64) -> f64 {
        const TOURNAMENTS: u64 = 1000;
        let mean = truth.iter().sum::<f64>() / truth.len() as f64;
        let mut covered = 0;
        for tournament in 0..TOURNAMENTS {
            let (mut random, mut encounters) = (seeds::stream(1, tournament), Vec::new());
            for (first, second) in (0..truth.len()).flat_map(|a| (a + 1..truth.len()).map(move |b| (a, b))) {
                let (mut encounter, score) =
                    (pairs([first, second], [0; 5]), expected_score(truth[first] - truth[second]));
                for _ in 0..pairs_each {
                    let edge = bias * score.min(1.0 - score) * random.random::<f64>();
                    let half_points = [score + edge, score - edge].map(|score| {
                        let (half_draw, luck) = (draws * score.min(1.0 - score), random.random::<f64>());
                        usize::from(luck < score - half_draw) + usize::from(luck < score + half_draw)
                    });
                    encounter.pairs.add(half_points.iter().sum());
                }
                encounters.push(encounter);
            }
            let ratings = rate_field(truth.len(), &encounters).into_iter().map(Option::unwrap);
            covered +=
                ratings.zip(truth).filter(|(it, truth)| (it.elo - (*truth - mean)).abs() <= it.error).count();
        }
        covered as f64 / (TOURNAMENTS as usize * truth.len()) as f64
    }

    #[test]
    fn the_intervals_of_simulated_round_robins_cover_the_truth_nineteen_times_in_twenty() {
        let wide = [0.0, 150.0, 300.0, 450.0, 600.0, 750.0];
        let close = [0.0, 5.0, 20.0, 40.0, 45.0, 60.0, 80.0, 100.0];
        for (truth, pairs_each, draws, bias) in [
            (&close[..], 50, 0.6, 0.0),
            (&close[..], 50, 0.8, 1.0),
            (&close[..], 3, 0.4, 0.5),
            (&close[..3], 20, 0.0, 0.0),
            (&wide[..], 50, 0.5, 0.5),
            (&wide[..], 10, 0.5, 0.5),
        ] {
            let share = coverage(truth, pairs_each, draws, bias);
            println!(
                "{} players, {pairs_each} pairs each, draws {draws}, bias {bias}: {share:.3}",
                truth.len()
            );
            assert!((0.92..=0.98).contains(&share), "{share}");
        }
    }

    #[test]
    fn two_players_share_the_elo_and_the_error_of_their_match() {
        let encounter = pairs([1, 0], [340, 540, 630, 640, 750]);
        let (ratings, estimate) = (rate_field(2, &[encounter]), encounter.pairs.estimate());
        let (behind, ahead) = (ratings[0].unwrap(), ratings[1].unwrap());
        assert!(
            (ahead.elo - behind.elo - estimate.elo.unwrap()).abs() < 0.02
                && (ahead.elo + behind.elo).abs() < 1e-6
        );
        assert!((2.0 * ahead.error - estimate.elo_error.unwrap()).abs() < 0.02);
    }

    #[test]
    fn a_perfect_score_has_a_finite_rating_that_grows_with_the_games_and_a_wide_error() {
        let winner = |won| {
            let field =
                [pairs([0, 1], [0, 0, 0, 0, won]), pairs([0, 2], [0, 0, 0, 0, won]), pairs([1, 2], [9; 5])];
            let ratings = rate_field(3, &field);
            // The other two keep the error of their own match.
            let (other, alone) =
                (ratings[1].unwrap(), Pentanomial([9; 5]).estimate().elo_error.unwrap() / 2.0);
            assert!(other.elo.abs() < 1e-3 && (other.error / alone - 1.0).abs() < 0.05, "{ratings:?}");
            ratings[0].unwrap()
        };
        let [few, many, huge] = [1, 50, 1_000_000_000].map(winner);
        assert!(few.elo > 0.0 && few.error > few.elo, "four wins prove nothing: {few:?}");
        assert!(many.elo - many.error > few.elo && many.error > 200.0, "{many:?}");
        assert!(huge.elo > many.elo && huge.error.is_finite(), "{huge:?}");
    }

    #[test]
    fn players_that_no_games_link_are_rated_apart() {
        let single = Encounter { players: [4, 1], singles: [0, 0, 1], ..Encounter::default() };
        let ratings = rate_field(5, &[pairs([0, 3], [0, 0, 7, 0, 0]), single, pairs([2, 3], [0; 5])]);
        let groups: Vec<_> = ratings.iter().map(|rating| rating.map(|it| it.group)).collect();
        assert_eq!(groups, [Some(1), Some(2), None, Some(1), Some(2)]);
        assert!(ratings[0].is_some_and(|drawn| drawn.elo == 0.0 && drawn.error > 10.0));
        // One win and the made-up game are 1.5 points of 2, which is a lead of 191 Elo.
        assert!((ratings[4].unwrap().elo - 190.85 / 2.0).abs() < 0.01);
    }
}
