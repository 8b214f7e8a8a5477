//! Another author's engine, tuned in its own source code. A [`Project`] is a folder with a `tune.toml`, and a
//! [`Source`] holds the numbers that this names. A [`Builder`] builds other values in scratch copies, so only `write`
//! ever touches the author's files. `docs/other-engines.md` describes it.

mod built;
mod config;
mod dials;
mod environment;
mod eval;
pub(super) mod files;
mod frozen;
mod hook;
mod hurry;
mod import;
pub mod init;
mod network;
mod numbers;
mod patch;
mod positions;
mod project;
mod scratch;
mod staleness;
mod tuning_flag;
mod write;

pub use self::config::{CONFIG_FILE, Config, Preset, SearchRange};
pub use self::dials::Dials;
pub use self::eval::{Fens, unit_of};
pub use self::network::proof::is_left_to_the_engine;
pub use self::network::version::{EngineNetwork, NO_NETWORK};
pub use self::numbers::{Entry, Source, bare_name, holds_source};
pub use self::patch::{Image, images};
pub use self::positions::of_games as trial_positions;
pub use self::project::Project;
pub use self::scratch::{Builder, Scratch};
