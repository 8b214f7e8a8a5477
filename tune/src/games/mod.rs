//! Playing games: players, limits, books, and the jobs that every method submits.

mod analyser;
mod book;
mod cancel;
mod clock;
pub mod cluster;
mod contender;
mod executor;
mod forfeits;
mod in_process;
mod job;
mod ledger;
mod limit;
mod matches;
mod opening;
mod pgn;
mod play;
mod player;
mod probe;
mod record;
mod revision;
mod rules;
mod spec;
mod suite;
mod table;
mod uci;
mod venue;

pub use analyser::Analyser;
pub use book::{Book, BookOrder};
pub use executor::{Executor, LocalExecutor};
pub use forfeits::Forfeits;
pub use job::{Job, JobResult, Seat, Value};
pub use limit::{Limit, TimeControl, parse_seconds};
pub use matches::{
    Match, MatchSettings, Summary, Trial, Verification, VerifySettings, summarise_pgn, verify,
};
pub use opening::Opening;
pub use player::{Player, Program, UciProgram};
pub use record::{GameEnd, GameRecord, GameResult, PlayedMove, Score};
pub use rules::{Draw, GameSettings, Resign, Rules};
pub use spec::PlayerSpec;
pub use suite::{read_suite, run_suite};
pub use uci::{EngineInfo, OptionKind, UciOption};
pub use venue::Venue;

use cancel::Cancel;
use contender::Fault;
