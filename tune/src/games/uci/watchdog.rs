//! The thread that owns an engine's process, and ends it when it overstays.
//!
//! It lets the game thread use plain blocking reads, which are portable and cost no hand-over
//! between threads on each move.

use std::io::{PipeWriter, Write};
use std::process::{Child, ExitStatus};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::games::cancel::Cancel;
use crate::io::system::ProcessGroup;

const TICK: Duration = Duration::from_millis(20);
/// While an exit is awaited.
const FAST_TICK: Duration = Duration::from_millis(1);
/// Time to finish a short move, and so to be ended by `quit`.
const CANCEL_GRACE: Duration = Duration::from_millis(500);
/// Written into the engine's output after its death, to wake the reader. The end of the pipe
/// would not do: a helper that the engine started may hold it open.
pub const LAST_LINE: &str = "\0ended";

/// Why the process is gone.
#[derive(Clone, Copy, Debug)]
pub enum Fate {
    Exited(ExitStatus),
    TimedOut,
    Cancelled,
}

struct Shared {
    /// Counted down by ticks and not against a clock, so that Ctrl-Z forfeits no game.
    millis_left: AtomicU64,
    fate: OnceLock<Fate>,
}

pub struct Watchdog {
    shared: Arc<Shared>,
    thread: JoinHandle<()>,
}

impl Watchdog {
    pub fn start(mut child: Child, group: ProcessGroup, mut output: PipeWriter, cancel: Cancel) -> Self {
        let shared = Arc::new(Shared { millis_left: AtomicU64::new(u64::MAX), fate: OnceLock::new() });
        let watched = Arc::clone(&shared);
        let thread = thread::spawn(move || {
            let fate = await_fate(&mut child, &watched.millis_left, &cancel);
            // Both fail only if the process is gone already.
            let _ = child.kill();
            let _ = child.wait();
            drop(group);
            watched.fate.get_or_init(|| fate);
            let _ = write!(output, "\n{LAST_LINE}\n");
        });
        Self { shared, thread }
    }

    /// Ends the process unless this or [`Self::relax`] is called again within `time`.
    pub fn allow(&self, time: Duration) {
        let millis = time.saturating_add(TICK).as_millis();
        self.shared.millis_left.store(millis.try_into().unwrap_or(u64::MAX), Relaxed);
    }

    pub fn relax(&self) {
        self.shared.millis_left.store(u64::MAX, Relaxed);
    }

    pub fn fate(&self) -> Option<Fate> {
        self.shared.fate.get().copied()
    }

    /// Returns once the process is gone, ending it if that takes longer than `grace`.
    pub fn await_exit(&self, grace: Duration) {
        let mut waited = Duration::ZERO;
        while self.fate().is_none() {
            if waited >= grace {
                self.shared.millis_left.store(0, Relaxed);
            } else {
                // The early wake-ups below must not run the allowance down.
                self.relax();
            }
            self.thread.thread().unpark();
            thread::sleep(FAST_TICK);
            waited += FAST_TICK;
        }
    }
}

fn await_fate(child: &mut Child, millis_left: &AtomicU64, cancel: &Cancel) -> Fate {
    let mut cancelled_at = None;
    loop {
        thread::park_timeout(TICK);
        if cancel.is_set() && cancelled_at.get_or_insert_with(Instant::now).elapsed() > CANCEL_GRACE {
            return Fate::Cancelled;
        }
        if let Ok(Some(status)) = child.try_wait() {
            return Fate::Exited(status);
        }
        if millis_left
            .fetch_update(Relaxed, Relaxed, |left| left.checked_sub(TICK.as_millis() as u64))
            .is_err()
        {
            return Fate::TimedOut;
        }
    }
}
