//! The Temper chess engine. Its interface is UCI, through the `temper` binary.

mod board;
mod book;
mod eval;
mod fingerprint;
mod memory;
mod nnue;
mod params;
mod search;
mod tablebase;
mod tapered;
mod uci;

/// Shared with `temper-tune` and the tests. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::fingerprint::source_fingerprint;
    pub use crate::memory::{prefer_huge_pages, prefetch};
    pub use crate::params::Tunable;
    pub use crate::search::{Clock, Engine, Limits, Outcome, Score};
    pub use crate::uci::run as run_uci;

    /// `source_fingerprint` of the source that this was built from.
    pub const SOURCE_FINGERPRINT: u64 = match u64::from_str_radix(env!("TEMPER_SOURCE_FINGERPRINT"), 10) {
        Ok(fingerprint) => fingerprint,
        Err(_) => panic!("build.rs writes a number"),
    };

    pub mod board {
        pub use crate::board::*;
    }

    pub mod eval {
        pub use crate::eval::*;
    }

    pub mod nnue {
        pub use crate::nnue::*;
    }
}
