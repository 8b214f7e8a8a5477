//! A fit as JSON, text and a page.

pub mod figures;
pub mod page;
pub mod summary;
