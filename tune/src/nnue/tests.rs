use std::sync::Arc;

use rand::Rng;
use rand::seq::IndexedRandom;
use temper_engine::internal::Tunable;
use temper_engine::internal::board::Position;
use temper_engine::internal::eval::evaluate_white;
use temper_engine::internal::nnue::Accumulators;
use temper_params::ParamSet;
use temper_params::network::Network;

use super::checkpoint::{self, Cursor};
use super::lanes::UNITS;
use super::model::Model;
use super::options::{DataOptions, LossOptions, Training, WantedShape};
use super::prepared::{Location, Prepared};
use super::sample::Sample;
use super::start;
use super::train::Trainer;
use super::validate::Export;
use crate::formats::Record;
use crate::run::progress::Progress;
use crate::run::seeds;

const LOSS: LossOptions = LossOptions { scale: 250.0, result_weight: 0.3, huber_weight: 0.05 };

/// From random games, labelled by the hand-written eval.
fn records(len: usize) -> Vec<Record> {
    let (mut random, params) = (seeds::stream(5, 0), Tunable::new(&ParamSet::builtin()));
    let mut next = |position: &Position| {
        let moves = position.legal_moves();
        let mv = moves.choose(&mut random).filter(|_| position.fullmove_number() < 80);
        Some(mv.map_or(Position::startpos(), |&mv| position.play(mv)))
    };
    let record = |position| Record {
        score: Some(evaluate_white(&position, &params)),
        result: Some(1.0),
        ..Record::new(position, 0)
    };
    std::iter::successors(Some(Position::startpos()), &mut next).step_by(3).take(len).map(record).collect()
}

fn samples(len: usize) -> Vec<Sample> {
    records(len).iter().filter_map(Sample::of).collect()
}

fn from_material(king_buckets: usize, width: usize, output_buckets: usize) -> Model {
    let [king_buckets, width, output_buckets] = [king_buckets, width, output_buckets].map(Some);
    let shape = start::shape(WantedShape { king_buckets, width, output_buckets }).unwrap();
    start::of_material(shape, &ParamSet::builtin(), 1)
}

/// With weights that differ from bucket to bucket.
fn scrambled(king_buckets: usize, width: usize, output_buckets: usize) -> Model {
    let (mut model, mut random) = (from_material(king_buckets, width, output_buckets), seeds::stream(2, 0));
    model.state().for_each(|value| *value += random.random_range(-0.1..0.1));
    model.refresh(false);
    model
}

#[test]
fn a_sample_keeps_its_position_and_labels_from_the_movers_side() {
    let params = Tunable::new(&ParamSet::builtin());
    for record in records(300) {
        let (sample, sign) = (Sample::of(&record).unwrap(), record.position.side_to_move().sign());
        assert_eq!(sample.score(), Some((record.score.unwrap() * sign) as f32));
        assert_eq!(sample.result(), Some(if sign > 0 { 1.0 } else { 0.0 }));
        assert_eq!(evaluate_white(&sample.position().unwrap(), &params), record.score.unwrap() * sign);
    }
}

#[test]
fn every_number_of_king_buckets_is_used_in_full() {
    for wanted in 1..=32 {
        let shape =
            start::shape(WantedShape { king_buckets: Some(wanted), ..WantedShape::default() }).unwrap();
        assert_eq!(shape.bucket_of_king.chunk_by(|a, b| a == b).count(), wanted);
        assert_eq!(shape.king_buckets(), wanted);
    }
}

#[test]
fn the_material_start_counts_material() {
    let eval = |fen| {
        let sample = Sample::of(&Record::new(Position::from_fen(fen).unwrap(), 0)).unwrap();
        from_material(4, 32, 2).evaluate(&[sample], &LOSS)[0]
    };
    let rook = ParamSet::builtin().get("see_rook").unwrap() as f32;
    assert!((eval("4k3/p7/8/8/8/8/P7/R3K3 w - -") - rook).abs() < 15.0);
    assert!((eval("4k3/p7/8/8/8/8/P7/R3K3 b - -") + rook).abs() < 15.0);
}

