//! An eval with no trace code: change a number in its source, rebuild, and see what the eval does.
//!
//! `prober` runs the engine, `slopes` turns its answers into a linear model, and `refine` fits that model and checks
//! the fit against the engine. `docs/other-engines.md` describes the method.

mod boards;
mod cost;
mod linear;
mod prober;
mod refine;
mod slopes;
mod ties;
pub mod weights;
mod wrapping;

use anyhow::{Result, ensure};
use serde::Serialize;

pub use self::cost::Cost;
pub use self::prober::Prober;
use self::slopes::Found;
use super::data::first_few;
use super::data::sample::Sample;
use super::model::Model;
use super::options::Options;
use super::recipe::{Fitted, Recipe};
use crate::io::progress::count;
use crate::subject::source::Fens;

/// What probing cost and found, for the report.
#[derive(Clone, Default, Serialize)]
pub struct Probing {
    pub builds: u64,
    /// How often the eval ran over the positions, after a build or a patch each time.
    pub passes: u64,
    /// They make the eval jump, and keep their values.
    pub thresholds: Vec<String>,
    /// They were probed again at their fitted values.
    pub non_linear: Vec<String>,
    /// Each follows its mirror image.
    pub mirrored: usize,
    /// The most that a fit's built eval is off its prediction: the root mean square, in the eval's units.
    pub miss: f64,
    /// A fit went only part of its way, since the eval breaks away from the model beyond that.
    pub shortened: bool,
    /// If no fit's built eval is as predicted.
    #[serde(skip)]
    pub objection: Option<String>,
}

impl Probing {
    pub fn notes(&self) -> Vec<String> {
        let listed = |names: &[String], what: &str| {
            (!names.is_empty()).then(|| format!("{} weights {what}: {}", names.len(), first_few(names)))
        };
        let notes = [
            listed(&self.thresholds, "also act as thresholds, which cannot be modelled, and are left out"),
            listed(&self.non_linear, "are not linear, and were probed again where the fit took them"),
            (self.mirrored > 0)
                .then(|| format!("{} weights are mirror images of others, and stay so", self.mirrored)),
            self.shortened.then(|| {
                "with a whole fit the eval breaks away from its model, so only a part of the step was taken; \
                 if a sum overflows in the engine, widen its type and fit again"
                    .to_owned()
            }),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// Probes the eval on the positions of all recipes at once, and fits each. It settles in `model` which weights move.
pub fn fit_all(
    prober: &Prober,
    model: &mut Model,
    samples: Vec<(Recipe, Sample)>,
    options: &Options,
) -> Result<(Vec<Fitted>, Probing)> {
    let mut positions: Vec<_> =
        samples.iter().flat_map(|(_, sample)| sample.rows.iter().map(|row| row.1.position)).collect();
    log::info!(
        "Probing {} weights on {} positions",
        count(model.selected().count() as u64),
        count(positions.len() as u64)
    );
    let twins = ties::add_twins(&mut positions);
    let mut found = Found::default();
    let whole = slopes::probe(prober, model, &positions, &twins, &mut found)?;
    ensure!(
        whole.columns.iter().any(|column| !column.is_empty()),
        "no weight moves the eval in a way that can be fitted\n  \
         does `build` rebuild the program when these files change? If a Makefile overlooks them, use `make -B`"
    );
    let (mut fits, mut start) = (Vec::new(), 0);
    for (recipe, sample) in samples {
        let range = start..start + sample.rows.len();
        start = range.end;
        let (fens, linear) = (Fens::of(&positions[range.clone()]), whole.part(range));
        fits.push(refine::fit(
            prober,
            model,
            (recipe.announced(), &sample, &fens),
            linear,
            options.clone(),
            &mut found,
        )?);
    }
    let has_sound_fit = fits.iter().any(|fit| fit.1);
    let fits = fits.into_iter().filter(|fit| fit.1 || !has_sound_fit).map(|fit| fit.0).collect();
    let names = |weights: &std::collections::BTreeSet<usize>| {
        weights.iter().map(|&it| model.weights[it].name.clone()).collect()
    };
    let (builds, passes) = prober.effort();
    log::info!("Probing took {} builds and {} passes of the eval", count(builds), count(passes));
    let probing = Probing {
        builds,
        passes,
        thresholds: names(&found.thresholds),
        non_linear: names(&(&found.curved - &found.thresholds)),
        mirrored: model.weights.iter().filter(|weight| weight.follows.is_some()).count(),
        miss: found.miss,
        shortened: found.has_break,
        objection: (!has_sound_fit)
            .then(|| "the engine that is built with them does not evaluate as predicted".to_owned()),
    };
    Ok((fits, probing))
}
