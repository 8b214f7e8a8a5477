//! The fitter against finite differences and planted weights.

mod honesty;
mod own_eval;
mod planted;

use rand::Rng;
use temper_params::Role;

use self::planted::{Labels, Planted, SCALE, options};
use super::data::dataset::{ChunkWriter, Dataset, Note, Row};
use super::data::sparse::{Coefficient, MAX_CODES};
use super::data::support::FeatureSupport;
use super::fit::{Fit, fit};
use super::model::loss::{Loss, logistic};
use super::model::{Model, Taper};
use super::optimize::curvature::{Curvature, MAX_DENSE_SLOTS, sample};
use super::optimize::pass::Problem;
use super::options::{Optimizer, Options};
use crate::io::seeds;

/// `value` a small step to either side of one weight, as a slope.
fn difference(values: &[f64], weight: usize, value: impl Fn(&[f64]) -> f64) -> f64 {
    const STEP: f64 = 1e-4;
    let moved = |by: f64| {
        let mut values = values.to_vec();
        values[weight] += by;
        value(&values)
    };
    (moved(STEP) - moved(-STEP)) / (2.0 * STEP)
}

#[track_caller]
fn assert_gradient_is_right(problem: &Problem, values: &[f64], weights: impl Iterator<Item = usize>) {
    let gradient = problem.pass(values, None).gradient;
    for weight in weights {
        let expected = difference(values, weight, |values| problem.pass(values, None).loss);
        let name = &problem.model.weights[weight].name;
        assert!(
            (gradient[weight] - expected).abs() < 1e-5 * expected.abs() + 1e-7,
            "{name}: {} for {expected}",
            gradient[weight]
        );
    }
}

#[track_caller]
fn assert_recovers(planted: &Planted, fit: &Fit, within: f64) {
    for ((weight, value), truth) in planted.model.weights.iter().zip(&fit.values).zip(&planted.truth) {
        assert!(
            (value - truth).abs() < within,
            "{}: {value} for {truth} with {:?}",
            weight.name,
            fit.optimizer
        );
    }
}

#[test]
fn gradients_match_finite_differences() {
    let planted = Planted::new();
    let data = planted.data(501, Labels::Games(1), 1);
    let mut random = seeds::stream(2, 0);
    let mut values: Vec<_> =
        planted.truth.iter().map(|value| value + random.random_range(-5.0..5.0)).collect();
    // The second set of scale weights reaches both ends of the clamp.
    for drawish in [[-70.3, 30.1], [-140.7, 80.9]] {
        values[planted.weight("drawish[0]")..].copy_from_slice(&drawish);
        for loss in [Loss::Squared, Loss::CrossEntropy] {
            let problem = Problem { data: &data, model: &planted.model, loss, scale: SCALE };
            assert!(problem.pass(&values, None).gradient.iter().all(|&slope| slope != 0.0));
            assert_gradient_is_right(&problem, &values, 0..values.len());
        }
    }
}

#[test]
fn at_an_exact_fit_the_curvature_is_the_second_derivative() {
    let Planted { model, mut truth } = Planted::new();
    // Off the whole numbers, no position lies on a kink.
    truth.iter_mut().zip(1..).for_each(|(value, index)| *value += f64::from(index).sqrt() / 7.0);
    let planted = Planted { model, truth };
    let data = planted.data(300, Labels::Exact, 1);
    let problem = Problem { data: &data, model: &planted.model, loss: Loss::Squared, scale: SCALE };
    let rows = sample(&problem, &FeatureSupport::new(&data, &planted.model).leverage, f32::INFINITY);
    let Curvature::Dense(matrix) = Curvature::new(&problem, &planted.truth, &rows, true) else {
        panic!("it is dense")
    };
    let matrix = matrix.part(&planted.model.selected().collect::<Vec<_>>());
    let diagonal = Curvature::new(&problem, &planted.truth, &rows, false);
    for ((row, column), &entry) in matrix.indexed_iter() {
        let expected = difference(&planted.truth, column, |values| problem.pass(values, None).gradient[row]);
        assert!((entry - expected).abs() < 1e-5 * (matrix[[row, row]] * matrix[[column, column]]).sqrt());
        assert!(row != column || (diagonal.diagonal(row) / entry - 1.0).abs() < 1e-9);
    }
}

#[test]
fn leaving_weights_out_changes_no_curvature_among_the_others() {
    let planted = Planted::new();
    let data = planted.data(300, Labels::Exact, 1);
    let some: Vec<_> = planted.model.selected().filter(|weight| weight % 5 < 2).collect();
    let part = |model: &Model| {
        let problem = Problem { data: &data, model, loss: Loss::Squared, scale: SCALE };
        let rows = sample(&problem, &FeatureSupport::new(&data, model).leverage, f32::INFINITY);
        let Curvature::Dense(matrix) = Curvature::new(&problem, &planted.truth, &rows, true) else {
            panic!("it is dense")
        };
        matrix.part(&some)
    };
    let mut fewer = planted.model.clone();
    fewer.weights.iter_mut().enumerate().for_each(|(index, weight)| weight.selected = some.contains(&index));
    assert!(fewer.fitted_slots().count() < planted.model.slots.len());
    let (expected, found) = (part(&planted.model), part(&fewer));
    assert!(expected.iter().zip(&found).all(|(a, b)| (a - b).abs() <= 1e-9 * a.abs()));
}

