//! Driving an outside engine: its process, and the protocol on top.

mod engine;
mod options;
mod process;
mod process_group;
mod reply;
mod watchdog;

pub use engine::UciEngine;
pub use options::{EngineInfo, OptionKind, UciOption};
pub(super) use process_group::ProcessGroup;
