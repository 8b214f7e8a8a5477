use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use temper_engine::internal::board::{Color, Position};
use temper_engine::internal::nnue::Accumulators;
use temper_params::ParamSet;
use temper_params::network::{Architecture, Lanes, Network, Shape};

use crate::support::{Uci, position, random_game};

fn mirrored(king_buckets: u8, width: usize, output_buckets: usize) -> Shape {
    Shape::mirrored(std::array::from_fn(|square| square as u8 % king_buckets), width, output_buckets)
}

fn random_network(shape: Shape) -> Network {
    let (mut network, mut random) = (Network::zeroed(shape), Xoshiro256PlusPlus::seed_from_u64(1));
    let Network { hidden_weights, hidden_biases, threat_weights, output_weights, .. } = &mut network;
    for lanes in [hidden_weights, hidden_biases, threat_weights, output_weights].into_iter().flatten() {
        lanes.0.fill_with(|| random.random_range(-40..=40));
    }
    network.output_biases = (0..shape.output_buckets as i32).map(|bucket| 100 * bucket).collect();
    network
}

/// The attacker's kind, its square, the target's square and the target's kind, of every threat input in order.
static THREATS: LazyLock<Vec<[usize; 4]>> = LazyLock::new(|| {
    let targets: [&[usize]; 5] =
        [&[0, 1, 3], &[0, 1, 2, 3, 4], &[0, 1, 2, 3], &[0, 1, 2, 3], &[0, 1, 2, 3, 4]];
    let mut all = Vec::new();
    for (kind, from) in (0..10).flat_map(|kind| (0..64).map(move |from| (kind, from))) {
        for to in reach(kind, from, 0).filter(|_| kind > 1 || (8..56).contains(&from)) {
            all.extend(
                (0..10)
                    .filter(|target| targets[kind / 2].contains(&(target / 2)))
                    .map(|target| [kind, from, to, target]),
            );
        }
    }
    all
});

/// By shakmaty, with the own pieces as White's.
fn reach(kind: usize, from: usize, occupied: u64) -> impl Iterator<Item = usize> {
    let piece = shakmaty::Role::ALL[kind / 2].of(shakmaty::Color::from_white(kind.is_multiple_of(2)));
    shakmaty::attacks::attacks(shakmaty::Square::new(from as u32), piece, occupied.into())
        .into_iter()
        .map(usize::from)
}

/// One side's accumulator, straight from docs/networks.md, with none of the engine's code.
fn sums(network: &Network, position: &Position, color: Color) -> Vec<i64> {
    let Shape { architecture, bucket_of_king, width, threats, .. } = network.shape;
    let mirrors = architecture != Architecture::Simple && position.king(color).file() > 3;
    let flip = if color == Color::Black { 56 } else { 0 } | if mirrors { 7 } else { 0 };
    let king = position.king(color).index() ^ flip;
    let bucket = usize::from(bucket_of_king[king / 8 * 4 + king % 8 % 4]);
    let (kinds, row_len) = if architecture == Architecture::HalfKa { (11, width + 16) } else { (12, width) };
    let seen = |square| {
        let piece = position.piece_at(square).unwrap();
        (square.index() ^ flip, 2 * piece.role().index() + usize::from(piece.color() != color))
    };
    let pieces: BTreeMap<usize, usize> = position.occupied().into_iter().map(seen).collect();
    let occupied = pieces.keys().map(|square| 1 << square).sum();
    let mut rows = vec![values(&network.hidden_biases)];
    for (&square, &kind) in &pieces {
        let input = 64 * (kinds * bucket + kind.min(kinds - 1)) + square;
        rows.push(&values(&network.hidden_weights)[input * row_len..][..row_len]);
        let attacks =
            reach(kind, square, occupied).filter_map(|to| Some([kind, square, to, *pieces.get(&to)?]));
        for input in attacks
            .filter(|_| threats && architecture == Architecture::HalfKa)
            .filter_map(|threat| THREATS.binary_search(&threat).ok())
        {
            rows.push(&values(&network.threat_weights)[input * width..][..width]);
        }
    }
    if threats && architecture == Architecture::Mirrored {
        let half = 64 * usize::from(color != position.side_to_move());
        let row = |input: usize| &values(&network.threat_weights)[128 * input + half..][..64];
        rows.extend(crate::tactics::by_definition(position).into_iter().map(row));
    }
    (0..row_len)
        .map(|unit| rows.iter().filter_map(|row| row.get(unit)).map(|&weight| i64::from(weight)).sum())
        .collect()
}

