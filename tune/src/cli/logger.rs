//! Stderr: what the other modules have to say, and their progress.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};
use log::{Level, LevelFilter, Log, Metadata, Record};

use super::log_file;
use crate::games::TALK_LOG;
use crate::io::{interrupt, progress};
use crate::report::table::printable;

static STDERR: Stderr = Stderr { bar: Mutex::new(None) };

struct Stderr {
    bar: Mutex<Option<ProgressBar>>,
}

pub fn install() {
    if log::set_logger(&STDERR).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
    if io::stderr().is_terminal() {
        progress::install(&STDERR);
    }
}

impl Stderr {
    fn bar(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.bar.lock().unwrap_or_else(PoisonError::into_inner)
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
        // A message may quote an engine or a file.
        let lines: Vec<_> = record.args().to_string().split('\n').map(printable).collect();
        let print = || io::stderr().write_all(format!("{label}{}\n", lines.join("\n")).as_bytes());
        let printed = self.bar().as_ref().map_or_else(print, |bar| bar.suspend(print));
        // The reader has left, as `head` does.
        if printed.is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            interrupt::stop_run();
        }
    }

    fn flush(&self) {}
}

impl progress::Bar for Stderr {
    fn show(&self, done: u64, total: Option<u64>, line: String) {
        let template = if total.is_some() { "{bar:24} {wide_msg}" } else { "{spinner} {wide_msg}" };
        let mut bar = self.bar();
        let bar = bar.get_or_insert_with(ProgressBar::no_length);
        bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        bar.set_length(total.unwrap_or(0));
        bar.set_position(done);
        bar.set_message(line);
    }

    fn clear(&self) {
        if let Some(bar) = self.bar().take() {
            bar.finish_and_clear();
        }
    }
}
