//! Positions: read from any format, filtered, converted, generated and written.

pub mod check;
pub mod convert;
pub mod epd;
mod formats;
pub mod generate;
mod options;
pub mod output;
pub mod pgn;
pub mod quiet;
mod reader;
mod record;
mod sides;
mod sorter;
mod summary;
mod tally;
mod text;

pub use formats::IsTrace;
pub use options::{ReadOptions, ScoreUnit};
pub use reader::{Batch, read};
pub use record::{GameHash, Record, Side};
pub use summary::{FileSummary, Summary};
pub use tally::{Skip, Tally, Tolerance};
pub use text::Column;

#[cfg(test)]
mod tests;
