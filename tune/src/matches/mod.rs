//! Matches and tournaments as runs: played, checkpointed, resumed and reported.

mod from_pgn;
mod game_file;
mod gate;
mod ladder;
mod pace;
mod race;
mod ranking;
mod report;
mod run;
mod schedule;
mod settings;
mod standings;
mod suite;
mod summary;
mod verify;

pub use from_pgn::summarise_pgn;
pub use gate::{Decision, Gate};
pub use ladder::{Ladder, LadderResult};
pub use pace::Pace;
pub use race::{Duel, race};
pub use run::Match;
pub use schedule::{NextOpening, Schedule};
pub use settings::{MatchOptions, MatchSettings, StopOn, ensure_same_player};
pub use suite::{read_suite, run_suite};
pub use summary::Summary;
pub use verify::{ConfirmConfig, Test, Verification, VerifyConfig, VerifySettings, play_child};
