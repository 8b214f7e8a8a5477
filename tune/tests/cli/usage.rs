//! What holds for every subcommand.

use clap::CommandFactory;
use temper_tune::cli::Cli;

use crate::support::Sandbox;

#[test]
fn bad_usage_ends_with_status_2() {
    Sandbox::new().fails("--no-such-flag", 2, &["--no-such-flag"]);
}

#[test]
fn every_help_has_an_example() {
    fn check(command: &clap::Command) {
        let help = command.clone().render_long_help().to_string();
        assert!(help.contains("Example"), "`{} --help` has no example", command.get_name());
        command.get_subcommands().filter(|command| !command.is_hide_set()).for_each(check);
    }
    Cli::command().debug_assert();
    check(&Cli::command());
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    let script = Sandbox::new().ok("completions bash").stdout;
    assert!(script.contains("texel") && script.contains("--result-weight"));
}

#[test]
fn a_missing_file_is_looked_for_nearby() {
    let sandbox = Sandbox::new();
    sandbox.write("data/quiet.epd", "");
    for command in ["texel --data", "nnue --data", "data check"] {
        sandbox.fails(&format!("{command} quiet.epd"), 1, &["did you mean data/quiet.epd?"]);
    }
}
