//! One game between two running engines. `play` takes an opening, their limits and the [`Rules`], keeps the clocks,
//! checks each move, and gives a [`GameRecord`] that says how the game ended.

mod adjudicator;
mod clock;
mod explorer;
mod limit;
mod play;
mod record;
mod rules;
mod running_engine;
mod tablebase;
mod time_control;

pub use clock::Clock;
pub use limit::{Limit, LimitParts};
pub use play::{admit, play};
pub use record::{GameEnd, GameRecord, GameResult, PlayedMove, Score};
pub use rules::{Draw, GameSettings, Resign, Rules};
pub use running_engine::{Fault, RunningEngine, Turn, Value};
pub use tablebase::Syzygy;
pub use time_control::{TimeControl, parse_seconds, seconds};
