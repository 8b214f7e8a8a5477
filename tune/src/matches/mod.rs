//! Matches and tournaments. [`MatchSettings`] name the players and the conditions, a [`Match`] plays them as a run that
//! can be resumed, and a [`Summary`] has the Elo. Other runs play their matches through [`play_child`], and choose
//! among candidates with a [`Race`].

mod child;
mod from_pgn;
mod game_file;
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

pub use child::play_child;
pub use from_pgn::summarise_pgn;
pub use pace::Pace;
pub use race::{Duel, Race};
pub use run::Match;
pub use schedule::{NextOpening, Schedule};
pub use settings::{MatchOptions, MatchSettings, StopOn, ensure_same_player};
pub use suite::{read_suite, run_suite};
pub use summary::{Figures, Summary};
