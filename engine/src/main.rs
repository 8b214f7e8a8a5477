//! The `temper` binary.

use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments = std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    // The Makefile sets this, because OpenBench and weather-factory send only the options that are listed.
    let built_in = option_env!("TEMPER_SHOW_TUNABLES").map(|_| "--tunables".to_owned());
    temper_engine::internal::run_uci(arguments.chain(built_in).collect())
}
