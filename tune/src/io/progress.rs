//! Progress and time left: a bar where one is installed, and otherwise an occasional line in the log.

use std::cell::RefCell;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

const BAR_INTERVAL: Duration = Duration::from_millis(100);
const LOG_INTERVAL: Duration = Duration::from_secs(10);

static BAR: OnceLock<&dyn Bar> = OnceLock::new();
static IS_QUIET: AtomicBool = AtomicBool::new(false);

thread_local! {
    static OBSERVERS: RefCell<Vec<Weak<Observer>>> = const { RefCell::new(Vec::new()) };
}

/// How a terminal shows progress.
pub trait Bar: Sync {
    fn show(&self, done: u64, total: Option<u64>, line: String);
    fn clear(&self);
}

pub fn install(bar: &'static dyn Bar) {
    BAR.get_or_init(|| bar);
}

/// Does a part of a larger job, showing only its progress and its warnings.
pub fn quietly<T>(work: impl FnOnce() -> T) -> T {
    with_quiet(true, work)
}

/// Says something of the larger job, from within [`quietly`].
pub fn aloud<T>(work: impl FnOnce() -> T) -> T {
    with_quiet(false, work)
}

fn with_quiet<T>(is_quiet: bool, work: impl FnOnce() -> T) -> T {
    let before = IS_QUIET.swap(is_quiet, Ordering::Relaxed);
    let result = work();
    IS_QUIET.store(before, Ordering::Relaxed);
    result
}

/// Whether a note from this module is held back just now.
pub fn is_hushed(module: &str) -> bool {
    IS_QUIET.load(Ordering::Relaxed) && module != module_path!() && !module.ends_with("::interrupt")
}

/// Threads may share it. The bar is cleared on drop.
pub struct Progress(Arc<Counter>);

struct Counter {
    unit: String,
    started: Instant,
    done_before: u64,
    state: Mutex<State>,
}

struct State {
    done: u64,
    total: Option<u64>,
    note: String,
    shown: Instant,
    /// How long it took, once it is over.
    lasted: Option<Duration>,
}

/// A progress at one moment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reading {
    pub done: u64,
    pub total: Option<u64>,
    pub unit: String,
    pub seconds_left: Option<f64>,
    pub note: String,
}

/// Lets another thread follow the work of the one that made it.
pub struct Observer(Mutex<Vec<Arc<Counter>>>);

impl Observer {
    /// It sees each progress that this thread starts, while no newer observer is alive.
    pub fn of_this_thread() -> Arc<Self> {
        let observer = Arc::new(Self(Mutex::default()));
        OBSERVERS.with_borrow_mut(|observers| observers.push(Arc::downgrade(&observer)));
        observer
    }

    /// Of the newest progress that is under way, or else of the one that took longest.
    pub fn reading(&self) -> Option<Reading> {
        let counters = locked(&self.0);
        let counter = counters.iter().max_by_key(|it| locked(&it.state).lasted.unwrap_or(Duration::MAX))?;
        Some(counter.reading(&locked(&counter.state), counter.started.elapsed()))
    }
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Progress {
    /// `unit` is a plural: "games".
    pub fn new(unit: &str, total: Option<u64>) -> Self {
        Self::resumed(unit, total, 0)
    }

    /// Starts at `done`, which plays no part in the time left.
    pub fn resumed(unit: &str, total: Option<u64>, done: u64) -> Self {
        let started = Instant::now();
        let state = Mutex::new(State { done, total, note: String::new(), shown: started, lasted: None });
        let counter = Arc::new(Counter { unit: unit.to_owned(), started, done_before: done, state });
        OBSERVERS.with_borrow_mut(|observers| {
            observers.retain(|observer| observer.strong_count() > 0);
            if let Some(observer) = observers.last().and_then(Weak::upgrade) {
                locked(&observer.0).push(Arc::clone(&counter));
            }
        });
        Self(counter)
    }

    pub fn set(&self, done: u64) {
        self.update(|state| state.done = done);
    }

    pub fn add(&self, count: u64) {
        self.update(|state| state.done += count);
    }

    pub fn set_total(&self, total: u64) {
        self.update(|state| state.total = Some(total));
    }

    /// Text shown after the counts, such as the Elo so far. It appears with the next count, so that the two agree.
    pub fn set_note(&self, note: impl Into<String>) {
        locked(&self.0.state).note = note.into();
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = locked(&self.0.state);
        change(&mut state);
        if state.shown.elapsed() < if BAR.get().is_some() { BAR_INTERVAL } else { LOG_INTERVAL } {
            return;
        }
        state.shown = Instant::now();
        let line = self.0.reading(&state, self.0.started.elapsed()).to_string();
        match BAR.get() {
            Some(bar) => bar.show(state.done, state.total, line),
            None => log::info!("{line}"),
        }
    }
}

impl Counter {
    fn reading(&self, state: &State, elapsed: Duration) -> Reading {
        let seconds_left =
            state.total.filter(|_| state.done > self.done_before && state.lasted.is_none()).map(|total| {
                let pace = elapsed.as_secs_f64() / (state.done - self.done_before) as f64;
                pace * total.saturating_sub(state.done) as f64
            });
        Reading {
            done: state.done,
            total: state.total,
            unit: self.unit.clone(),
            seconds_left,
            note: state.note.clone(),
        }
    }
}

impl Reading {
    /// "1,100 of 2,000 games"
    pub fn counts(&self) -> String {
        let of_total = self.total.map_or(String::new(), |total| format!(" of {}", count(total)));
        format!("{}{of_total} {}", count(self.done), self.unit)
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.counts())?;
        self.seconds_left.iter().try_for_each(|&seconds| write!(f, ", {} left", duration(seconds)))?;
        if self.note.is_empty() { Ok(()) } else { write!(f, ", {}", self.note) }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        locked(&self.0.state).lasted = Some(self.0.started.elapsed());
        if let Some(bar) = BAR.get() {
            bar.clear();
        }
    }
}

/// "1,234,567"
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// "42 s", "15 min", "2 h 05 min"
pub fn duration(seconds: f64) -> String {
    let minutes = (seconds / 60.0).round() as u64;
    match minutes {
        0..2 => format!("{} s", seconds.ceil() as u64),
        2..60 => format!("{minutes} min"),
        _ => format!("{} h {:02} min", count(minutes / 60), minutes % 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_left_ignores_work_done_before_a_resume() {
        let progress = Progress::resumed("games", Some(2000), 1000);
        progress.add(100);
        let line = progress.0.reading(&locked(&progress.0.state), Duration::from_secs(500)).to_string();
        assert_eq!(line, "1,100 of 2,000 games, 1 h 15 min left");
    }
}
