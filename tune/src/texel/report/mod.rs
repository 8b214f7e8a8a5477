//! What a finished fit shows. Read `summary` first: it is the JSON, and the text for the terminal. `page` makes
//! `report.html` from it, with the heat maps and diagrams of `figures`.

pub mod figures;
pub mod page;
pub mod summary;
