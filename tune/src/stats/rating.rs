//! A rating from results against opponents whose ratings are known.

use std::f64::consts::LN_10;

use serde::Serialize;

use super::{ELO_PER_DECADE, Pentanomial, Z_95, elo_of_score, expected_score};

/// Enough halvings to exhaust the precision of a float.
const BISECTIONS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rating {
    pub elo: f64,
    /// Half the 95% interval, from the games alone: the opponents' ratings count as exact.
    pub error: Option<f64>,
}

/// The maximum-likelihood rating, given each opponent's rating and our pairs against it: the
/// one that expects exactly the points we scored. `None` if we won or lost every game.
pub fn estimate_rating(results: &[(f64, Pentanomial)]) -> Option<Rating> {
    let played: Vec<Encounter> = results.iter().filter_map(Encounter::new).collect();
    let sum = |term: &dyn Fn(&Encounter) -> f64| played.iter().map(|e| e.pairs * term(e)).sum::<f64>();
    let lead = elo_of_score(sum(&|e| e.mean) / sum(&|_| 1.0))?;

    let mut low = played.iter().map(|e| e.rating).reduce(f64::min)? + lead;
    let mut high = played.iter().map(|e| e.rating).reduce(f64::max)? + lead;
    for _ in 0..BISECTIONS {
        let middle = low.midpoint(high);
        let surplus = sum(&|e| e.mean - expected_score(middle - e.rating));
        *(if surplus > 0.0 { &mut low } else { &mut high }) = middle;
    }

    let points_per_elo = sum(&|e| {
        let score = expected_score(low - e.rating);
        score * (1.0 - score) * LN_10 / ELO_PER_DECADE
    });
    let error = Z_95 * sum(&|e| e.variance).sqrt() / points_per_elo;
    Some(Rating { elo: low, error: error.is_normal().then_some(error) })
}

struct Encounter {
    rating: f64,
    pairs: f64,
    mean: f64,
    variance: f64,
}

impl Encounter {
    fn new(&(rating, counts): &(f64, Pentanomial)) -> Option<Self> {
        let (mean, variance) = counts.moments()?;
        Some(Self { rating, pairs: counts.pairs() as f64, mean, variance })
    }
}
