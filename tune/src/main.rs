//! The `tune` command.

use std::process::ExitCode;

use temper_tune::cli::Cli;
use temper_tune::cli::common::UsageError;
use temper_tune::io::interrupt::{self, Interrupted};

const BAD_USAGE: u8 = 2;
/// What Linux gives the main thread. Windows gives it an eighth of that.
const STACK_BYTES: usize = 8 << 20;

fn main() -> ExitCode {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run);
    thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn run() -> ExitCode {
    match Cli::from_command_line().and_then(Cli::run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<Interrupted>() => {
            log::info!("{error:#}");
            ExitCode::from(interrupt::EXIT_STATUS)
        }
        Err(error) => {
            log::error!("{error:#}");
            if error.is::<UsageError>() { ExitCode::from(BAD_USAGE) } else { ExitCode::FAILURE }
        }
    }
}
