//! `--log`: the talk with each engine, and the warnings, one to a line.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use log::{Level, LevelFilter, Record};

use crate::games::TALK_LOG;
use crate::report::table::printable;

static FILE: Mutex<Option<File>> = Mutex::new(None);

pub fn open(path: &Path, has_talk: bool) -> Result<()> {
    crate::io::ensure_may_be_output(path)?;
    let file = File::options().create(true).append(true).open(path);
    let file = file.with_context(|| format!("cannot write the log {}", path.display()))?;
    *FILE.lock().unwrap_or_else(PoisonError::into_inner) = Some(file);
    if has_talk {
        log::set_max_level(LevelFilter::Trace);
    }
    Ok(())
}

pub fn add(record: &Record) {
    let is_warning = record.level() == Level::Warn;
    if !is_warning && record.target() != TALK_LOG {
        return;
    }
    let mut opened = FILE.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(file) = opened.as_mut() else { return };
    let label = if is_warning { "warning: " } else { "" };
    let line = format!("{:.6} {label}{}\n", jiff::Timestamp::now(), printable(&record.args().to_string()));
    if let Err(error) = file.write_all(line.as_bytes()) {
        *opened = None;
        drop(opened);
        log::warn!("the log ends here: {error}");
    }
}
