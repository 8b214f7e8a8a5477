//! The search. It takes a game and its limits, and gives the best move with its score. `engine` starts the threads,
//! `iterate` deepens by one ply at a time, and `node` is the principal variation search, whose named steps are in
//! `pruning`, `extensions` and `reductions`. Every margin comes from `params/search.json`.

mod candidate;
mod correction;
mod engine;
mod extensions;
mod history;
mod hope;
mod iterate;
mod learning;
mod limits;
mod move_loop;
mod move_queue;
mod node;
mod picker;
mod pruning;
mod quiescence;
mod reductions;
mod resolve;
mod root;
mod score;
mod statistics;
mod table;
mod thread_state;
mod threats;
mod time;
mod vote;
mod worker;

pub(crate) use engine::STACK_BYTES;
pub use engine::{Engine, Outcome};
pub(crate) use iterate::Progress;
pub(crate) use limits::Signals;
pub use limits::{Clock, Limits};
pub use score::Score;
pub(crate) use statistics::Statistics;

/// No line is searched further than this from the root.
pub(crate) const MAX_PLY: usize = 128;

/// Parameters that are fractions, of a ply or of anything else, are multiples of `1 / UNIT`.
const UNIT: i32 = 128;
