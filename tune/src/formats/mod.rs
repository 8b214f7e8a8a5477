//! Positions and games, read from any format and written.

pub mod epd;
mod options;
pub mod output;
pub mod pgn;
pub mod positions;
pub mod quiet;
mod reader;
pub mod record;
mod sides;
pub mod source_code;
mod summary;
mod tally;
mod text;
pub mod weights;

pub use options::{ReadOptions, ScoreUnit};
pub use positions::IsTrace;
pub use reader::{Batch, read};
pub use record::{GameHash, Record, Side};
pub use summary::{FileSummary, Summary};
pub use tally::{Skip, Tally, Tolerance};
pub use text::Column;

#[cfg(test)]
mod tests;
