use std::sync::Arc;

use ndarray::Array1;
use rand::Rng;
use rand::seq::IndexedRandom;
use temper_engine::internal::Tunable;
use temper_engine::internal::board::Position;
use temper_engine::internal::eval::evaluate_white;
use temper_engine::internal::nnue::Accumulators;
use temper_params::ParamSet;
use temper_params::network::{Network, Shape};

use super::calibrate::calibrate;
use super::checkpoint::{self, Cursor};
use super::model::lanes::{Lanes, UNITS};
use super::model::{Model, Step};
use super::options::{DataOptions, Growth, LossOptions, Training, WantedShape};
use super::prepared::{Location, Prepared};
use super::sample::Sample;
use super::teacher::Teacher;
use super::train::Trainer;
use super::validate::{Export, Validation, by_network, by_set};
use super::{checks, start};
use crate::formats::Record;
use crate::io::progress::Progress;
use crate::io::seeds;

const LOSS: LossOptions =
    LossOptions { scale: 250.0, result_weight: 0.3, huber_weight: 0.05, bucket_weighting: true };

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

fn mirrored(king_buckets: usize, width: usize, output_buckets: usize) -> Shape {
    let [king_buckets, width, output_buckets] = [king_buckets, width, output_buckets].map(Some);
    start::shape(WantedShape { king_buckets, width, output_buckets, ..WantedShape::default() }).unwrap()
}

fn with_threats(shape: Shape) -> Shape {
    Shape { threats: true, ..shape }
}

fn from_material(shape: Shape) -> Model {
    start::of_material(shape, &ParamSet::builtin(), 1)
}

/// With weights that differ from bucket to bucket.
fn scrambled(shape: Shape) -> Model {
    let (mut model, mut random) = (from_material(shape), seeds::stream(2, 0));
    for weights in model.state().into_iter().flat_map(|rows| &mut rows.weights) {
        weights.0.iter_mut().for_each(|weight| *weight += random.random_range(-0.06..0.06));
    }
    model.note_threat_weights();
    model
}

fn step(rate: f32) -> Step {
    let (hidden_rate, threat_rate, piece_square_rate, output_rate) = (rate, rate, rate, rate);
    Step {
        hidden_rate,
        threat_rate,
        piece_square_rate,
        output_rate,
        weight_decay: 0.01,
        smoothing: 0.0,
        growth: Growth::NONE,
        quantised: false,
    }
}

fn weights(model: &mut Model) -> Vec<Vec<Lanes>> {
    model.state().into_iter().map(|rows| rows.weights.clone()).collect()
}

fn training() -> Training {
    Training {
        teach: 500,
        copies_temper: false,
        piece_square_epochs: 1,
        stack_epochs: 1,
        epochs: 1,
        threat_epochs: 1,
        finish_epochs: 1,
        calibrate_output: false,
        batch: 128,
        rate: 0.01,
        growth: Growth::NONE,
        rate_decay: 0.9,
        weight_decay: 0.01,
        smoothing: 0.0,
        freeze: Vec::new(),
        loss: LOSS,
        seed: 1,
    }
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
    let rook = ParamSet::builtin().get("see_rook").unwrap() as f32;
    for shape in [mirrored(4, 32, 2), Shape::simple(32, 1), Shape::half_ka(32, true)] {
        for (fen, expected) in
            [("4k3/p7/8/8/8/8/P7/R3K3 w - -", rook), ("4k3/p7/8/8/8/8/P7/R3K3 b - -", -rook)]
        {
            let sample = Sample::of(&Record::new(Position::from_fen(fen).unwrap(), 0)).unwrap();
            let eval = from_material(shape).evaluate(&[sample], &LOSS)[0];
            // The random units of a shallow network add a little.
            assert!((eval - expected).abs() < 0.06 * shape.output_centipawns() as f32, "{shape}: {eval}");
        }
    }
}

