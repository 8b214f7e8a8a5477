//! Positions labelled by a static eval. They cost so little that a network can learn all that this eval knows, and spend
//! scarce searched scores on what it doesn't.

use rand::Rng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use std::sync::Arc;
use temper_engine::internal::Tunable;
use temper_engine::internal::board::{Move, Position};
use temper_engine::internal::eval::evaluate_white;
use temper_engine::internal::nnue::Accumulators;
use temper_params::network::Network;

use super::sample::Sample;
use crate::formats::Record;
use crate::io::seeds;

/// Short, so that the positions stay like those of games.
const WALK_PLIES: usize = 6;
/// A random move that loses material is drawn again, this many times in all.
const DRAWS: usize = 3;
const PER_TASK: usize = 4096;

pub enum Teacher {
    Hand(Box<Tunable>),
    Network(Arc<Network>),
}

impl Teacher {
    /// Gives evals from White's side.
    fn evaluator(&self) -> Box<dyn FnMut(&Position) -> i32 + '_> {
        match self {
            Self::Hand(params) => Box::new(|position| evaluate_white(position, params)),
            Self::Network(network) => {
                let mut accumulators = Accumulators::new(network.clone());
                Box::new(move |position| accumulators.evaluate(position, 0) * position.side_to_move().sign())
            }
        }
    }
}

/// Up to `len` quiet positions, each a few random moves from one of `roots`.
pub fn lessons(roots: &[Sample], len: usize, teacher: &Teacher, seed: u64) -> Vec<Sample> {
    let task = |index: usize| {
        let (wanted, mut evaluate) = (PER_TASK.min(len - index * PER_TASK), teacher.evaluator());
        let (mut random, mut samples) =
            (seeds::stream(seed, index as u64), Vec::with_capacity(wanted + WALK_PLIES));
        for _ in 0..wanted {
            if let Some(root) = roots.choose(&mut random).and_then(Sample::position) {
                walk(root, &mut random, |position| {
                    let score = Some(evaluate(position));
                    samples.extend(Sample::of(&Record { score, ..Record::new(*position, 0) }));
                });
            }
            if samples.len() >= wanted {
                break;
            }
        }
        samples.truncate(wanted);
        samples
    };
    (0..len.div_ceil(PER_TASK)).into_par_iter().map(task).collect::<Vec<_>>().concat()
}

/// Takes what hangs, and else moves at random.
fn walk(mut position: Position, random: &mut impl Rng, mut visit_quiet: impl FnMut(&Position)) {
    for _ in 0..WALK_PLIES {
        let moves = position.legal_moves();
        let wins_material = |mv: &&Move| position.is_capture(**mv) && position.see_at_least(**mv, 1);
        let capture = moves.iter().find(wins_material);
        if capture.is_none() && !position.in_check() {
            visit_quiet(&position);
        }
        let mut draws = (0..DRAWS).filter_map(|_| moves.choose(random));
        let Some(&mv) = capture.or_else(|| draws.find(|&&mv| position.see_at_least(mv, 0))) else { return };
        position = position.play(mv);
    }
}
