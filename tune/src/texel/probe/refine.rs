//! Fits the linear model, builds the result, and fits again from there until the engine does what was predicted.

use anyhow::Result;

use super::linear::{Linear, rms};
use super::prober::Prober;
use super::slopes::{self, Found, MISS_SHARE, ROUNDING};
use super::wrapping;
use crate::formats::code::SQUARES;
use crate::subject::source::Fens;
use crate::texel::data::sample::Sample;
use crate::texel::model::Model;
use crate::texel::model::loss::logistic;
use crate::texel::optimize::scale::{DEFAULT_SCALE, fit_scale_of};
use crate::texel::options::Options;
use crate::texel::plan::ScaleSource;
use crate::texel::recipe::{Fitted, Recipe};

/// Newton's method has settled by then, so a fit that is merely close is taken.
const USUAL_ROUNDS: usize = 4;
const MAX_ROUNDS: usize = 8;
/// Probing so many weights again costs little more than a round does.
const FEW_CURVED: usize = 8;
/// The shares of a step that are tried if the whole of it misses by more than half its change.
const SHORTER_STEPS: [f64; 3] = [0.5, 0.25, 0.125];

/// Gives the fit, and whether the engine that is built with it evaluates as predicted.
pub fn fit(
    prober: &Prober,
    model: &mut Model,
    (recipe, sample, fens): (Recipe, &Sample, &Fens),
    mut linear: Linear,
    mut options: Options,
    found: &mut Found,
) -> Result<(Fitted, bool)> {
    let (old_evals, mut scale_source, mut has_searched) = (linear.evals.clone(), None, false);
    let mut last_miss = None;
    // An engine's pawn need not be 100, and its search margins depend on that. So scores are brought to its units.
    let scored = sample.rows.iter().zip(&old_evals).filter_map(|((_, record), &eval)| {
        Some((eval, logistic(f64::from(record.score?) / DEFAULT_SCALE) as f32))
    });
    let scale = options.scale.is_none().then(|| fit_scale_of(vec![scored.collect()])).flatten();
    if scale.is_some() && sample.rows.iter().all(|(_, record)| record.result.is_none()) {
        (options.scale, scale_source) = (scale, Some(ScaleSource::Fitted));
    }
    let score_factor = scale.map_or(1.0, |scale| scale / DEFAULT_SCALE);
    for round in 1.. {
        let mut fitted = recipe.fit(linear.dataset(model, sample, score_factor), model, &options)?;
        // Later models are true near the fitted values, and could not tell the scale of the old ones.
        options.scale = Some(fitted.fit.plan.scale);
        fitted.fit.plan.scale_source = *scale_source.get_or_insert(fitted.fit.plan.scale_source);
        let values = &fitted.fit.rounded;
        if *values == model.values() {
            return Ok((fitted, true));
        }
        let real = prober.evals(model, values, fens)?;
        if round < MAX_ROUNDS && wrapping::narrow_bounds(prober, model, (&linear, fens), values, &real)? {
            continue;
        }
        let miss = linear.miss(values, &real);
        let change = rms(real.iter().zip(&old_evals).map(|(new, old)| new - old));
        log::info!(
            "Built with the fit, the eval changes by {change:.1} and misses the prediction by {miss:.1}"
        );

        let moving = |model: &Model, found: &Found| {
            found.curved.iter().copied().filter(|&it| model.moves(it)).collect()
        };
        let curved: Vec<_> = moving(model, found);
        let is_close = miss <= ROUNDING.0 + MISS_SHARE * change;
        let is_settled =
            miss <= ROUNDING.0 / 2.0 || (is_close && (curved.is_empty() || round >= USUAL_ROUNDS));
        if is_settled || round > MAX_ROUNDS + 1 {
            if !is_settled {
                log::warn!("the model stays off the built eval by {miss:.1}, so this fit cannot be trusted");
            }
            found.miss = found.miss.max(miss);
            return Ok((fitted, is_settled));
        }
        let whole_miss = miss;
        if miss > change / 2.0
            && let Some((shorter, miss)) = short_of_a_break(prober, model, &linear, fens, values, miss)?
        {
            if round < USUAL_ROUNDS
                && let Some(term) =
                    breaking_term(prober, model, (&linear, fens), [values, &shorter], whole_miss)?
            {
                hold_back(model, term, &shorter);
                continue;
            }
            fitted.fit.adopt(&fitted.data, model, &shorter);
            (found.miss, found.has_break) = (found.miss.max(miss), true);
            return Ok((fitted, true));
        }
        (linear.point, linear.evals) = (fitted.fit.rounded, real);
        let is_nearing = miss <= last_miss.replace(miss).unwrap_or(change) / 2.0;
        if round == MAX_ROUNDS {
            found.thresholds.extend(curved);
        } else if curved.len() > FEW_CURVED && (is_close || is_nearing) {
            // The old slopes, taken from the built evals, lead to nearly the same place for one build a round.
            continue;
        } else if !is_close && !std::mem::replace(&mut has_searched, true) {
            // A board goes stale as a whole, when the fit shifts a phase. Its old slopes still point the way, and new
            // ones would take two probes a square.
            let small = model.lanes().filter(|lane| lane.len() != SQUARES).flatten();
            let mut weights: Vec<_> = small.filter(|&weight| model.weights[weight].selected).collect();
            weights.sort_unstable();
            found.curved.extend(slopes::stale(prober, model, &linear, fens, &weights)?);
        }
        found.thresholds.iter().for_each(|&weight| model.weights[weight].selected = false);
        let curved: Vec<_> = moving(model, found);
        slopes::probe_finely(prober, model, &mut linear, fens, &curved, found)?;
    }
    unreachable!("the rounds are limited")
}

