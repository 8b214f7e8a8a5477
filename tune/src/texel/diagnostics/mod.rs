//! What a fit says beyond its values. These take the minimum and its curvature. `uncertainty` gives each weight an
//! error bar, `centre` moves a table's mean into its piece value, and `ablate` measures what each term is worth.

pub mod ablate;
pub mod centre;
pub mod uncertainty;
