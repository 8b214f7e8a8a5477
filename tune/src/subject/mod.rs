//! The engine that is being tuned. Only this folder knows whether that is Temper, an author's source or a program with
//! options.
//!
//! A [`Subject`] says where the engine is, and writes values there. A [`Version`] holds its values at one moment, and
//! each of those is a [`Param`]. A run works on a [`Snapshot`], which makes a player of any version.

mod any_engine;
mod change;
mod options;
mod param;
mod player_spec;
mod revision;
mod saved_player;
mod selection;
mod snapshot;
pub mod source;
mod temper;
mod version;
mod write;

pub use any_engine::Subject;
pub use change::{Change, Difference, Edited, Values, plainly};
pub use param::Param;
pub use player_spec::PlayerSpec;
pub use revision::Checkout;
pub use saved_player::{SavedPlayer, with_obeyed_limit};
pub use selection::Selection;
pub use snapshot::Snapshot;
pub use temper::exchange;
pub use version::Version;