#[test]
fn gradients_match_finite_differences() {
    const NUDGE: f32 = 2e-3;
    let (mut model, batch) = (scrambled(3, 64, 2), samples(40));
    let (_, slopes) = model.slopes(&batch, &LOSS);
    let examples = model.examples().to_vec();
    model.tiles.iter_mut().for_each(|tile| tile.backward(&examples, &slopes));
    let (rows, mut random) = (model.tiles[0].rows, seeds::stream(3, 0));
    let used: Vec<_> = (0..rows.bias).filter(|&row| model.tiles[0].gradient[row].sum() != 0.0).collect();
    let mut tested: Vec<_> = used.choose_multiple(&mut random, 30).copied().collect();
    tested.extend(rows.bias..rows.shared_hidden);
    let (mut squared_error, mut squared_size) = (0.0, 0.0);
    for row in tested.repeat(2) {
        let (tile, unit) = (random.random_range(0..2), random.random_range(0..UNITS));
        let mut loss_after = |nudge: f32| {
            model.tiles[tile].weights(row).0[unit] += nudge;
            model.tiles[tile].refresh(false);
            model.slopes(&batch, &LOSS).0
        };
        let numeric = (loss_after(NUDGE) - loss_after(-2.0 * NUDGE)) / f64::from(2.0 * NUDGE);
        loss_after(NUDGE);
        let exact = f64::from(model.tiles[tile].gradient[row].0[unit]);
        assert!((numeric - exact).abs() < 1e-4 + 0.03 * exact.abs(), "row {row}: {numeric} and {exact}");
        squared_error += (numeric - exact).powi(2);
        squared_size += exact.powi(2);
    }
    assert!(squared_size > 1e-3 && squared_error < 1e-4 * squared_size, "{squared_error} of {squared_size}");
}

#[test]
fn the_engine_agrees_with_the_trainer_in_every_shape_and_for_both_colours() {
    for (king_buckets, width, output_buckets) in [(1, 32, 1), (5, 96, 3), (32, 64, 8)] {
        let (mut model, records) = (scrambled(king_buckets, width, output_buckets), records(400));
        model.refresh(true);
        let network = Arc::new(Network::from_bytes(&model.to_network().to_bytes()).unwrap());
        let mut engine = Accumulators::new(network.clone());
        for (record, trained) in records.iter().zip(model.evaluate(&samples(400), &LOSS)) {
            assert!(
                (engine.evaluate(&record.position, 0) as f32 - trained).abs() < 1.1,
                "{:?}",
                record.position
            );
        }
        assert!(Model::of(&network).to_network() == *network);
    }
}

#[test]
fn a_wrong_export_is_caught() {
    let mut model = scrambled(1, 32, 1);
    model.refresh(true);
    let mut network = model.to_network();
    network.output_weights.swap(0, 1);
    assert!(Export::check(&samples(100), &mut model, &Arc::new(network), &LOSS).largest_difference > 20.0);
}

#[test]
fn a_training_that_resumes_in_mid_epoch_ends_with_the_same_weights() {
    let dir = tempfile::tempdir().unwrap();
    let (run, file) = (dir.path(), dir.path().join("positions.epd"));
    let line = |record: &Record| {
        format!(
            "{} ce {};\n",
            record.position.fen(),
            record.score.unwrap() * record.position.side_to_move().sign()
        )
    };
    std::fs::write(&file, records(700).iter().map(line).collect::<String>()).unwrap();
    let (files, read) = (vec![file], Default::default());
    let data =
        DataOptions { validation_files: files.clone(), files, read, validation: 0.0, sample: 1.0, seed: 1 };
    let options = Training {
        teach: 500,
        epochs: 1,
        finish_epochs: 1,
        batch: 64,
        rate: 0.01,
        rate_decay: 0.9,
        weight_decay: 0.01,
        freeze: Vec::new(),
        loss: LOSS,
        seed: 1,
    };
    let (hand_eval, progress) = (Tunable::new(&ParamSet::builtin()), Progress::new("positions", None));
    let train = |resumes: bool| {
        let mut data = Prepared::open_or_make(&Location::new(run, &data, &[]).unwrap(), &data).unwrap();
        data.window_len = 256;
        let (model, cursor) = (from_material(2, 32, 2), Cursor::default());
        let (mut trainer, mut in_mid_stage) = (Trainer { options: options.clone(), data, model, cursor }, 0);
        while let Some(stage) = trainer.stage() {
            trainer.learn_window(run, stage, &hand_eval, &progress).unwrap();
            in_mid_stage += usize::from(trainer.cursor.windows > 0);
            if resumes {
                checkpoint::save(run, &mut trainer.model, &trainer.cursor).unwrap();
                (trainer.model, trainer.cursor) = checkpoint::resume(run, options.epochs).unwrap();
            }
        }
        assert_eq!(in_mid_stage, 1 + 2 + 2, "the teaching has two windows, and each pass three");
        let weights: Vec<f32> = trainer.model.state().map(|value| *value).collect();
        (weights, serde_json::to_string(&trainer.cursor).unwrap())
    };
    assert!(train(false) == train(true));
}
