//! Files of every kind that we exchange with other tools. For positions, start at [`read`]: it recognises a file by its
//! content, and hands over [`Record`]s in batches with a [`Summary`] of what it skipped. `output` writes them. The
//! other folders read source code, SPSA settings, traces and networks.

pub mod backward;
pub mod code;
pub mod decimal;
mod decoder;
pub mod epd;
pub mod networks;
mod notation;
mod options;
pub mod output;
pub mod pgn;
pub mod plain_positions;
pub mod positions;
pub mod quiet;
mod reader;
mod recognise;
pub mod record;
mod score_unit;
mod sides;
pub mod source_code;
pub mod spsa;
mod summary;
mod tally;
mod text;
pub mod trace;
pub mod weights;

pub use notation::values::is_coordinate_move;
pub use options::{Column, GameFilter, ReadOptions, Tactical};
pub use reader::{Batch, read};
pub use recognise::IsTrace;
pub use record::{GameHash, Record, Side};
pub use score_unit::ScoreUnit;
pub use summary::{FileSummary, Summary};
pub use tally::{Skip, Tally, Tolerance};

#[cfg(test)]
mod tests;
