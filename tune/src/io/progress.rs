//! How far the work has come, and how long the whole command will still take.
//!
//! Work counts its steps in a [`Progress`]. The terminal and the live report ask for a [`Reading`] whenever they like.

use std::cell::RefCell;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

static IS_QUIET: AtomicBool = AtomicBool::new(false);
static UNDER_WAY: Mutex<Vec<Weak<Counter>>> = Mutex::new(Vec::new());
static OUTLOOK: Mutex<Outlook> = Mutex::new(Outlook::OneStage);

thread_local! {
    static OBSERVERS: RefCell<Vec<Weak<Observer>>> = const { RefCell::new(Vec::new()) };
}

/// What is known of the command's time, beyond the steps that are being counted.
#[derive(Clone, Copy)]
pub enum Outlook {
    /// Those steps are all of it.
    OneStage,
    /// It has yet to make its estimate.
    Unknown,
    /// The present stage lasts at least `until` then, and so many seconds come `after` it.
    Stages { until: Instant, after: f64 },
    /// It has a budget of time.
    EndsAt(Instant),
}

/// A part of a larger job does not change that job's outlook.
pub fn expect(outlook: Outlook) {
    let mut current = locked(&OUTLOOK);
    if !matches!(*current, Outlook::EndsAt(_)) {
        *current = outlook;
    }
}

/// For a stage that lasts `seconds`, or longer if its counted steps say so.
pub fn expect_stage(seconds: f64, after: f64) {
    let length = Duration::try_from_secs_f64(seconds).unwrap_or_default();
    expect(Outlook::Stages { until: Instant::now().checked_add(length).unwrap_or_else(Instant::now), after });
}

impl Outlook {
    /// The time left for the whole command, if the steps that are being counted need `counted` more seconds.
    fn seconds_left(self, counted: Option<f64>) -> Option<f64> {
        let seconds_to = |end: Instant| end.saturating_duration_since(Instant::now()).as_secs_f64();
        match self {
            Self::OneStage => counted,
            Self::Unknown => None,
            Self::Stages { until, after } => {
                Some(seconds_to(until).max(counted.unwrap_or(0.0)) + after).filter(|&it| it > 0.0)
            }
            Self::EndsAt(end) => Some(seconds_to(end)),
        }
    }
}

/// Reads the newest work that is under way, on any thread.
pub fn current() -> Option<Reading> {
    locked(&UNDER_WAY)
        .iter()
        .rev()
        .filter_map(Weak::upgrade)
        .find(|it| locked(&it.state).lasted.is_none())
        .map(|it| it.reading())
}

/// The time left for the whole command, while no steps are being counted.
pub fn seconds_left() -> Option<f64> {
    locked(&OUTLOOK).seconds_left(None)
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
    IS_QUIET.load(Ordering::Relaxed) && !module.ends_with("::interrupt")
}

/// Threads may share it.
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
    /// Where the count will probably end, if that is short of the total.
    likely_end: Option<u64>,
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

    /// Reads the newest progress that is under way, or else the one that took longest.
    pub fn reading(&self) -> Option<Reading> {
        let counters = locked(&self.0);
        let counter = counters.iter().max_by_key(|it| locked(&it.state).lasted.unwrap_or(Duration::MAX))?;
        Some(counter.reading())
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
        let state = Mutex::new(State { done, total, note: String::new(), likely_end: None, lasted: None });
        let counter = Arc::new(Counter { unit: unit.to_owned(), started, done_before: done, state });
        OBSERVERS.with_borrow_mut(|observers| {
            observers.retain(|observer| observer.strong_count() > 0);
            if let Some(observer) = observers.last().and_then(Weak::upgrade) {
                locked(&observer.0).push(Arc::clone(&counter));
            }
        });
        let mut under_way = locked(&UNDER_WAY);
        under_way.retain(|counter| counter.strong_count() > 0);
        under_way.push(Arc::downgrade(&counter));
        Self(counter)
    }

    pub fn set(&self, done: u64) {
        locked(&self.0.state).done = done;
    }

    pub fn add(&self, count: u64) {
        locked(&self.0.state).done += count;
    }

    pub fn set_total(&self, total: u64) {
        locked(&self.0.state).total = Some(total);
    }

    /// Adds to the count. The `note`, such as the Elo so far, is shown after it.
    pub fn add_with(&self, count: u64, note: String, likely_end: Option<u64>) {
        let mut state = locked(&self.0.state);
        (state.done, state.note, state.likely_end) = (state.done + count, note, likely_end);
    }
}

impl Counter {
    fn reading(&self) -> Reading {
        let outlook = *locked(&OUTLOOK);
        self.reading_after(self.started.elapsed(), outlook)
    }

    fn reading_after(&self, elapsed: Duration, outlook: Outlook) -> Reading {
        let State { done, total, ref note, likely_end, lasted } = *locked(&self.state);
        let end = total.into_iter().chain(likely_end).min().filter(|_| done > self.done_before);
        let counted = end.map(|end| {
            elapsed.as_secs_f64() / (done - self.done_before) as f64 * end.saturating_sub(done) as f64
        });
        let seconds_left = outlook.seconds_left(counted).filter(|_| lasted.is_none());
        Reading { done, total, unit: self.unit.clone(), seconds_left, note: note.clone() }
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
    fn time_left_is_of_the_whole_command_and_ignores_work_done_before_a_resume() {
        let progress = Progress::resumed("games", Some(2000), 1000);
        progress.add(100);
        let line = |outlook| progress.0.reading_after(Duration::from_secs(500), outlook).to_string();
        assert_eq!(line(Outlook::OneStage), "1,100 of 2,000 games, 1 h 15 min left");
        assert_eq!(line(Outlook::Unknown), "1,100 of 2,000 games");
        assert!(line(Outlook::Stages { until: Instant::now(), after: 900.0 }).ends_with("1 h 30 min left"));
        progress.add_with(0, "LLR 2".to_owned(), Some(1160));
        assert_eq!(line(Outlook::OneStage), "1,100 of 2,000 games, 5 min left, LLR 2");
    }
}
