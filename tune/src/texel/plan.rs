//! What is settled before the fit: the split, the scale, which weights move and where they start.

use anyhow::{Result, ensure};
use serde::Serialize;
use temper_params::Role;

use super::data::dataset::Dataset;
use super::data::labels;
use super::data::split::Split;
use super::data::support::FeatureSupport;
use super::model::Model;
use super::model::prior::Prior;
use super::optimize::scale::{DEFAULT_SCALE, LABELS, RESULTS, Target, fit_scale};
use super::options::{Aim, Optimizer, Options};
use crate::texel::data::evals::evals;

/// With fewer positions a weight stays where it is, unless `--ridge 0` asks for the bare minimum.
const MIN_SUPPORT: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScaleSource {
    Given,
    Fitted,
    Default,
}

pub struct Plan {
    pub split: Split,
    pub support: FeatureSupport,
    pub scale: f64,
    pub scale_source: ScaleSource,
    /// `None`: still to be chosen.
    pub ridge: Option<f64>,
    /// The weights that move, in order.
    pub free: Vec<usize>,
    pub start: Vec<f64>,
    pub prior: Prior,
    /// The danger weights were blank, and start from their neutral values.
    pub revived_danger: bool,
}

impl Plan {
    /// Also marks the folds in `data`, and blends its labels.
    pub fn new(data: &mut Dataset, model: &Model, options: &Options) -> Result<Self> {
        let split = Split::new(data, options.validation, options.seed);
        ensure!(split.training() > 0, "there is no position to fit");
        let support = FeatureSupport::new(data, model);
        let ridge = options.ridge.or((options.optimizer == Optimizer::Adam).then_some(0.0));
        let min_support = if ridge == Some(0.0) { 1 } else { MIN_SUPPORT };
        let moves =
            |&weight: &usize| model.weights[weight].selected && support.positions[weight] >= min_support;
        let free: Vec<_> = (0..model.weights.len()).filter(moves).collect();

        let mut start = model.values();
        // Danger is squared, so it has no gradient while no king is in any.
        let is_danger = |&weight: &usize| model.role(weight) == Role::Danger;
        let revived_danger = !options.from_zero
            && free.iter().any(is_danger)
            && (0..start.len()).filter(is_danger).all(|weight| start[weight] <= 0.0);
        for &weight in free.iter().filter(|weight| options.from_zero || (revived_danger && is_danger(weight)))
        {
            start[weight] = model.weights[weight].clamp(model.weights[weight].neutral);
        }

        let (mut scale, mut scale_source) = choose_scale(data, model, options, RESULTS);
        let prior = match options.aim {
            Aim::Loss => {
                labels::blend(data, options.result_weight, scale);
                Prior::plain(model)
            }
            Aim::Play => {
                labels::pass_backward(data, labels::result_share(split.training_groups(), free.len()), scale);
                // Scores may count in other units than the eval, whose own the search margins rely on.
                if data.has_scores()
                    && let fitted @ (_, ScaleSource::Fitted) = choose_scale(data, model, options, LABELS)
                {
                    (scale, scale_source) = fitted;
                }
                Prior::by_table(model, &free)
            }
        };
        Ok(Self { split, support, scale, scale_source, ridge, free, start, prior, revived_danger })
    }
}

fn choose_scale(data: &Dataset, model: &Model, options: &Options, target: Target) -> (f64, ScaleSource) {
    if let Some(scale) = options.scale {
        return (scale, ScaleSource::Given);
    }
    // Weights that are left alone have set the unit already.
    let afresh = options.from_zero && options.only.is_empty() && options.freeze.is_empty();
    let fitted = if afresh { None } else { scale_of_old_weights(data, model, target) };
    fitted.map_or((DEFAULT_SCALE, ScaleSource::Default), |scale| (scale, ScaleSource::Fitted))
}

pub fn scale_of_old_weights(data: &Dataset, model: &Model, target: Target) -> Option<f64> {
    let blank = model.weights.iter().all(|weight| weight.value == 0.0);
    if blank { None } else { fit_scale(data, &evals(data, model, &model.values()), target) }
}
