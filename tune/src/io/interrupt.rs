//! Ctrl-C and SIGTERM, as a flag that long loops poll so that they can save first.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::time::Instant;

pub const EXIT_STATUS: u8 = 130;

static REQUESTED: AtomicBool = AtomicBool::new(false);
/// The time of [`until`] is up.
static OVERDUE: AtomicBool = AtomicBool::new(false);
/// How to resume each run in progress. A parent comes before its child.
static RUNNING: Mutex<Vec<String>> = Mutex::new(Vec::new());
static BEFORE_EXIT: OnceLock<fn()> = OnceLock::new();

/// Ends the command with status 130, whatever context is added to it.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

/// From now on the first signal only raises the flag, and a second one ends the process.
/// Only a command that polls the flag should call this.
pub fn install() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let handler = || {
            if REQUESTED.swap(true, Ordering::Relaxed) {
                let outermost = runs_in_progress().first().cloned();
                if let Some(advice) = outermost {
                    log::info!("stopped at once; {advice}");
                }
                BEFORE_EXIT.get().iter().for_each(|last_act| last_act());
                std::process::exit(EXIT_STATUS.into());
            }
        };
        if let Err(error) = ctrlc::set_handler(handler) {
            log::warn!("Ctrl-C will not save first: {error}");
        }
    });
}

/// Sets the one quick thing that is still done if a second signal ends the process.
pub fn before_exit(last_act: fn()) {
    BEFORE_EXIT.get_or_init(|| last_act);
}

/// Marks a run as in progress until it is dropped.
pub struct Running(());

/// `advice` is given if a second signal ends the process.
pub fn running(advice: String) -> Running {
    runs_in_progress().push(advice);
    Running(())
}

impl Drop for Running {
    fn drop(&mut self) {
        // An interrupted process is about to end, and a second signal may still come before its last words.
        if !REQUESTED.load(Ordering::Relaxed) {
            runs_in_progress().pop();
        }
    }
}

fn runs_in_progress() -> MutexGuard<'static, Vec<String>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the run in progress is a part of no other.
pub fn is_outermost() -> bool {
    runs_in_progress().len() == 1
}

/// Stops a run in progress as Ctrl-C would. Other commands go on to their end.
pub fn stop_run() {
    REQUESTED.fetch_or(!runs_in_progress().is_empty(), Ordering::Relaxed);
}

/// Does `work`, and at `end` stops it as Ctrl-C would. What follows is not stopped.
pub fn until<T>(end: Instant, work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    let (working, done) = mpsc::channel::<()>();
    let result = std::thread::scope(|scope| {
        let _working = working;
        scope.spawn(move || {
            let waited = done.recv_timeout(end.saturating_duration_since(Instant::now()));
            OVERDUE.store(waited == Err(RecvTimeoutError::Timeout), Ordering::Relaxed);
        });
        work().map_err(|error| if requested() { Interrupted.into() } else { error })
    });
    OVERDUE.store(false, Ordering::Relaxed);
    result
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed) || OVERDUE.load(Ordering::Relaxed)
}

pub fn check() -> Result<(), Interrupted> {
    if requested() { Err(Interrupted) } else { Ok(()) }
}
