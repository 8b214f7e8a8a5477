//! Another author's engine, tuned in its own source code. `docs/other-engines.md` describes `tune.toml`.

mod built;
mod config;
mod environment;
mod eval;
mod files;
pub mod init;
mod numbers;
mod patch;
mod project;
mod revision;
mod scratch;
mod snapshot;
mod staleness;
mod tuning;
mod write;

pub use self::config::{CONFIG_FILE, Config};
pub use self::environment::Environment;
pub use self::eval::Fens;
pub use self::numbers::{Entry, Source, holds_source};
pub use self::patch::{Image, images};
pub use self::project::Project;
pub use self::scratch::{Scratch, Workshop};
pub use self::tuning::Tuning;
