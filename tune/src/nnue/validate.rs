//! How the exported network does, by the engine's own arithmetic.

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use temper_engine::internal::Tunable;
use temper_engine::internal::eval::evaluate_white;
use temper_engine::internal::nnue::Accumulators;
use temper_params::ParamSet;
use temper_params::network::Network;

use super::loss::BUCKET_STARTS;
use super::model::Model;
use super::options::LossOptions;
use super::sample::Sample;

/// A smaller bucket is mostly noise, so it joins its neighbour.
const MIN_BUCKET_POSITIONS: usize = 200;
/// Beyond this a game is decided, and the size of an eval says nothing.
const SPREAD_LIMIT: f32 = 1000.0;
const SAMPLES_PER_TASK: usize = 4096;

/// Mean squared errors of the predicted score.
#[derive(Clone, Debug, Serialize)]
pub struct Errors {
    pub positions: usize,
    pub zero: f64,
    pub current: f64,
    pub candidate: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Bucket {
    pub from: u32,
    pub to: Option<u32>,
    #[serde(flatten)]
    pub errors: Errors,
}

impl Errors {
    /// The candidate's error over the current eval's, as it is printed and judged.
    pub fn ratio(&self) -> f64 {
        if self.candidate == self.current {
            1.0
        } else {
            (100.0 * self.candidate / self.current).round() / 100.0
        }
    }
}

impl Bucket {
    pub fn name(&self) -> String {
        self.to.map_or(format!("{} cp and more", self.from), |to| format!("{} to {to} cp", self.from))
    }
}

/// Standard deviations, in centipawns.
#[derive(Clone, Debug, Serialize)]
pub struct Spread {
    pub labels: Option<f64>,
    pub current: f64,
    pub candidate: f64,
}

/// The exported file against the trainer, on training data.
#[derive(Clone, Debug, Serialize)]
pub struct Export {
    pub positions: usize,
    pub trainer_loss: f64,
    pub file_loss: f64,
    /// In centipawns.
    pub largest_difference: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Validation {
    #[serde(flatten)]
    pub overall: Errors,
    pub buckets: Vec<Bucket>,
    pub spread: Spread,
    pub export: Export,
}

impl Validation {
    /// `current` and `candidate` have an eval for each of the `held_out`.
    pub fn new(
        held_out: &[Sample],
        current: &[f32],
        candidate: &[f32],
        loss: &LossOptions,
        export: Export,
    ) -> Self {
        let errors = |members: &[usize]| {
            let error = |eval: &dyn Fn(usize) -> f32| {
                mean_error(members.iter().map(|&at| (&held_out[at], eval(at))), loss)
            };
            let (zero, positions) = (error(&|_| 0.0), members.len());
            Errors {
                positions,
                zero,
                current: error(&|at| current[at]),
                candidate: error(&|at| candidate[at]),
            }
        };
        let all: Vec<usize> = (0..held_out.len()).collect();
        // Without a score, both evals have a say in how lopsided a position is.
        let size =
            |at: usize| held_out[at].score().unwrap_or((current[at] + candidate[at]) / 2.0).abs() as u32;
        let starts = bucket_starts(&all.iter().map(|&at| size(at)).collect::<Vec<_>>());
        let bucket = |(index, &from): (usize, &u32)| {
            let to = starts.get(index + 1).copied();
            let is_member = |&at: &usize| size(at) >= from && to.is_none_or(|to| size(at) < to);
            Bucket { from, to, errors: errors(&all.iter().copied().filter(is_member).collect::<Vec<_>>()) }
        };
        let scores: Vec<f32> = held_out.iter().filter_map(Sample::score).collect();
        Self {
            overall: errors(&all),
            buckets: starts.iter().enumerate().map(bucket).collect(),
            spread: Spread {
                labels: (!scores.is_empty()).then(|| deviation(&scores)),
                current: deviation(current),
                candidate: deviation(candidate),
            },
            export,
        }
    }
}

/// Those of the usual starts that leave enough of `sizes` on both sides.
fn bucket_starts(sizes: &[u32]) -> Vec<u32> {
    let at_least = |start: u32| sizes.iter().filter(|&&size| size >= start).count();
    let (mut starts, mut left) = (vec![0], sizes.len());
    for start in BUCKET_STARTS {
        let above = at_least(start);
        if above.min(left - above) >= MIN_BUCKET_POSITIONS {
            starts.push(start);
            left = above;
        }
    }
    starts
}

impl Export {
    /// `read` has the evals that the file gives.
    pub fn check(samples: &[Sample], model: &mut Model, read: Vec<f32>, loss: &LossOptions) -> Self {
        let trained = model.evaluate(samples, loss);
        let differences = trained.iter().zip(&read).map(|(trained, read)| (trained - read).abs());
        Self {
            positions: samples.len(),
            largest_difference: differences.fold(0.0, f32::max).into(),
            trainer_loss: mean_error(samples.iter().zip(trained), loss),
            file_loss: mean_error(samples.iter().zip(read), loss),
        }
    }
}

pub fn mean_error<'a>(evals: impl ExactSizeIterator<Item = (&'a Sample, f32)>, loss: &LossOptions) -> f64 {
    let len = evals.len() as f64;
    evals
        .map(|(sample, eval)| f64::from(loss.predicted(eval) - loss.label(sample).target).powi(2))
        .sum::<f64>()
        / len
}

/// With the eval that the set plays.
pub fn by_set(samples: &[Sample], set: &ParamSet) -> Vec<f32> {
    match set.choice.network_in_play() {
        Some(network) => by_network(samples, network),
        None => by_hand(samples, &Tunable::new(set)),
    }
}

pub fn by_network(samples: &[Sample], network: &Arc<Network>) -> Vec<f32> {
    let task = |samples: &[Sample]| {
        let mut accumulators = Accumulators::new(network.clone());
        let eval = |sample: &Sample| {
            sample.position().map_or(0, |position| accumulators.evaluate(&position, 0)) as f32
        };
        samples.iter().map(eval).collect::<Vec<_>>()
    };
    samples.par_chunks(SAMPLES_PER_TASK).flat_map_iter(task).collect()
}

fn by_hand(samples: &[Sample], params: &Tunable) -> Vec<f32> {
    let eval =
        |sample: &Sample| sample.position().map_or(0, |position| evaluate_white(&position, params)) as f32;
    samples.par_iter().map(eval).collect()
}

fn deviation(evals: &[f32]) -> f64 {
    let limited = evals.iter().map(|eval| f64::from(eval.clamp(-SPREAD_LIMIT, SPREAD_LIMIT)));
    ndarray::Array1::from_iter(limited).std(0.0)
}
