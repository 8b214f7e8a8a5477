//! The Temper chess engine.
#![allow(dead_code, unused_imports)]

mod board;

/// Shared with `temper-tune` and the tests. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub mod board {
        pub use crate::board::*;
    }
}