/// Nudges each table along a random direction in its weights, and along its gradient's signs.
#[test]
fn gradients_match_finite_differences_in_every_table() {
    /// The root of the sum of squares of a nudge.
    const NUDGE: f32 = 3e-3;
    let batch = samples(70);
    for (shape, tables) in
        [(with_threats(mirrored(3, 96, 2)), 20), (Shape::simple(32, 3), 6), (Shape::half_ka(64, true), 19)]
    {
        let (mut model, mut random, mut tested) = (scrambled(shape), seeds::stream(3, 0), 0);
        // A step too small to move a weight leaves a tenth of the gradient in its running mean.
        model.learn(&batch, &LOSS, &step(1e-20));
        for table in 0..model.state().len() {
            let means = model.state().swap_remove(table).moments.iter().flat_map(|[means, _]| means.0);
            let gradient: Vec<_> =
                means.map(|mean| 10.0 * mean).enumerate().filter(|(_, slope)| slope.abs() > 1e-11).collect();
            if gradient.is_empty() {
                continue;
            }
            tested += 1;
            for is_random in [true, false] {
                let length = NUDGE / (gradient.len() as f32).sqrt();
                let sign = |&(_, slope): &(usize, f32)| {
                    if is_random { random.random_range(-1.0..1.0) } else { slope }
                };
                let nudges: Vec<_> = gradient.iter().map(sign).map(|sign| length.copysign(sign)).collect();
                let exact: f64 =
                    gradient.iter().zip(&nudges).map(|((_, slope), nudge)| f64::from(slope * nudge)).sum();
                let [above, below, here] = [1.0, -2.0, 1.0].map(|times| {
                    let weights = &mut model.state().swap_remove(table).weights;
                    for ((at, _), nudge) in gradient.iter().zip(&nudges) {
                        weights[at / UNITS].0[at % UNITS] += times * nudge;
                    }
                    let evals = model.evaluate(&batch, &LOSS).into_iter().zip(&batch);
                    Array1::from_iter(
                        evals.map(|(eval, sample)| f64::from(LOSS.with_slope(eval, LOSS.label(sample)).0)),
                    )
                });
                // A unit that crosses its clip, like rounding, puts a position's central difference off by half of
                // its second difference. Those errors are independent, and four deviations of their sum are allowed.
                let numeric = (&above - &below).sum() / 2.0;
                let allowed = 4.0 * ((above + below) / 2.0 - here).pow2().sum().sqrt();
                let place = format!("{shape}, table {table}: {numeric} and {exact} ± {allowed}");
                assert!((numeric - exact).abs() < allowed, "{place}");
                assert!(is_random || allowed < 0.05 * exact, "too coarse to tell a wrong gradient: {place}");
            }
        }
        assert_eq!(tested, tables, "{shape}");
    }
}

#[test]
fn a_step_leaves_the_inputs_that_its_batch_lacks_alone() {
    let mut model = scrambled(Shape::half_ka(32, false));
    let before = weights(&mut model);
    model.learn(&samples(1), &LOSS, &step(0.01));
    let changed = before[0].iter().zip(&weights(&mut model)[0]).filter(|(old, new)| old != new).count();
    assert_eq!(changed, 32, "both sides see the first position alike");
}

#[test]
fn each_stage_trains_its_own_tables() {
    let (mut model, options, batch) = (from_material(Shape::half_ka(32, true)), training(), samples(50));
    let (mut before, mut changes) = (model.export(), Vec::new());
    for stage in options.stages() {
        (0..2).for_each(|_| _ = model.learn(&batch, &LOSS, &options.step(stage, 0.0, 100_000)));
        let after = model.export();
        let differs = |lanes: std::ops::Range<usize>| {
            let mut rows = before.hidden_weights.chunks(3).zip(after.hidden_weights.chunks(3));
            rows.any(|(old, new)| old[lanes.clone()] != new[lanes.clone()])
        };
        let (stacks, threats) =
            (before.output_weights != after.output_weights, before.threat_weights != after.threat_weights);
        changes.push((stage.name(), [differs(2..3), stacks, differs(0..2), threats].map(u8::from)));
        before = after;
    }
    let expected = [
        ("piece-square 1", [1, 0, 0, 0]),
        ("stacks 1", [0, 1, 0, 0]),
        ("teaching", [1, 1, 1, 0]),
        ("epoch 1", [1, 1, 1, 0]),
        ("threats 1", [1, 1, 1, 1]),
        ("finish 1", [1, 1, 1, 1]),
    ];
    assert_eq!(changes, expected.map(|(name, tables)| (name.to_owned(), tables)));
}

