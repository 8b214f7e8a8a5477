//! `--log`: the talk with each engine, and the warnings, one to a line.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use log::{Level, LevelFilter, Record};

use crate::games::TALK_LOG;

static FILE: Mutex<Option<File>> = Mutex::new(None);

pub fn open(path: &Path) -> Result<()> {
    let file = File::options().create(true).append(true).open(path);
    let file = file.with_context(|| format!("cannot write the log {}", path.display()))?;
    *FILE.lock().unwrap_or_else(PoisonError::into_inner) = Some(file);
    log::set_max_level(LevelFilter::Trace);
    Ok(())
}

pub fn add(record: &Record) {
    let is_warning = record.level() == Level::Warn;
    if !is_warning && record.target() != TALK_LOG {
        return;
    }
    let mut opened = FILE.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(file) = opened.as_mut() else { return };
    let mut line = format!("{:.6} {}", jiff::Timestamp::now(), if is_warning { "warning: " } else { "" });
    // An engine's output must neither forge a line nor steer the terminal that shows the log.
    for c in record.args().to_string().chars() {
        if c.is_control() { line.extend(c.escape_default()) } else { line.push(c) }
    }
    if let Err(error) = file.write_all((line + "\n").as_bytes()) {
        *opened = None;
        drop(opened);
        log::warn!("the log ends here: {error}");
    }
}
