//! A fixed search whose node count identifies the engine's behaviour, and whose time measures its speed.

use std::time::{Duration, Instant};

use temper_params::ParamSet;

use super::say;
use super::session::DEFAULT_HASH_MEGABYTES;
use crate::board::{Game, Position};
use crate::params::Tunable;
use crate::search::{Engine, Limits, Statistics};

const POSITIONS: &str = include_str!("bench.fen");
const DEFAULT_DEPTH: i32 = 12;

pub(super) fn per_second(nodes: u64, elapsed: Duration) -> u128 {
    u128::from(nodes) * 1_000_000 / elapsed.as_micros().max(1)
}

/// On an engine of its own, so that only the parameters and the eval affect the count.
pub(super) fn run(player: &Engine, depth: Option<i32>, with_statistics: bool) {
    let tunable = player.tunable();
    let mut engine = Engine::with(tunable.cloned(), player.network(), DEFAULT_HASH_MEGABYTES);
    let studied = with_statistics
        .then(|| tunable.cloned().unwrap_or_else(|| Tunable::for_eval(&ParamSet::builtin(), player.eval())));
    let limits = Limits { depth: Some(depth.unwrap_or(DEFAULT_DEPTH)), ..Limits::default() };
    let (mut statistics, mut total_nodes, mut total_time) = (Statistics::default(), 0, Duration::ZERO);
    say(format_args!("{:>3} {:>10} {:>8} {:>10}  position", "", "searched", "ms", "per second"));
    for (number, fen) in (1..).zip(POSITIONS.lines()) {
        let game = Game::new(Position::from_fen(fen).expect("the bench positions are valid"));
        engine.clear();
        let started = Instant::now();
        let outcome = match &studied {
            Some(params) => engine.study(&game, &limits, params, &mut statistics),
            None => engine.search(&game, &limits),
        };
        let (nodes, time) = (outcome.nodes, started.elapsed());
        say(format_args!(
            "{number:>3} {nodes:>10} {:>8} {:>10}  {fen}",
            time.as_millis(),
            per_second(nodes, time)
        ));
        (total_nodes, total_time) = (total_nodes + nodes, total_time + time);
    }
    if with_statistics {
        say(statistics);
    }
    say(format_args!("{total_nodes} nodes {} nps", per_second(total_nodes, total_time)));
}
