//! Stderr: what the other modules have to say, and their progress.

use std::io::{self, IsTerminal, Write};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use log::{Level, LevelFilter, Log, Metadata, Record};

use super::log_file;
use crate::games::TALK_LOG;
use crate::io::interrupt;
use crate::io::progress::{self, Reading, duration, locked};
use crate::report::table::printable;

const TICK: Duration = Duration::from_millis(100);
/// A quick command shows no bar.
const SILENCE_BEFORE_A_BAR: Duration = Duration::from_millis(300);
/// Without a terminal, so that no silence lasts ten seconds even on a busy machine.
const SILENCE_BEFORE_A_LINE: Duration = Duration::from_secs(8);

static SCREEN: LazyLock<Mutex<Screen>> =
    LazyLock::new(|| Mutex::new(Screen { bar: None, last_line: Instant::now(), shows_progress: true }));

struct Stderr;

struct Screen {
    bar: Option<ProgressBar>,
    last_line: Instant,
    shows_progress: bool,
}

pub fn install() {
    if log::set_logger(&Stderr).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

/// From a thread of its own, so that a long build or a long game is no silence.
pub fn show_progress() {
    let (started, has_terminal) = (Instant::now(), io::stderr().is_terminal());
    let tick = move || {
        std::thread::sleep(TICK);
        let (reading, mut screen) = (progress::current(), locked(&SCREEN));
        let left =
            progress::seconds_left().map_or(String::new(), |left| format!(", {} left", duration(left)));
        let working = || format!("Working for {}{left}", duration(started.elapsed().as_secs_f64()));
        let (line, silence) =
            (reading.as_ref().map_or_else(working, Reading::to_string), screen.last_line.elapsed());
        match (screen.shows_progress, has_terminal) {
            (true, true) if screen.bar.is_some() || silence >= SILENCE_BEFORE_A_BAR => {
                screen.draw_bar(reading, line)
            }
            (true, false) if silence >= SILENCE_BEFORE_A_LINE => screen.print(&line),
            _ => {}
        }
        screen.shows_progress
    };
    std::thread::Builder::new().spawn(move || while tick() {}).ok();
}

/// Makes room for the result.
pub fn end_progress() {
    let mut screen = locked(&SCREEN);
    screen.shows_progress = false;
    screen.bar.take().iter().for_each(ProgressBar::finish_and_clear);
}

impl Screen {
    /// A message may quote an engine or a file, so it is made printable.
    fn print(&mut self, message: &str) {
        let lines: Vec<_> = message.split('\n').map(printable).collect();
        self.bar.take().iter().for_each(ProgressBar::finish_and_clear);
        self.last_line = Instant::now();
        let printed = io::stderr().write_all((lines.join("\n") + "\n").as_bytes());
        // The reader has left, as `head` does.
        if printed.is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            interrupt::stop_run();
        }
    }

    fn draw_bar(&mut self, reading: Option<Reading>, line: String) {
        let Reading { done, total, .. } = reading.unwrap_or_default();
        let template = if total.is_some() { "{bar:24} {wide_msg}" } else { "{spinner} {wide_msg}" };
        let bar = self.bar.get_or_insert_with(ProgressBar::no_length);
        bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        bar.set_length(total.unwrap_or(0));
        bar.set_position(done);
        bar.set_message(printable(&line));
        bar.tick();
    }
}

impl Log for Stderr {
    fn enabled(&self, metadata: &Metadata) -> bool {
        // The library is `temper_tune`, and `main` is `tune`.
        matches!(metadata.target().split("::").next(), Some(env!("CARGO_CRATE_NAME") | "tune" | TALK_LOG))
    }

    fn log(&self, record: &Record) {
        log_file::add(record);
        let most = if progress::is_hushed(record.target()) { Level::Warn } else { Level::Info };
        if !self.enabled(record.metadata()) || record.level() > most {
            return;
        }
        let label = match record.level() {
            Level::Error => "error: ",
            Level::Warn => "warning: ",
            _ => "",
        };
        let message = format!("{label}{}", record.args());
        locked(&SCREEN).print(&message);
    }

    fn flush(&self) {}
}
