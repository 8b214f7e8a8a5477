//! The `tune` command.

use std::process::ExitCode;

use temper_tune::cli::Cli;
use temper_tune::cli::common::UsageError;
use temper_tune::io::interrupt::{self, Interrupted};

const BAD_USAGE: u8 = 2;

fn main() -> ExitCode {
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
