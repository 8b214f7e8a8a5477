//! Playing games. Read [`Player`] first, which describes an engine in full, and then [`Job`], a batch of games between
//! two of them. Each folder uses only those before it: `book`, `referee`, `uci`, `player`, `executor`.

mod book;
mod cancel;
mod executor;
pub mod pgn;
mod player;
mod referee;
mod uci;

pub use book::{Book, BookOrder, BookSelection, Opening};
pub use executor::{
    Analyser, Answer, Backend, Closing, Cores, Executor, Forfeits, Job, JobResult, Journal, Seat, cluster,
};
pub use player::{Player, Program, is_player_option};
pub use referee::{
    Draw, GameEnd, GameRecord, GameResult, GameSettings, Limit, LimitParts, PlayedMove, Resign, Rules, Score,
    Syzygy, TimeControl, Value, parse_seconds,
};
pub use uci::{
    Bench, DIALS_VARIABLE, EngineInfo, OptionKind, Patience, SampleSearch, SearchPrint, TALK_LOG, UciOption,
    UciProgram, declared, habits, is_blind_to_material, is_setup_option,
};
