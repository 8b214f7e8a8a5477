//! The ways to make new weights, and the candidates that a race chooses from.

use anyhow::Result;

use super::data::dataset::Dataset;
use super::fit::{Fit, fit};
use super::model::Model;
use super::options::{Aim, Options};

const HALF_STEP: &str = ", half the step";
/// Good games know much about squares, but undervalue material, as a side that is down has something for it. A fit to
/// their results alone loses; this share of it adds to a fit to the engine's own games.
const SHARE_OF_RESULTS: f64 = 0.25;

/// Which positions a fit takes, and how it labels them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    /// The given positions with their labels as given.
    Plain,
    /// The given positions, with the labels and priors of [`Aim::Play`].
    Played,
    /// Positions near those, with the teacher's scores.
    Widened,
    /// Positions from the engine's own exploring games.
    Explored,
}

pub struct Fitted {
    pub recipe: Recipe,
    pub data: Dataset,
    pub fit: Fit,
}

#[derive(Clone)]
pub struct Candidate {
    pub name: String,
    /// Rounded.
    pub values: Vec<f64>,
    /// The fit that the report describes if this candidate wins.
    pub fitted: usize,
}

impl Recipe {
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Played => "played",
            Self::Widened => "widened",
            Self::Explored => "explored",
        }
    }

    pub fn announced(self) -> Self {
        log::info!("Making {}", in_words(self.name()));
        self
    }

    pub fn fit(self, mut data: Dataset, model: &Model, options: &Options) -> Result<Fitted> {
        let aim = if self == Self::Plain { Aim::Loss } else { Aim::Play };
        let fit = fit(&mut data, model, &Options { aim, ..options.clone() })?;
        Ok(Fitted { recipe: self, data, fit })
    }
}

impl Candidate {
    pub fn of(fits: &[Fitted], index: usize) -> Self {
        Self {
            name: fits[index].recipe.name().to_owned(),
            values: fits[index].fit.rounded.clone(),
            fitted: index,
        }
    }
}

/// For the name of a candidate, which JSON gives as `recipe`.
pub fn in_words(name: &str) -> String {
    match name.strip_suffix(HALF_STEP) {
        Some(whole) => format!("half the change of {}", in_words(whole)),
        None if name == Recipe::Widened.name() => "the fit to the teacher's scores".to_owned(),
        None if name == Recipe::Explored.name() => "the fit to the engine's own games".to_owned(),
        None if name.contains(" and ") => "a blend of both fits".to_owned(),
        None => "the fit to the given labels".to_owned(),
    }
}

/// The second fit's share, if a blend of the two is worth a try.
fn share_in_blend(fits: &[Fitted]) -> Option<f64> {
    match fits {
        _ if fits.iter().any(|fitted| fitted.fit.ridge.is_none()) => None,
        _ if fits.iter().all(|fitted| fitted.data.has_scores()) => Some(0.5),
        [first, _] if first.recipe == Recipe::Explored => Some(SHARE_OF_RESULTS),
        _ => None,
    }
}

/// Each fit, their blend, and a shorter step towards the favourite, which comes first. None is there twice, and none
/// is the old weights unless all are. `fits` is not empty, and has the more trusted fit first.
pub fn candidates(fits: &[Fitted], model: &Model, from_zero: bool) -> Vec<Candidate> {
    let old = model.values();
    let blend = |fitted: usize, a: &[f64], b: &[f64], share_of_b: f64| {
        let values: Vec<_> = a.iter().zip(b).map(|(a, b)| a + share_of_b * (b - a)).collect();
        fits[fitted].fit.rounding.apply(model, &values)
    };
    let mut candidates: Vec<_> = (0..fits.len()).map(|index| Candidate::of(fits, index)).collect();
    if let ([first, second], Some(share)) = (&candidates[..], share_in_blend(fits)) {
        let name = format!("{} and {}", first.name, second.name);
        let values = blend(0, &first.values, &second.values, share);
        candidates.insert(0, Candidate { name, values, fitted: 0 });
    }
    candidates.retain(|candidate| candidate.values != old);
    let Some(favourite) = candidates.first().cloned() else { return vec![Candidate::of(fits, 0)] };
    if !from_zero {
        let (name, values) =
            (format!("{}{HALF_STEP}", favourite.name), blend(favourite.fitted, &favourite.values, &old, 0.5));
        candidates.push(Candidate { name, values, ..favourite });
    }
    let mut seen = vec![old];
    candidates.retain(|candidate| {
        let is_new = !seen.contains(&candidate.values);
        seen.push(candidate.values.clone());
        is_new
    });
    candidates
}
