//! Matches and gauntlets as runs: played, checkpointed, resumed and reported.

mod from_pgn;
mod pgn_file;
mod report;
mod run;
mod settings;
mod standings;
mod suite;
mod summary;
mod verify;

pub use from_pgn::summarise_pgn;
pub use run::Match;
pub use settings::MatchSettings;
pub use suite::{read_suite, run_suite};
pub use summary::Summary;
pub use verify::{Verification, VerifyConfig, VerifySettings, verify};
