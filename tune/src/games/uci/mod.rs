//! Driving an outside engine: its process, and the protocol on top.

mod engine;
mod options;
mod probe;
mod process;
mod process_group;
mod program;
mod reply;
mod watchdog;

pub use engine::UciEngine;
pub use options::{EngineInfo, OptionKind, UciOption};
pub use probe::{check, searches};
pub use process_group::ProcessGroup;
pub use program::UciProgram;
