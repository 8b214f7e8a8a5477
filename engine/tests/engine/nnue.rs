use std::process::Command;
use std::sync::Arc;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use temper_engine::internal::board::{Color, Position};
use temper_engine::internal::nnue::Accumulators;
use temper_params::ParamSet;
use temper_params::network::{LANES, Lanes, Network, Shape};

use crate::support::{Uci, position, random_game};

fn random_network(king_buckets: u8, width: usize, output_buckets: usize) -> Network {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut table = |rows: usize| {
        let lanes = |_| Lanes(std::array::from_fn(|_| random.random_range(-40..=40)));
        (0..rows * width / LANES).map(lanes).collect()
    };
    let bucket_of_king = std::array::from_fn(|square| square as u8 % king_buckets);
    Network {
        shape: Shape { bucket_of_king, width, output_buckets },
        hidden_weights: table(768 * usize::from(king_buckets)),
        hidden_biases: table(1),
        output_weights: table(2 * output_buckets),
        output_biases: (0..output_buckets as i32).map(|bucket| 1000 * bucket).collect(),
    }
}

/// Straight from the description in docs/nnue.md, with none of the engine's code.
fn from_scratch(network: &Network, position: &Position) -> i32 {
    let Shape { bucket_of_king, width, output_buckets } = network.shape;
    let at = |table: &[Lanes], index: usize| i64::from(table[index / LANES].0[index % LANES]);
    let (mover, mut total) = (position.side_to_move(), 0);
    let output = (position.occupied().len() as usize - 1) * output_buckets / 32;
    for (side, color) in [mover, !mover].into_iter().enumerate() {
        let flip =
            if color == Color::Black { 56 } else { 0 } | if position.king(color).file() > 3 { 7 } else { 0 };
        let king = position.king(color).index() ^ flip;
        let bucket = usize::from(bucket_of_king[king / 8 * 4 + king % 8]);
        for unit in 0..width {
            let mut sum = at(&network.hidden_biases, unit);
            for square in position.occupied() {
                let piece = position.piece_at(square).unwrap();
                let kind = 2 * piece.role().index() + usize::from(piece.color() != color);
                sum += at(
                    &network.hidden_weights,
                    (768 * bucket + 64 * kind + (square.index() ^ flip)) * width + unit,
                );
            }
            total +=
                sum.clamp(0, 255).pow(2) * at(&network.output_weights, (2 * output + side) * width + unit);
        }
    }
    ((total / 255 + i64::from(network.output_biases[output])) * 256 / (255 * 64)) as i32
}

#[test]
fn incremental_sums_equal_a_full_refresh_through_random_games() {
    for network in [random_network(1, 32, 1), random_network(5, 96, 8), random_network(32, 32, 3)] {
        let (network, mut random) = (Arc::new(network), Xoshiro256PlusPlus::seed_from_u64(2));
        let mut accumulators = Accumulators::new(network.clone());
        for (ply, position) in (0..6).flat_map(|seed| random_game(seed).into_iter().enumerate()) {
            // As in a search, some nodes are never evaluated, and at others every move is tried.
            if random.random_ratio(1, 5) {
                continue;
            }
            assert_eq!(
                accumulators.evaluate(&position, ply),
                from_scratch(&network, &position),
                "{position:?}"
            );
            let tries_all = random.random_ratio(1, 30);
            let moves = position.legal_moves().into_iter();
            for mv in moves.filter(|mv| tries_all || mv.is_castling() || mv.is_en_passant()) {
                let child = position.play(mv);
                assert_eq!(
                    accumulators.evaluate(&child, ply + 1),
                    from_scratch(&network, &child),
                    "{child:?}"
                );
            }
        }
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
    let good = random_network(2, 1024, 2).to_bytes();
    let loaded = bench(&mut engine, &file(&good)).1;
    assert!(hand != shipped && loaded != hand && loaded != shipped);

    let changed = |at: usize| [&good[..at], &[good[at] ^ 2], &good[at + 1..]].concat();
    let cases = [
        (vec![], "not a Temper"),
        (changed(8), "version 3"),
        (changed(5000), "checksum"),
        (good[..999].into(), "truncated"),
    ];
    for (bytes, cause) in cases {
        let (message, nodes) = bench(&mut engine, &file(&bytes));
        assert!(message.contains("EvalFile is unchanged") && message.contains(cause), "{message}");
        assert_eq!(nodes, loaded);
    }
    engine.send("setoption name Threads value 2\nsetoption name rfp_margin value 99\neval");
    assert!(engine.line("In play").contains("768×2 → 1024×2 → 2"));
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
#[ignore = "needs qemu-user"]
fn a_processor_without_avx2_searches_the_same_nodes() {
    for eval_file in ["none", "network"] {
        let mut old_processor = Command::new("qemu-x86_64");
        old_processor.args(["-cpu", "qemu64", env!("CARGO_BIN_EXE_temper")]);
        let output = old_processor
            .args([&format!("setoption name EvalFile value {eval_file}"), "bench 3", "quit"])
            .output();
        let output = String::from_utf8(output.unwrap().stdout).unwrap();
        let nodes = bench(&mut Uci::start(), eval_file).1;
        assert!(output.lines().last().unwrap().starts_with(&format!("{nodes} nodes")), "{output}");
    }
}