/// A part of the step to `values`, and its miss, if the eval follows the model that far and then breaks away, as when a
/// sum overflows. Slopes taken beyond a break would mean nothing.
fn short_of_a_break(
    prober: &Prober,
    model: &Model,
    linear: &Linear,
    fens: &Fens,
    values: &[f64],
    whole_miss: f64,
) -> Result<Option<(Vec<f64>, f64)>> {
    for share in SHORTER_STEPS {
        let steps = linear.point.iter().zip(values).map(|(from, to)| from + share * (to - from));
        let shorter = model.round(&steps.collect::<Vec<_>>());
        let miss = linear.miss(&shorter, &prober.evals(model, &shorter, fens)?);
        log::info!("With {}% of the step, it misses by {miss:.1}", 100.0 * share);
        // The miss must be small for this step, and well below a curve's, which shrinks with the square of the step.
        if miss <= whole_miss * share * MISS_SHARE.min(share / 2.0) {
            return Ok(Some((shorter, miss)));
        }
    }
    Ok(None)
}

/// The term whose `shorter` step alone removes most of the miss, if there is one. It is found by halving.
fn breaking_term(
    prober: &Prober,
    model: &Model,
    (linear, fens): (&Linear, &Fens),
    [values, shorter]: [&[f64]; 2],
    whole_miss: f64,
) -> Result<Option<usize>> {
    let miss_without = |terms: &[usize]| {
        let value =
            |it: usize| if terms.contains(&model.weights[it].term) { shorter[it] } else { values[it] };
        let mixed = model.mirrored((0..values.len()).map(value).collect());
        anyhow::Ok(linear.miss(&mixed, &prober.evals(model, &mixed, fens)?))
    };
    let mut terms: Vec<_> =
        (0..values.len()).filter(|&it| values[it] != shorter[it]).map(|it| model.weights[it].term).collect();
    terms.dedup();
    if terms.len() < 2 {
        return Ok(None);
    }
    while terms.len() > 1 {
        let later = terms.split_off(terms.len() / 2);
        let misses = [miss_without(&terms)?, miss_without(&later)?];
        if misses[0].min(misses[1]) > whole_miss / 2.0 {
            return Ok(None);
        } else if misses[1] < misses[0] {
            terms = later;
        }
    }
    Ok(terms.pop())
}

/// Keeps each weight of the term within the length of its `shorter` step.
fn hold_back(model: &mut Model, term: usize, shorter: &[f64]) {
    log::info!(
        "note: the eval breaks away from its model when {} moves far, so it takes a short step",
        model.terms[term].name
    );
    for (weight, to) in model.weights.iter_mut().zip(shorter).filter(|(it, _)| it.term == term) {
        let reach = (to - weight.value).abs();
        (weight.min, weight.max) =
            (weight.min.max(weight.value - reach), weight.max.min(weight.value + reach));
    }
}