#[test]
fn the_engine_agrees_with_the_trainer_in_every_shape_and_for_both_colours() {
    let shallow = [
        mirrored(1, 32, 1),
        mirrored(5, 96, 3),
        mirrored(32, 64, 8),
        Shape::simple(64, 5),
        with_threats(mirrored(2, 96, 2)),
    ];
    for shape in shallow.into_iter().chain([Shape::half_ka(96, false), Shape::half_ka(32, true)]) {
        let (mut model, records) = (scrambled(shape), records(400));
        (model.reading.rounded, model.reading.output_factor) = (true, 1.1);
        let network = Arc::new(Network::from_bytes(&model.export().to_bytes()).unwrap());
        let mut engine = Accumulators::new(network.clone());
        for (record, trained) in records.iter().zip(model.evaluate(&samples(400), &LOSS)) {
            let played = engine.evaluate(&record.position, 0) as f32;
            assert!(
                (played - trained).abs() < 1.1,
                "{shape}: {played} and {trained} in {:?}",
                record.position
            );
        }
        assert!(Model::of(&network).export() == *network, "{shape}");
    }
}

#[test]
fn a_wrong_export_is_caught() {
    let mut model = scrambled(mirrored(1, 32, 1));
    model.reading.rounded = true;
    let mut network = model.export();
    network.output_weights.swap(0, 1);
    let read = by_network(&samples(100), &Arc::new(network));
    assert!(Export::check(&samples(100), &mut model, read, &LOSS).largest_difference > 20.0);
}

#[test]
fn calibration_finds_a_planted_scale() {
    let loss = LossOptions { result_weight: 0.0, ..LOSS };
    for shape in [mirrored(1, 32, 2), Shape::half_ka(32, false)] {
        let (mut model, mut records) = (scrambled(shape), records(300));
        for (record, eval) in records.iter_mut().zip(model.evaluate(&samples(300), &loss)) {
            record.score = Some((1.3 * eval).round() as i32 * record.position.side_to_move().sign());
        }
        let samples: Vec<_> = records.iter().filter_map(Sample::of).collect();
        assert!((calibrate(&mut model, &samples, &loss).unwrap() - 1.3).abs() < 0.002, "{shape}");
    }
}

#[test]
fn weighting_grows_with_the_size_of_the_score_and_is_off_by_default() {
    let weight = |score, result, bucket_weighting| {
        let sample = Sample::of(&Record { score, result, ..Record::new(Position::startpos(), 0) }).unwrap();
        LossOptions { bucket_weighting, ..LOSS }.label(&sample).weight
    };
    assert_eq!(
        [0, -49, 50, -250, 3000].map(|score| weight(Some(score), None, true)),
        [1.0, 1.0, 1.1, 1.3, 1.5]
    );
    assert_eq!([0.0, 0.5, 1.0].map(|result| weight(None, Some(result), true)), [1.5, 1.0, 1.5]);
    assert_eq!(weight(Some(3000), None, false), 1.0);
}

#[test]
fn the_buckets_check_judges_every_row_of_the_table() {
    let loss = LossOptions { result_weight: 0.5, ..LOSS };
    let network = Arc::new(from_material(mirrored(1, 32, 1)).export());
    for len in [30, 500, 3000] {
        let export = Export { positions: 0, trainer_loss: 0.0, file_loss: 0.0, largest_difference: 0.0 };
        let held_out = samples(len);
        let (current, candidate) = (by_set(&held_out, &ParamSet::builtin()), by_network(&held_out, &network));
        let validation = Validation::new(&held_out, &current, &candidate, &loss, export);
        let rows = || validation.buckets.iter().map(|bucket| &bucket.errors);
        assert_eq!(rows().map(|row| row.positions).sum::<usize>(), len);
        assert!(rows().all(|row| row.positions >= len.min(200)));
        let worst = rows().map(|row| row.candidate / row.current).fold(0.0, f64::max);
        let check =
            checks::of_validation(&validation).into_iter().find(|check| check.name == "buckets").unwrap();
        assert!(
            check.detail.contains(&format!("{worst:.2} times")) && check.passed == (worst < 1.255),
            "{check:?}"
        );
    }
}

