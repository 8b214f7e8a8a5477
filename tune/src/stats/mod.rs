//! Statistics as pure functions. The counts of game pairs come in as a [`Pentanomial`], and go out as an Elo
//! [`Estimate`] or as the verdict of an [`Sprt`]. `field` rates a whole tournament, and `cholesky` is the algebra that
//! it shares with the fitter.

pub mod cholesky;
mod field;
mod mean;
mod pentanomial;
mod rating;
mod sprt;

pub use field::{Encounter, FieldRating, MAX_RATED_GROUP, rate_field};
pub use mean::mean_and_error;
pub use pentanomial::{Estimate, Pentanomial};
pub use rating::{Rating, estimate_rating};
pub use sprt::{Bounds, Model, Sprt, SprtError, Verdict};

use std::f64::consts::LN_10;

/// Error bars span this many standard errors: 95%, two-sided.
pub const Z_95: f64 = 1.959_964;
/// Elo per factor of ten in the odds.
const ELO_PER_DECADE: f64 = 400.0;
/// Normalized Elo per standard deviation of a game's score.
pub const NELO_PER_DEVIATION: f64 = 2.0 * ELO_PER_DECADE / LN_10;

/// The share of the points that a lead of `elo` should win.
fn expected_score(elo: f64) -> f64 {
    1.0 / (1.0 + 10f64.powf(-elo / ELO_PER_DECADE))
}

/// The inverse of [`expected_score`]. No finite lead wins every point.
fn elo_of_score(score: f64) -> Option<f64> {
    (score > 0.0 && score < 1.0).then(|| ELO_PER_DECADE * (score / (1.0 - score)).log10())
}

#[cfg(test)]
mod tests;
