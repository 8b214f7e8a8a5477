//! The engine that is being tuned: where its values are, how it is built, and how they are edited.
//!
//! A [`Subject`] is Temper or an author's source. A [`Version`] holds its values, and each of those is a [`Param`].

mod any_engine;
mod change;
mod edited;
mod param;
mod player_spec;
mod revision;
mod saved_player;
pub mod source;
mod temper;
mod version;

pub use any_engine::Subject;
pub use change::{Change, Difference, plainly};
pub use edited::Edited;
pub use param::Param;
pub use player_spec::PlayerSpec;
pub use saved_player::{SavedPlayer, with_obeyed_limit};
pub use temper::{ParamsHome, checkout, exchange, load, load_set, sets_of_run, switch};
pub use version::Version;
