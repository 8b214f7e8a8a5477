//! What a fit says beyond its values: error bars, overlaps and the worth of each term.

pub mod ablate;
pub mod centre;
pub mod uncertainty;
