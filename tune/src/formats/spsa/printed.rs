//! The values that other tuners print: weather-factory's `rfp_margin = 83(-10.6) in [30, 150]`, and fishtest's
//! `param: rfp_margin, best: 81.38, start: 75.00, …`.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::config::{Config, Kind, Row};

/// The name, and the value as text.
fn split(line: &str) -> Option<(&str, &str)> {
    split_fishtest(line).or_else(|| split_weather_factory(line))
}

fn split_fishtest(line: &str) -> Option<(&str, &str)> {
    let lower = line.to_ascii_lowercase();
    let between = |key: &str, next: &str| {
        let start = lower.find(key)? + key.len();
        let end = lower[start..].find(next).map_or(line.len(), |at| start + at);
        Some(line[start..end].trim_matches(|c: char| c.is_whitespace() || ",;|\"".contains(c)))
    };
    between("param:", "best:").zip(between("best:", "start:"))
}

fn split_weather_factory(line: &str) -> Option<(&str, &str)> {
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
        let plain = value.replace('−', "-");
        let (number, kind, expected) = match split_fishtest(text) {
            Some(_) => (plain.replace(',', ".").parse().ok(), Kind::Float, "a number"),
            None => (plain.parse::<i64>().ok().map(|whole| whole as f64), Kind::Int, "a whole number"),
        };
        let value =
            number.with_context(|| format!("{}: {name}: {value:?} is not {expected}", config.place(line)))?;
        latest.insert(name, Row { line, name: name.to_owned(), value, kind, range: None });
    }
    let mut rows: Vec<Row> = latest.into_values().collect();
    rows.sort_by_key(|row| row.line);
    rows.into_iter().try_for_each(|row| config.push(row, None))
}
