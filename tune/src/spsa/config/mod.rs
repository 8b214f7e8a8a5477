//! Other tools' SPSA settings: fishtest's, OpenBench's and weather-factory's.

mod json;
mod lines;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::Parameter;
use crate::io as input;

pub const MAX_PARAMETERS: usize = 10_000;
/// Whole numbers up to this size are exact as floats.
const MAX_MAGNITUDE: f64 = 1e15;
/// A narrower range, against its own size, leaves no room for probes.
const MIN_RELATIVE_RANGE: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Fishtest,
    Openbench,
    WeatherFactory,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    /// The file's name, for messages.
    pub source: String,
    /// `None` for a result, which holds only names and values.
    pub format: Option<Format>,
    pub rows: Vec<Row>,
    /// Lines that were passed over.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub line: u64,
    pub name: String,
    pub value: f64,
    pub kind: Kind,
    pub range: Option<Range>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Int,
    Float,
    /// The format has no types. `whole`: the value and its bounds are written without decimals.
    Unstated {
        whole: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub min: f64,
    pub max: f64,
    pub c_end: f64,
    pub r_end: f64,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&input::display_name(path), &input::read_text(path)?)
    }

    /// Recognises the format by content.
    pub fn parse(source: &str, text: &str) -> Result<Self> {
        let mut config =
            Self { source: source.to_owned(), format: None, rows: Vec::new(), notes: Vec::new() };
        if json::is_json(text) { json::read(&mut config, text) } else { lines::read(&mut config, text) }?;
        ensure!(!config.rows.is_empty(), "{source} holds no parameters\n  {}", lines::EXPECTED);
        let mut seen = HashMap::new();
        for row in &config.rows {
            if let Some(first) = seen.insert(row.name.to_lowercase(), row.line) {
                bail!(
                    "{}: {} is already on line {first}\n  remove one of the two",
                    config.place(row.line),
                    row.name
                );
            }
        }
        Ok(config)
    }

    /// "spsa.txt, line 3"
    pub fn place(&self, line: u64) -> String {
        format!("{}, line {line}", self.source)
    }

    fn push(&mut self, row: Row, format: Option<Format>) -> Result<()> {
        let place = self.place(row.line);
        ensure!(self.rows.len() < MAX_PARAMETERS, "{place}: more than {MAX_PARAMETERS} parameters");
        if let Some(first) = self.rows.first().filter(|_| format != self.format) {
            let [this, that] =
                [format, self.format].map(|format| format.map_or("a name and a value", Format::title));
            bail!(
                "{place}: this entry is {this}, but the one on line {} is {that}\n  use one format",
                first.line
            );
        }
        row.check().context(place)?;
        self.format = format;
        self.rows.push(row);
        Ok(())
    }
}

impl Row {
    fn check(&self) -> Result<()> {
        let Self { name, value, .. } = self;
        ensure!(!name.is_empty(), "the name is empty");
        ensure!(!name.contains(char::is_control), "the name {name:?} holds a control character");
        let sane = |number: &f64| number.abs() <= MAX_MAGNITUDE;
        ensure!(sane(value), "{name}: the value is beyond ±{MAX_MAGNITUDE:e}");
        let Some(Range { min, max, c_end, r_end }) = self.range else { return Ok(()) };
        ensure!([min, max, c_end, r_end].iter().all(sane), "{name}: a number is beyond ±{MAX_MAGNITUDE:e}");
        ensure!(min < max, "{name}: min {min} is not below max {max}");
        let size = min.abs().max(max.abs()).max(1.0);
        ensure!(
            max - min >= MIN_RELATIVE_RANGE * size,
            "{name}: the range {min} to {max} is too narrow to tune"
        );
        ensure!(
            (min..=max).contains(value),
            "{name}: the start {value} is outside its range, {min} to {max}"
        );
        ensure!(c_end > 0.0, "{name}: the probe size {c_end} must be above 0");
        ensure!(r_end > 0.0, "{name}: r_end {r_end} must be above 0");
        Ok(())
    }

    /// An integer's start is rounded, since the results of other tools have decimals.
    pub fn parameter(&self, integer: bool) -> Result<Parameter> {
        let Range { min, max, c_end, r_end } = self.range.context("a range is needed to tune it")?;
        let name = self.name.clone();
        ensure!(
            !integer || (min.fract() == 0.0 && max.fract() == 0.0),
            "{name} is an integer, but its range is {min} to {max}"
        );
        let start = if integer { self.value.round() + 0.0 } else { self.value };
        Ok(Parameter { name, integer, start, min, max, c_end, r_end })
    }
}

impl Format {
    fn title(self) -> &'static str {
        match self {
            Self::Fishtest => "in fishtest's format",
            Self::Openbench => "in OpenBench's format",
            Self::WeatherFactory => "in weather-factory's format",
        }
    }

    /// The name of a run's result in this format.
    pub fn result_file(self) -> &'static str {
        if self == Self::WeatherFactory { "result.json" } else { "result.txt" }
    }

    pub fn write(self, parameters: &[Parameter]) -> String {
        match self {
            Self::Fishtest => parameters.iter().map(lines::fishtest).collect(),
            Self::Openbench => parameters.iter().map(lines::openbench).collect(),
            Self::WeatherFactory => json::write(parameters),
        }
    }
}

/// Decimal text that shows whether the parameter is a float.
fn spelt(parameter: &Parameter, value: f64) -> String {
    if parameter.integer || value.fract() != 0.0 { value.to_string() } else { format!("{value}.0") }
}
