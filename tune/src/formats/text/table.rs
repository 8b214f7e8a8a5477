//! Rows of a CSV or TSV file whose columns are known.

use crate::formats::Column;

pub const SEPARATORS: [char; 4] = ['\t', ',', ';', '|'];

/// The cells of one row, trimmed and unquoted. A quote counts only at the start of a cell.
pub fn cells(line: &str, separator: char) -> Vec<&str> {
    let mut cells = Vec::new();
    let mut rest = Some(line);
    while let Some(text) = rest.map(|text| text.trim_start_matches(' ')) {
        let quoted_length = text.strip_prefix('"').and_then(closing_quote).map_or(0, |at| at + 2);
        let end = text[quoted_length..].find(separator).map(|at| quoted_length + at);
        let cell = text[..end.unwrap_or(text.len())].trim();
        cells.push(if quoted_length == cell.len() { cell.trim_matches('"').trim() } else { cell });
        rest = end.map(|end| &text[end + 1..]);
    }
    cells
}

/// The first quote that is not doubled.
fn closing_quote(text: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let at = from + text[from..].find('"')?;
        if !text[at + 1..].starts_with('"') {
            return Some(at);
        }
        from = at + 2;
    }
}

/// The names in a header row, whatever separates them.
pub fn headings(line: &str) -> Vec<&str> {
    let line = line.trim_start_matches(['#', ' ']);
    let split = SEPARATORS.into_iter().map(|separator| cells(line, separator)).rev().max_by_key(Vec::len);
    split.filter(|names| names.len() > 1).unwrap_or_else(|| line.split_whitespace().collect())
}

/// How many cells a row needs: those that are ignored may be missing from its end.
pub fn width(columns: &[Column]) -> usize {
    columns.iter().rposition(|&column| column != Column::Ignore).map_or(0, |last| last + 1)
}
