//! The signal to abandon games in progress.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::io::interrupt;

/// Set by its owner, or by Ctrl-C.
#[derive(Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn set(&self) {
        self.0.store(true, Relaxed);
    }

    /// Ends early once it is set.
    pub fn sleep(&self, time: Duration) {
        const STEP: Duration = Duration::from_millis(20);
        let started = Instant::now();
        while started.elapsed() < time && !self.is_set() {
            std::thread::sleep(STEP.min(time.saturating_sub(started.elapsed())));
        }
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Relaxed) || interrupt::requested()
    }
}
