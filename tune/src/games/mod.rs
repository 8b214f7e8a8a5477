//! Playing games: players, limits, books, and the jobs that every method submits.

mod analyser;
mod backend;
mod book;
mod cancel;
mod clock;
pub mod cluster;
mod engine_pool;
mod executor;
mod forfeits;
mod in_process;
mod job;
mod limit;
mod opening;
pub mod pgn;
mod play;
mod player;
mod probe;
mod record;
mod reorder_buffer;
mod revision;
mod rules;
mod running_engine;
mod spec;
mod uci;

pub use analyser::{Analyser, Answer};
pub use backend::Backend;
pub use book::{Book, BookOrder};
pub use executor::{Executor, LocalExecutor};
pub use forfeits::Forfeits;
pub use job::{Job, JobResult, Seat, Value};
pub use limit::{Limit, TimeControl, parse_seconds};
pub use opening::Opening;
pub use player::{Player, Program, UciProgram};
pub use record::{GameEnd, GameRecord, GameResult, PlayedMove, Score};
pub use rules::{Draw, GameSettings, Resign, Rules};
pub use spec::PlayerSpec;
pub use uci::{EngineInfo, OptionKind, UciOption};

use cancel::Cancel;
use running_engine::Fault;
