//! Widening: a few random moves from a position, then the best captures.
//!
//! In good games a side is seldom a piece down for nothing, but a search meets such positions all the time. An eval
//! that is fitted to the games alone never learns what they are worth.

use rand::Rng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use temper_engine::internal::Engine;
use temper_params::{EvalChoice, ParamSet};

use crate::formats::Record;
use crate::games::Player;
use crate::io::seeds;

const MAX_RANDOM_PLIES: u32 = 4;
/// Following captures uses no hash table.
const HASH_MB: usize = 1;
/// Each task builds an engine, which is worth it only for this many positions.
const MIN_POSITIONS_IN_A_TASK: usize = 512;

pub struct Widener {
    /// Its hand-written eval chooses the captures.
    params: ParamSet,
    seed: u64,
}

impl Widener {
    pub fn new(teacher: &Player, seed: u64) -> Self {
        let mut params = teacher.set().cloned().unwrap_or_else(ParamSet::builtin);
        params.choice = EvalChoice::of(None);
        Self { params, seed }
    }

    /// For each of `records`, up to `copies` different quiet positions near it. They keep its game and line, and
    /// have no label: the game's result says nothing of them. `first_index` numbers the records, for their draws.
    pub fn widen(&self, records: &[Record], copies: u32, first_index: u64) -> Vec<Vec<Record>> {
        let widen = |engine: &mut Engine, (index, record): (usize, &Record)| {
            let mut random = seeds::stream(self.seed, first_index + index as u64);
            let mut found = Vec::<Record>::new();
            for _ in 0..copies {
                let mut position = record.position;
                for _ in 0..random.random_range(0..=MAX_RANDOM_PLIES) {
                    position =
                        position.legal_moves().choose(&mut random).map_or(position, |&mv| position.play(mv));
                }
                let position = engine.quiet_leaf(&position);
                let is_new = found.iter().all(|other| other.position.key() != position.key());
                if is_new && !position.in_check() && !position.legal_moves().is_empty() {
                    found.push(Record { game: record.game, ..Record::new(position, record.line) });
                }
            }
            found
        };
        let records = records.par_iter().enumerate().with_min_len(MIN_POSITIONS_IN_A_TASK);
        records.map_init(|| Engine::new(&self.params, HASH_MB), widen).collect()
    }
}
