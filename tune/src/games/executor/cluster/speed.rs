//! Clocks that buy the same thinking on a slow worker as on a fast one.

use std::sync::LazyLock;
use std::time::Instant;

use temper_engine::internal::board::{Game, Position};
use temper_engine::internal::{Engine, Limits};

const NODES: u64 = 200_000;
const TRIALS: usize = 3;
const HASH_MEGABYTES: usize = 16;

/// Our engine's nodes per second on this machine: the median of a few short searches.
pub static SPEED: LazyLock<f64> = LazyLock::new(|| {
    let mut engine = Engine::compiled(HASH_MEGABYTES);
    let mut speeds = [(); TRIALS].map(|()| {
        engine.clear();
        let (limits, started) = (Limits { nodes: Some(NODES), ..Limits::default() }, Instant::now());
        engine.search(&Game::new(Position::startpos()), &limits).nodes as f64
            / started.elapsed().as_secs_f64()
    });
    speeds.sort_by(f64::total_cmp);
    speeds[TRIALS / 2]
});
