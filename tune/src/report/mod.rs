//! How results are shown, whatever they are of. A [`Report`] collects headings, tables and charts into one HTML page
//! with no scripts, and [`table`] aligns columns for a terminal. Both keep the user's text as text.

mod chart;
mod page;
pub mod table;

pub use chart::{BarChart, LineChart};
pub use page::{Banner, Report, escape};
