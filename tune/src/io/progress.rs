//! Progress and time left: a bar where one is installed, and otherwise an occasional line in the log.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

const BAR_INTERVAL: Duration = Duration::from_millis(100);
const LOG_INTERVAL: Duration = Duration::from_secs(10);

static BAR: OnceLock<&dyn Bar> = OnceLock::new();

/// How a terminal shows progress.
pub trait Bar: Sync {
    fn show(&self, done: u64, total: Option<u64>, line: String);
    fn clear(&self);
}

pub fn install(bar: &'static dyn Bar) {
    BAR.get_or_init(|| bar);
}

/// Threads may share it. The bar is cleared on drop.
pub struct Progress {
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
}

impl Progress {
    /// `unit` is a plural: "games".
    pub fn new(unit: &str, total: Option<u64>) -> Self {
        Self::resumed(unit, total, 0)
    }

    /// Starts at `done`, which plays no part in the time left.
    pub fn resumed(unit: &str, total: Option<u64>, done: u64) -> Self {
        let started = Instant::now();
        let state = Mutex::new(State { done, total, note: String::new(), shown: started });
        Self { unit: unit.to_owned(), started, done_before: done, state }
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
        self.state.lock().unwrap_or_else(PoisonError::into_inner).note = note.into();
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut state);
        if state.shown.elapsed() < if BAR.get().is_some() { BAR_INTERVAL } else { LOG_INTERVAL } {
            return;
        }
        state.shown = Instant::now();
        let line = self.describe(&state, self.started.elapsed());
        match BAR.get() {
            Some(bar) => bar.show(state.done, state.total, line),
            None => log::info!("{line}"),
        }
    }

    fn describe(&self, state: &State, elapsed: Duration) -> String {
        let of_total = state.total.map_or(String::new(), |total| format!(" of {}", count(total)));
        let mut parts = vec![format!("{}{of_total} {}", count(state.done), self.unit)];
        if let Some(total) = state.total.filter(|_| state.done > self.done_before) {
            let pace = elapsed.as_secs_f64() / (state.done - self.done_before) as f64;
            parts.push(format!("{} left", duration(pace * total.saturating_sub(state.done) as f64)));
        }
        if !state.note.is_empty() {
            parts.push(state.note.clone());
        }
        parts.join(", ")
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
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
        let line = progress.describe(&progress.state.lock().unwrap(), Duration::from_secs(500));
        assert_eq!(line, "1,100 of 2,000 games, 1 h 15 min left");
    }
}
