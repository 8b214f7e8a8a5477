//! The search: iterative deepening over a principal variation search.

mod candidate;
mod correction;
mod engine;
mod extensions;
mod history;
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
mod time;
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
