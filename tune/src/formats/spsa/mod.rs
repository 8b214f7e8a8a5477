//! The SPSA settings of fishtest, OpenBench and weather-factory. [`Config`] reads any of them as rows of names, values
//! and ranges, and a [`Format`] writes tuned values back in the form that came in.

mod config;
mod json;
mod lines;
mod parameter;
mod printed;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};

pub use config::{Config, Format, Kind, Row};
pub use parameter::{MIN_INTEGER_PROBE, Parameter};

use crate::io as input;

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&input::display_name(path), &input::read_text(path)?)
    }

    /// Recognises the format by content.
    pub fn parse(source: &str, text: &str) -> Result<Self> {
        let mut config =
            Self { source: source.to_owned(), format: None, rows: Vec::new(), notes: Vec::new() };
        if json::is_json(text) {
            json::read(&mut config, text)
        } else if printed::is_printed(text) {
            printed::read(&mut config, text)
        } else {
            lines::read(&mut config, text)
        }?;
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
}

impl Format {
    pub fn write(self, parameters: &[Parameter]) -> String {
        match self {
            Self::Fishtest => parameters.iter().map(lines::fishtest).collect(),
            Self::Openbench => parameters.iter().map(lines::openbench).collect(),
            Self::WeatherFactory => json::write(parameters),
        }
    }
}