fn values(table: &[Lanes]) -> &[i16] {
    bytemuck::cast_slice(table)
}

/// In centipawns. A shallow network is defined in integers, and `halfka` in real numbers.
fn from_scratch(network: &Network, position: &Position) -> f64 {
    let Shape { architecture, width, output_buckets, .. } = network.shape;
    let (mover, pieces) = (position.side_to_move(), position.occupied().len() as usize);
    let sides = [mover, !mover].map(|color| sums(network, position, color));
    let (bucket, scale) = match architecture {
        Architecture::Simple => ((pieces - 2) / 32_usize.div_ceil(output_buckets), 400),
        _ => ((pieces - 1) * output_buckets / 32, 256),
    };
    let (weights, bias) = (values(&network.output_weights), network.output_biases[bucket]);
    let weights = weights.chunks(weights.len() / output_buckets).nth(bucket).unwrap();
    if architecture != Architecture::HalfKa {
        let units = sides.concat().into_iter().zip(weights);
        let total: i64 = units.map(|(sum, &weight)| sum.clamp(0, 255).pow(2) * i64::from(weight)).sum();
        return ((total / 255 + i64::from(bias)) * scale / (255 * 64)) as f64;
    }
    let mut weights = weights.iter().map(|&weight| f64::from(weight) / 256.0);
    let mut layer = |inputs: &[f64], units: usize, biases: usize| {
        let mut sums: Vec<f64> =
            (0..units).map(|_| inputs.iter().zip(&mut weights).map(|(x, w)| x * w).sum()).collect();
        sums.iter_mut()
            .zip(weights.by_ref().take(biases).collect::<Vec<_>>())
            .for_each(|(sum, bias)| *sum += bias);
        sums
    };
    let clipped = |sum: i64| sum.clamp(0, 255) as f64 / 255.0;
    let pairs = sides
        .iter()
        .flat_map(|sums| (0..width / 2).map(|unit| clipped(sums[unit]) * clipped(sums[width / 2 + unit])));
    let first = [layer(&pairs.collect::<Vec<_>>(), 31, 32), vec![0.0]].concat();
    let active = first.iter().map(|x| (x * x).min(1.0)).chain(first.iter().map(|x| x.clamp(0.0, 1.0)));
    let second: Vec<_> =
        layer(&active.collect::<Vec<_>>(), 32, 32).iter().map(|x| x.clamp(0.0, 1.0)).collect();
    256.0 * layer(&second, 1, 0)[0]
        + f64::from(bias)
        + (sides[0][width + bucket] - sides[1][width + bucket]) as f64 / 2.0
}

#[test]
fn incremental_sums_equal_a_full_refresh_through_random_games() {
    let shallow = [mirrored(1, 32, 1), mirrored(5, 96, 8), mirrored(32, 32, 3), Shape::simple(32, 5)];
    let with_threats = [Shape { threats: true, ..mirrored(2, 96, 2) }, Shape::half_ka(32, true)];
    for shape in shallow.into_iter().chain([Shape::half_ka(64, false)]).chain(with_threats) {
        let (network, mut random) = (Arc::new(random_network(shape)), Xoshiro256PlusPlus::seed_from_u64(2));
        let mut accumulators = Accumulators::new(network.clone());
        let mut check = |position: &Position, ply| {
            let eval = accumulators.evaluate(position, ply);
            if shape.has_stacks() {
                assert_eq!(
                    eval,
                    Accumulators::new(network.clone()).evaluate(position, 0),
                    "{shape}: {position:?}"
                );
            }
            // Rounding to whole centipawns takes a half, and the fixed-point units a little more.
            let expected = from_scratch(&network, position);
            assert!(
                (f64::from(eval) - expected).abs() < 0.6,
                "{shape}: {eval} for {expected} in {position:?}"
            );
        };
        let mut special_moves = [0; 3];
        for (ply, position) in (0..8).flat_map(|seed| random_game(seed).into_iter().enumerate()) {
            // As in a search, some nodes are never evaluated, and at others every move is tried.
            if !random.random_ratio(1, 5) {
                check(&position, ply);
            }
            let tries_all = random.random_ratio(1, 30);
            for mv in position.legal_moves() {
                let kinds = [mv.is_castling(), mv.is_en_passant(), mv.promotion().is_some()];
                special_moves.iter_mut().zip(kinds).for_each(|(count, is)| *count += usize::from(is));
                if tries_all || kinds.contains(&true) {
                    check(&position.play(mv), ply + 1);
                }
            }
        }
        assert!(!special_moves.contains(&0), "{special_moves:?}");
    }
}

