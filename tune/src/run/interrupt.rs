//! Ctrl-C and SIGTERM, as a flag that long loops poll so that they can save first.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

pub const EXIT_STATUS: u8 = 130;

static REQUESTED: AtomicBool = AtomicBool::new(false);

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
                std::process::exit(EXIT_STATUS.into());
            }
        };
        if let Err(error) = ctrlc::set_handler(handler) {
            log::warn!("Ctrl-C will not save first: {error}");
        }
    });
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

pub fn check() -> Result<(), Interrupted> {
    if requested() { Err(Interrupted) } else { Ok(()) }
}
