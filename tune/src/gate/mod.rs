//! The one test that decides whether tuned values are written, and the one write-back.
//!
//! A method hands in the run's snapshot and a new version. The user's flags are a [`Policy`]. The
//! [`Gate`] plays the new version against the old in a sequential [`Test`], writes it only if that accepts it,
//! and gives a [`Decision`]. `docs/gate.md` has the rules and their error rates.

mod clock;
mod decide;
mod decision;
mod forecast;
mod import;
mod ladder;
mod policy;
mod sequential;
mod stage;
#[cfg(test)]
mod tests;
mod write;

pub use clock::{clock_of, playable_clock, shortest_clock, tuning_clock};
pub use decide::Gate;
pub use decision::Decision;
pub use forecast::Forecast;
pub use import::Import;
pub use ladder::{Ladder, LadderResult};
pub use policy::Policy;
pub use sequential::{LONG_FACTOR, LONG_PLIES, Test, with_small_hash};
pub use stage::Played;
