//! Tables, plots and pages.

mod chart;
mod page;
pub mod table;

pub use chart::{BarChart, LineChart};
pub use page::{Banner, Report, escape};
