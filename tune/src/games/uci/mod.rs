//! Driving an outside engine. A [`UciProgram`] says how it is started, `process` owns its pipes and its end, and
//! `engine` speaks the protocol on top. `probe` finds out before any game whether it obeys its limit.

mod bench;
mod engine;
mod habits;
mod options;
mod probe;
mod process;
mod program;
mod read_ahead;
mod reply;
mod sample_search;
mod scores;
mod watchdog;

pub use bench::Bench;
pub use engine::{Launch, UciEngine};
pub use habits::{declared, habits, is_blind_to_material};
pub use options::{EngineInfo, OptionKind, UciOption, is_setup_option};
pub use probe::{SearchPrint, check, score_meaning};
pub use process::TALK_LOG;
pub use program::{DIALS_VARIABLE, Patience, UciProgram};
pub use sample_search::SampleSearch;
pub use scores::ScoreMeaning;
