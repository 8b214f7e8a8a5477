//! What ends a search.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::board::Move;

/// The search ends at the first limit that it meets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub nodes: Option<u64>,
    /// No further iteration starts after this many nodes.
    pub soft_nodes: Option<u64>,
    pub depth: Option<i32>,
    pub move_time: Option<Duration>,
    pub clock: Option<Clock>,
    /// Stop on finding a mate in this many moves.
    pub mate: Option<i32>,
    /// Only these moves are considered, unless there are none.
    pub search_moves: Vec<Move>,
}

/// The clock of the side to move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    pub remaining: Duration,
    pub increment: Duration,
    pub moves_to_go: Option<u32>,
}

/// How another thread steers one search.
pub(crate) struct Signals {
    pub(crate) started: Instant,
    stop: AtomicBool,
    pondering: AtomicBool,
    cancelled: Option<Box<dyn Fn() -> bool + Send + Sync>>,
}

impl Signals {
    pub(crate) fn new(pondering: bool) -> Self {
        let (stop, pondering) = (AtomicBool::new(false), AtomicBool::new(pondering));
        Self { started: Instant::now(), stop, pondering, cancelled: None }
    }

    pub(crate) fn stopped_by(cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { cancelled: Some(Box::new(cancelled)), ..Self::new(false) }
    }

    pub(crate) fn stop(&self) {
        self.stop.store(true, Relaxed);
    }

    pub(crate) fn ponder_hit(&self) {
        self.pondering.store(false, Relaxed);
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.load(Relaxed) || self.cancelled.as_ref().is_some_and(|cancelled| cancelled())
    }

    pub(crate) fn is_pondering(&self) -> bool {
        self.pondering.load(Relaxed)
    }
}
