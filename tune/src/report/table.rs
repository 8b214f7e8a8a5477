//! Tables for a terminal.

/// Columns of numbers are aligned to the right. Every line ends in a newline.
pub fn aligned(header: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let header: Vec<&str> = header.iter().map(AsRef::as_ref).collect();
    let rows: Vec<Vec<String>> =
        rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let layout = |(column, title): (usize, &&str)| {
        let cells = || rows.iter().map(|row| row[column].as_str());
        let width = cells().chain([*title]).map(|cell| cell.chars().count()).max().unwrap_or(0);
        (width, cells().all(|cell| cell.is_empty() || is_number(cell)))
    };
    let layouts: Vec<_> = header.iter().enumerate().map(layout).collect();
    let line = |row: &Vec<String>| {
        let cell = |(text, &(width, numbers)): (&String, &(usize, bool))| {
            if numbers { format!("{text:>width$}") } else { format!("{text:<width$}") }
        };
        row.iter().zip(&layouts).map(cell).collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    let header = header.iter().map(|&title| title.to_owned()).collect();
    [&header].into_iter().chain(&rows).map(line).collect()
}

/// As [`aligned`], but without rows there is no header either.
pub fn unless_empty(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    if rows.is_empty() { String::new() } else { aligned(header, rows) }
}

/// With its control characters other than tabs escaped, so that it can neither forge a line nor steer a terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() && c != '\t' { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

pub(super) fn is_number(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_digit() || "+-±≥≤.,%/ ".contains(c))
}

/// Labels and their values, one to a line.
pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> String {
    facts.into_iter().map(|(label, value)| format!("{label:<16}{value}\n")).collect()
}
