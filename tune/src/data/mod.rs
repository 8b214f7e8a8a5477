//! Work on whole sets of positions, above the file formats. `check` describes a set, `convert` makes one from another,
//! and `generate` makes one by self-play. `teach` has an engine score positions, `held_out` decides which games a fit
//! does not see, and `even_selection` thins a set that is too large.

pub mod check;
pub mod convert;
pub mod even_selection;
pub mod generate;
pub mod held_out;
mod sorter;
pub mod teach;
