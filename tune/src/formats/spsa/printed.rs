//! What weather-factory prints after each iteration: `rfp_margin = 83(-10.6) in [30, 150]`.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::config::{Config, Kind, Row};

/// The name, and the value as text.
fn split(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.split_once('=')?;
    let (value, rest) = rest.split_once('(')?;
    rest.split_once(')')?
        .1
        .trim_start()
        .starts_with("in")
        .then(|| (name.trim().trim_start_matches('"'), value.trim()))
}

pub fn is_printed(text: &str) -> bool {
    text.lines().any(|line| !line.trim_start().starts_with(['#', '/']) && split(line).is_some())
}

/// A whole log repeats each parameter, and its last value counts.
pub fn read(config: &mut Config, text: &str) -> Result<()> {
    let mut latest = HashMap::new();
    for (line, text) in (1..).zip(text.lines()).filter(|(_, text)| !text.trim_start().starts_with(['#', '/']))
    {
        let Some((name, value)) = split(text) else { continue };
        let whole: i64 = value
            .replace('−', "-")
            .parse()
            .with_context(|| format!("{}: {name}: {value:?} is not a whole number", config.place(line)))?;
        latest.insert(
            name,
            Row { line, name: name.to_owned(), value: whole as f64, kind: Kind::Int, range: None },
        );
    }
    let mut rows: Vec<Row> = latest.into_values().collect();
    rows.sort_by_key(|row| row.line);
    rows.into_iter().try_for_each(|row| config.push(row, None))
}