#[test]
fn a_training_that_resumes_in_the_middle_of_each_stage_ends_with_the_same_weights() {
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
    let (hand_eval, progress) =
        (Teacher::Hand(Tunable::new(&ParamSet::builtin()).into()), Progress::new("positions", None));
    let train = |shape, options: &Training, resumes: bool| {
        let mut data = Prepared::open_or_make(&Location::new(run, &data, &[]).unwrap(), &data).unwrap();
        data.window_len = 256;
        let (model, cursor) = (from_material(shape), Cursor::default());
        let (mut trainer, mut in_mid_window) = (Trainer { options: options.clone(), data, model, cursor }, 0);
        while let Some(stage) = trainer.stage() {
            trainer
                .learn_window(run, stage, &hand_eval, &progress, if resumes { || true } else { || false })
                .unwrap();
            if trainer.cursor.window_positions > 0 && trainer.cursor.windows == 1 {
                in_mid_window += 1;
                checkpoint::save(run, &mut trainer.model, &trainer.cursor).unwrap();
                (trainer.model, trainer.cursor) = checkpoint::resume(run, options.epochs).unwrap();
            }
        }
        assert_eq!(in_mid_window, if resumes { options.stages().len() } else { 0 });
        std::fs::remove_file(run.join("checkpoint-finish.bin")).ok();
        (weights(&mut trainer.model), serde_json::to_string(&trainer.cursor).unwrap())
    };
    let shallow = Training { piece_square_epochs: 0, stack_epochs: 0, threat_epochs: 0, ..training() };
    for (shape, options) in
        [(with_threats(mirrored(2, 64, 2)), shallow), (Shape::half_ka(32, true), training())]
    {
        assert!(train(shape, &options, false) == train(shape, &options, true), "{shape}");
    }
}

#[test]
fn a_widened_network_keeps_its_units_and_gets_live_new_ones() {
    let (narrow, mut set) = (scrambled(mirrored(2, UNITS, 2)).export(), ParamSet::builtin());
    set.choice = temper_params::EvalChoice::of(Some(Arc::new(narrow.clone())));
    let at_width = |width| {
        let wanted = WantedShape { width: Some(width), ..WantedShape::default() };
        start::model(&super::options::Start::Current, wanted, &set.clone().into(), 1)
    };
    let wide = at_width(2 * UNITS).unwrap().export();
    assert_eq!((wide.shape, &wide.output_biases), (mirrored(2, 2 * UNITS, 2), &narrow.output_biases));
    let len = narrow.hidden_biases.len();
    for (wide, narrow) in [
        (&wide.hidden_weights, &narrow.hidden_weights),
        (&wide.hidden_biases, &narrow.hidden_biases),
        (&wide.output_weights, &narrow.output_weights),
    ] {
        for (wide, narrow) in wide.chunks(2 * len).zip(narrow.chunks(len)) {
            assert!(wide[..len] == *narrow && wide[len] != Default::default());
        }
    }
}

#[test]
fn added_threats_and_king_buckets_change_no_eval_until_they_learn() {
    let (small, mut set) = (scrambled(mirrored(1, 64, 2)).export(), ParamSet::builtin());
    set.choice = temper_params::EvalChoice::of(Some(Arc::new(small.clone())));
    let wanted = WantedShape { threats: true, king_buckets: Some(3), ..WantedShape::default() };
    let grown = start::model(&super::options::Start::Current, wanted, &set.into(), 1).unwrap().export();
    assert_eq!(grown.shape, with_threats(mirrored(3, 64, 2)));
    assert_eq!(by_network(&samples(200), &Arc::new(grown)), by_network(&samples(200), &Arc::new(small)));
}

/// Adam's first step is as long as its rate, whatever the gradient.
#[test]
fn only_the_parts_that_the_start_lacks_learn_at_the_higher_rate() {
    let changes = |growth| {
        let mut model = scrambled(with_threats(mirrored(1, 3 * UNITS, 1)));
        let before = weights(&mut model);
        model.learn(&samples(50), &LOSS, &Step { growth, weight_decay: 0.0, ..step(1e-3) });
        let largest = |(old, new): (&Vec<Lanes>, Vec<Lanes>)| {
            let rows =
                old.iter().zip(new).flat_map(|(old, new)| old.zip(new, |old, new| (old - new).abs()).0);
            rows.fold(0.0, f32::max)
        };
        before.iter().zip(weights(&mut model)).map(largest).collect::<Vec<_>>()
    };
    let grown = changes(Growth { first_unit: Some(2 * UNITS), threats: true, rate_factor: 3.0 });
    let pairs = grown.iter().zip(changes(Growth::NONE)).filter(|&(_, plain)| plain > 0.0);
    let factors: Vec<_> = pairs.map(|(grown, plain)| (grown / plain).round() as u8).collect();
    // A tile has its inputs, bias, outputs and any threats, and then what their buckets share. The output's bias is last.
    let (old_tile, new_tile) = ([1, 1, 1, 3, 1, 1, 3], [3; 5]);
    assert_eq!(factors, [&old_tile[..], &old_tile, &new_tile, &[1]].concat());
}
