//! Driving an outside engine. A [`UciProgram`] says how it is started, `process` owns its pipes and its end, and
//! `engine` speaks the protocol on top. `probe` finds out before any game whether it obeys its limit.

mod engine;
mod habits;
mod options;
mod probe;
mod process;
mod process_group;
mod program;
mod read_ahead;
mod reply;
mod sample_search;
mod scores;
mod watchdog;

pub use engine::{Launch, UciEngine};
pub use habits::{greet, habits};
pub use options::{EngineInfo, OptionKind, UciOption};
pub use probe::{SearchPrint, check, score_meaning};
pub use process::TALK_LOG;
pub use process_group::ProcessGroup;
pub use program::{Patience, UciProgram};
pub use sample_search::SampleSearch;
pub use scores::ScoreMeaning;
