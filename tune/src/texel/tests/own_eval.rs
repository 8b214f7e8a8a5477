//! The model against Temper's real eval.

use rand::Rng;
use rand::seq::IndexedRandom;
use temper_engine::internal::Tunable;
use temper_engine::internal::board::Position;
use temper_engine::internal::eval::evaluate_white;
use temper_params::{ParamSet, Role};

use super::assert_gradient_is_right;
use crate::formats::Record;
use crate::io::seeds;
use crate::texel::data::dataset::Dataset;
use crate::texel::data::evals::evals;
use crate::texel::data::own_eval::{Tracer, model};
use crate::texel::fit::fit;
use crate::texel::model::Model;
use crate::texel::model::loss::{Loss, logistic};
use crate::texel::optimize::pass::Problem;
use crate::texel::options::Options;

const SCALE: f64 = 400.0;

/// Random weights, so that no term hides behind a zero.
fn scrambled() -> (ParamSet, Model) {
    let builtin = ParamSet::builtin();
    let blank = model(&builtin, &Options::default()).unwrap();
    let mut random = seeds::stream(1, 0);
    let value = |(index, weight): (usize, &crate::texel::model::Weight)| match blank.role(index) {
        Role::Danger => weight.clamp(4.0 * weight.neutral + f64::from(random.random_range(0..5))),
        _ => {
            weight.clamp(f64::from(random.random_range(-15..=15)) + if weight.carrier { 100.0 } else { 0.0 })
        }
    };
    let values: Vec<_> = blank.weights.iter().enumerate().map(value).collect();
    let set =
        crate::subject::Version::from(builtin).with(&blank.by_name(&values)).unwrap().set().unwrap().clone();
    let model = model(&set, &Options::default()).unwrap();
    (set, model)
}

/// Positions of random games, labelled by the real eval.
fn records(set: &ParamSet, games: u64) -> Vec<Record> {
    const PLIES: usize = 200;
    let params = Tunable::new(set);
    let mut records = Vec::new();
    for game in 0..games {
        let (mut random, mut position) = (seeds::stream(2, game), Position::startpos());
        for _ in 0..PLIES {
            let Some(&chosen) = position.legal_moves().choose(&mut random) else { break };
            position = position.play(chosen);
            if !position.in_check() {
                let result = logistic(f64::from(evaluate_white(&position, &params)) / SCALE) as f32;
                records.push(Record {
                    result: Some(result),
                    game: Some(game),
                    ..Record::new(position, records.len() as u64 + 1)
                });
            }
        }
    }
    records
}

#[test]
fn gradients_match_finite_differences() {
    let (set, model) = scrambled();
    let data = Dataset { chunks: Tracer::new(&set, &model).chunks("random", &records(&set, 3)).unwrap() };
    let mut random = seeds::stream(3, 0);
    let values: Vec<_> = model.values().iter().map(|value| value + random.random_range(-3.0..3.0)).collect();
    let problem = Problem { data: &data, model: &model, loss: Loss::Squared, scale: SCALE };
    assert_gradient_is_right(&problem, &values, 0..values.len());
}

#[test]
fn planted_king_danger_is_recovered_from_zero() {
    let (set, model) = scrambled();
    let mut data =
        Dataset { chunks: Tracer::new(&set, &model).chunks("random", &records(&set, 150)).unwrap() };
    // The engine rounds its eval toward zero, which would bias the weights. The tracer has checked the rest.
    let unrounded = evals(&data, &model, &model.values());
    for (chunk, evals) in data.chunks.iter_mut().zip(unrounded) {
        chunk.rows().for_each(|row| chunk.set_label(row, logistic(evals[row] / SCALE)));
    }
    let options = Options { scale: Some(SCALE), ..super::options() };
    let fit = fit(&mut data, &model, &options).unwrap();
    assert!(fit.losses[1].train_loss < 1e-6, "{:?}", fit.losses);
    for (index, weight) in
        model.weights.iter().enumerate().filter(|(index, _)| model.role(*index) == Role::Danger)
    {
        assert!(
            (fit.values[index] - weight.value).abs() < 0.5,
            "{}: {} for {}",
            weight.name,
            fit.values[index],
            weight.value
        );
    }
}

#[test]
fn a_term_that_the_model_lacks_stops_the_load_with_a_position() {
    let (set, mut model) = scrambled();
    model
        .weights
        .iter_mut()
        .filter(|weight| weight.name.starts_with("material[0]"))
        .for_each(|weight| weight.value = 0.0);
    let records = records(&set, 1);
    let message = Tracer::new(&set, &model).chunks("random", &records).unwrap_err().to_string();
    assert!(
        message.contains("missing from the trace")
            && records.iter().any(|record| message.contains(&record.position.fen()))
    );
}
