//! Prints on stderr what the other modules have to say.

use log::{Level, LevelFilter, Log, Metadata, Record};

struct Stderr;

pub fn install() {
    if log::set_logger(&Stderr).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

impl Log for Stderr {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            eprintln!("{}{}", if record.level() == Level::Warn { "warning: " } else { "" }, record.args());
        }
    }

    fn flush(&self) {}
}