#[test]
fn planted_weights_are_recovered_from_zero() {
    let planted = Planted::new();
    for (loss, optimizer, ridge, within) in [
        (Loss::Squared, Optimizer::Newton, Some(0.0), 0.01),
        (Loss::Squared, Optimizer::Newton, None, 0.1),
        (Loss::CrossEntropy, Optimizer::Newton, Some(0.0), 0.5),
        (Loss::Squared, Optimizer::Lbfgs, Some(0.0), 0.1),
        (Loss::Squared, Optimizer::Adam, None, 1.0),
    ] {
        let options = Options { loss, optimizer, ridge, epochs: Some(600), ..options() };
        let fit = fit(&mut planted.data(3000, Labels::Exact, 1), &planted.model, &options).unwrap();
        assert_recovers(&planted, &fit, within);
    }
}

#[test]
fn adam_has_converged_only_at_the_minimum() {
    let planted = Planted::new();
    let converged = |epochs| {
        let options = Options { optimizer: Optimizer::Adam, epochs: Some(epochs), ..options() };
        fit(&mut planted.data(1000, Labels::Exact, 1), &planted.model, &options).unwrap().converged
    };
    assert_eq!([1, 50, 5000].map(converged), [false, false, true]);
}

#[test]
fn a_warm_start_ends_at_the_same_minimum() {
    let planted = Planted::new();
    let fit = fit(&mut planted.data(40_000, Labels::Exact, 1), &planted.model, &options()).unwrap();
    assert!(
        fit.history[0].train_loss < fit.losses[0].train_loss / 100.0,
        "the first full pass starts near it"
    );
    assert_recovers(&planted, &fit, 0.01);
}

#[test]
fn blank_danger_weights_come_to_life_without_from_zero() {
    let planted = Planted::new();
    let options = Options { from_zero: false, ..options() };
    assert_recovers(
        &planted,
        &fit(&mut planted.data(3000, Labels::Exact, 1), &planted.model, &options).unwrap(),
        0.01,
    );
}

#[test]
fn the_scale_is_fitted_to_the_starting_weights() {
    let mut planted = Planted::new();
    planted.model.weights.iter_mut().zip(&planted.truth).for_each(|(weight, &value)| weight.value = value);
    let options = Options { from_zero: false, scale: None, ..options() };
    let fit = fit(&mut planted.data(1000, Labels::Exact, 1), &planted.model, &options).unwrap();
    assert!((fit.plan.scale - SCALE).abs() < 0.02, "{}", fit.plan.scale);
}

#[test]
fn a_bound_holds_and_the_other_weights_are_best_given_it() {
    let mut planted = Planted::new();
    let (capped, floored) = (planted.weight("danger[1]"), planted.weight("mobility[0].eg"));
    (planted.model.weights[capped].max, planted.model.weights[floored].min) = (30.0, 6.0);
    let mut data = planted.data(3000, Labels::Exact, 1);
    let bounded = fit(&mut data, &planted.model, &options()).unwrap();
    assert_eq!([bounded.values[capped], bounded.values[floored]], [30.0, 6.0]);
    for weight in [capped, floored] {
        (planted.model.weights[weight].value, planted.model.weights[weight].selected) =
            (bounded.values[weight], false);
    }
    planted.truth = fit(&mut data, &planted.model, &options()).unwrap().values;
    assert_recovers(&planted, &bounded, 0.1);
}

#[test]
fn the_thread_count_changes_no_bit() {
    let planted = Planted::new();
    let on = |threads| {
        let options = Options { ridge: None, validation: 0.1, ..options() };
        let run = || fit(&mut planted.data(30_000, Labels::Games(5), 1), &planted.model, &options).unwrap();
        let fit = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(run);
        (fit.values, fit.errors)
    };
    assert_eq!(on(1), on(3));
}

/// Its fractional counts also overflow the dictionary of a chunk.
#[test]
fn a_large_model_is_fitted_without_the_matrix() {
    const SLOTS: usize = MAX_DENSE_SLOTS + 1;
    const COUNTS: usize = 12;
    let mut model = Model::default();
    model.add_term("table", Some(SLOTS), false, Role::Linear);
    let mut random = seeds::stream(1, 0);
    let truth: Vec<f64> = (0..SLOTS).map(|_| random.random_range(-50.0..50.0)).collect();
    let mut writer = ChunkWriter::new("large");
    for _ in 0..MAX_CODES / COUNTS * 2 {
        let slots = rand::seq::index::sample(&mut random, SLOTS, COUNTS).into_iter();
        let row: Vec<_> = slots
            .map(|slot| Coefficient { slot: slot as u32, counts: [random.random_range(-2.0..2.0); 2] })
            .collect();
        let eval: f64 = row.iter().map(|c| f64::from(c.counts[0]) * truth[c.slot as usize]).sum();
        let note = Note { result: Some(logistic(eval / SCALE) as f32), ..Note::default() };
        writer.push(Row {
            parts: [&row, &[], &[]],
            taper: Taper { mg: 0.25, eg: 0.75, offset: 0.0 },
            note,
            diagram: None,
        });
    }
    let fit = fit(&mut Dataset { chunks: writer.finish() }, &model, &options()).unwrap();
    assert!(fit.optimizer == Optimizer::Lbfgs && fit.errors.iter().all(Option::is_some));
    assert_recovers(&Planted { model, truth }, &fit, 0.1);
}
