//! Clocks that buy the same thinking on a slow worker as on a fast one.

use std::sync::LazyLock;
use std::time::Instant;

use temper_engine::internal::board::{Game, Position};
use temper_engine::internal::{Engine, Limits};

use crate::games::referee::{Limit, TimeControl};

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

/// `limit` on a machine that takes `slowness` times as long.
pub fn stretched(limit: Limit, slowness: f64) -> Limit {
    let stretch = |millis: u64| (millis as f64 * slowness).ceil() as u64;
    match limit {
        Limit::MoveTime(millis) => Limit::MoveTime(stretch(millis)),
        Limit::Clock(TimeControl { moves, base_ms, increment_ms }) => Limit::Clock(TimeControl {
            moves,
            base_ms: stretch(base_ms),
            increment_ms: stretch(increment_ms),
        }),
        counted => counted,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slower_worker_gets_more_time_and_no_more_nodes() {
        let clock = |text| Limit::parse_clock(text).unwrap();
        assert_eq!(stretched(clock("40/8+0.08"), 1.5), clock("40/12+0.12"));
        assert_eq!(stretched(Limit::MoveTime(100), 0.5), Limit::MoveTime(50));
        assert_eq!(stretched(Limit::Nodes(100), 2.0), Limit::Nodes(100));
    }
}
