//! Users' files as streams: unpacked by content, decoded to UTF-8, and written whole or not at all.
//! Progress, Ctrl-C, random streams and what differs between systems are here too, since every layer above needs them.

mod archive;
pub mod atomic;
mod cache;
pub mod interrupt;
mod meter;
mod output;
mod parallel;
mod paths;
pub mod progress;
pub mod seeds;
mod source;
pub mod system;
#[cfg(test)]
mod tests;
mod text;
mod unpack;

pub use archive::each_source;
pub use cache::Cache;
pub use meter::Meter;
pub use output::Output;
pub use parallel::map_in_order;
pub use paths::{
    cannot_open, display_name, ensure_may_be_output, folder_of, from_here, is_same_file, is_stdin,
    lasting_path, quoted, stored_size,
};
pub use source::Source;
pub use text::{Block, Line, MAX_LINE_BYTES, NotText, Text, lines, read_text, set_encoding};