#[test]
fn the_shipped_network_values_material_for_either_colour() {
    let network = ParamSet::builtin().choice.network().unwrap().clone();
    let eval = |fen| Accumulators::new(network.clone()).evaluate(&position(fen), 0);
    let ahead = eval("r1bqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w - -");
    assert!((150..900).contains(&ahead), "{ahead}");
    assert_eq!(eval("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/R1BQKBNR b - -"), ahead);
}

fn bench(engine: &mut Uci, eval_file: &str) -> (String, String) {
    let lines = engine.send(format!("setoption name EvalFile value {eval_file}\nbench 3")).until(" nps");
    (lines[0].clone(), lines.last().unwrap().split(' ').next().unwrap().to_owned())
}

#[test]
fn eval_file_takes_any_shape_and_a_bad_file_changes_nothing() {
    let (dir, mut engine) = (tempfile::tempdir().unwrap(), Uci::start());
    let file = |bytes: &[u8]| {
        std::fs::write(dir.path().join("a net"), bytes).unwrap();
        dir.path().join("a net").display().to_string()
    };
    let (hand, shipped) = (bench(&mut engine, "none").1, bench(&mut engine, "network").1);
    assert!([&hand, &shipped].contains(&&bench(&mut engine, "<empty>").1));
    let network = random_network(mirrored(2, 1024, 2));
    let good = network.to_bytes();
    let loaded = bench(&mut engine, &file(&good)).1;
    assert!(hand != shipped && loaded != hand && loaded != shipped);

    let changed = |at: usize| [&good[..at], &[good[at] ^ 2], &good[at + 1..]].concat();
    let cases = [
        (vec![], "not a Temper"),
        (changed(8), "version 3"),
        (changed(5000), "checksum"),
        (good[..999].into(), "truncated"),
        (Network { shape: mirrored(3, 1024, 2), ..network.clone() }.to_bytes(), "shorter than its shape"),
        (Network { shape: mirrored(2, 1 << 40, 2), ..network.clone() }.to_bytes(), "the limits are"),
        (
            Network { shape: Shape { output_buckets: 2, ..Shape::half_ka(32, false) }, ..network }.to_bytes(),
            "do not go with",
        ),
    ];
    for (bytes, cause) in cases {
        let (message, nodes) = bench(&mut engine, &file(&bytes));
        assert!(message.contains("EvalFile is unchanged") && message.contains(cause), "{message}");
        assert_eq!(nodes, loaded);
    }
    let huge = file(&good);
    std::fs::File::options().write(true).open(&huge).unwrap().set_len(1 << 33).unwrap();
    assert!(bench(&mut engine, &huge).0.contains("limit of 192 MiB"));
    engine.send("setoption name Threads value 2\nsetoption name rfp_margin value 99\neval");
    assert!(engine.line("In play").contains("768×2 → 1024×2 → 2"));
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
#[ignore = "needs qemu-user"]
fn a_processor_without_avx2_searches_the_same_nodes() {
    let threats = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&threats, random_network(Shape::half_ka(32, true)).to_bytes()).unwrap();
    for eval_file in ["none", "network", threats.path().to_str().unwrap()] {
        let mut old_processor = std::process::Command::new("qemu-x86_64");
        old_processor.args(["-cpu", "qemu64", env!("CARGO_BIN_EXE_temper")]);
        let output = old_processor
            .args([&format!("setoption name EvalFile value {eval_file}"), "bench 3", "quit"])
            .output();
        let output = String::from_utf8(output.unwrap().stdout).unwrap();
        let nodes = bench(&mut Uci::start(), eval_file).1;
        assert!(output.lines().last().unwrap().starts_with(&format!("{nodes} nodes")), "{output}");
    }
}
