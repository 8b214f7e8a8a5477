//! What the fields of a file's lines mean.

use std::collections::BTreeMap;

use super::row::Style;
use crate::formats::{Column, ScoreUnit, Side};

#[derive(Debug)]
pub struct Layout {
    /// Lines before this are a title or header.
    pub first_line: u64,
    /// Lower-cased, to know it again in files that were joined.
    pub header: Option<String>,
    pub style: Style,
    pub arrangement: Arrangement,
    pub unit: ScoreUnit,
    /// Whether centipawns may have decimals. If not, `1,234` is refused and not read as 1.
    pub decimal_scores: bool,
    pub name: String,
    pub score_side: Side,
}

#[derive(Debug)]
pub enum Arrangement {
    Table {
        separator: char,
        columns: Vec<Column>,
    },
    /// The roles of a line's unnamed values, for each shape of line.
    Free(BTreeMap<Shape, Vec<Column>>),
}

/// How many unnamed values a line has, and whether it has a marked label besides.
pub type Shape = (usize, bool);
