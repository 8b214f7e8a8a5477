use std::collections::HashSet;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use temper_engine::internal::Tunable;
use temper_engine::internal::board::Position;
use temper_engine::internal::eval::{Trace, evaluate_white, slot_names, trace};
use temper_params::{ParamFile, ParamSet};

use crate::support::{position, random_game};

fn positions() -> impl Iterator<Item = Position> {
    let rare = ["8/8/8/4k3/8/8/8/KBN5 w - -", "k7/8/8/P7/8/8/8/K1B5 w - -", "k7/r7/8/8/8/8/1P5R/K7 w - -"];
    (0..100).flat_map(random_game).chain(rare.map(position))
}

#[test]
fn mirrored_positions_score_alike_whatever_the_weights() {
    let (mut set, mut random) = (ParamSet::builtin(), Xoshiro256PlusPlus::seed_from_u64(1));
    for element in ParamSet::builtin().elements().iter().filter(|element| element.file == ParamFile::Eval) {
        set.set(&element.name, random.random_range(-40..=40).clamp(element.min, element.max)).unwrap();
    }
    let params = Tunable::new(&set);
    for position in positions() {
        assert_eq!(
            evaluate_white(&position, &params),
            -evaluate_white(&position.mirrored(), &params),
            "{position:?}"
        );
    }
}

#[test]
fn an_endgame_weight_changes_only_endgames() {
    let mut set = ParamSet::builtin();
    let before = Tunable::new(&set);
    set.set("material[0].eg", set.get("material[0].eg").unwrap() + 50).unwrap();
    let gain =
        |fen| evaluate_white(&position(fen), &Tunable::new(&set)) - evaluate_white(&position(fen), &before);
    assert!(gain("4k3/pp4p1/8/8/8/8/PP3PPP/4K3 w - -") > 0);
    assert_eq!(gain("rnbqkbnr/1ppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -"), 0);
}

#[test]
fn every_eval_term_counts_in_some_position() {
    let (names, mut counts, mut slots) = (slot_names(), Trace::default(), HashSet::new());
    for position in positions() {
        trace(&position, &mut counts);
        let lists = counts.danger.iter().chain(&counts.scale).chain([&counts.linear]);
        slots.extend(lists.flatten().map(|&(slot, _)| usize::from(slot)));
    }
    let used: HashSet<&str> = slots.iter().map(|&slot| names[slot].split('[').next().unwrap()).collect();
    for entry in ParamSet::builtin().entries().iter().filter(|entry| entry.file == ParamFile::Eval) {
        assert!(
            used.contains(entry.name.as_str()),
            "{} never counts; if it is rare, add a position above",
            entry.name
        );
    }
}
