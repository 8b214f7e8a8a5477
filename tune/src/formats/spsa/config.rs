//! The entries of a file of settings or values, whatever its format.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::parameter::Parameter;

pub const MAX_PARAMETERS: usize = 10_000;
/// Whole numbers up to this size are exact as floats.
const MAX_MAGNITUDE: f64 = 1e15;
/// A narrower range, against its own size, leaves no room for probes.
const MIN_RELATIVE_RANGE: f64 = 1e-9;
const THOUSAND: f64 = 1000.0;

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
    /// "spsa.txt, line 3"
    pub fn place(&self, line: u64) -> String {
        format!("{}, line {line}", self.source)
    }

    /// Says so if any of these rows, whose parameters are whole, has a fraction.
    pub fn note_rounding<'a>(&self, rows: impl IntoIterator<Item = &'a Row>) {
        let rounded: Vec<_> = rows.into_iter().filter(|row| row.value.fract() != 0.0).collect();
        let Some((Row { line, name, value, .. }, others)) = rounded.split_first() else { return };
        let others =
            if others.is_empty() { String::new() } else { format!(", and {} more likewise", others.len()) };
        log::info!(
            "note: {}: {name} is rounded from {value} to {}{others}",
            self.place(*line),
            value.round()
        );
    }

    pub(super) fn push(&mut self, row: Row, format: Option<Format>) -> Result<()> {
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
    /// For a parameter that is whole, has the value `now`, and keeps within `limits`. Many countries write 1650 as
    /// 1.650, and that reading is credible if it is the nearer one to the value in use.
    pub fn whole_value(&self, now: f64, [min, max]: [f64; 2]) -> Result<f64> {
        let (Self { name, value, .. }, grouped) = (self, (self.value * THOUSAND).round());
        let may_be_grouped = self.kind == Kind::Unstated { whole: false }
            && self.range.is_none()
            && (1.0..THOUSAND).contains(&value.abs())
            && grouped / THOUSAND == *value
            && (min..=max).contains(&grouped);
        ensure!(
            !may_be_grouped || (value - now).abs() <= (grouped - now).abs(),
            "{name}: {value:.3} may mean {grouped}, as it is {now} now\n  write {grouped} or {}, without a separator",
            value.round()
        );
        Ok(value.round())
    }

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
}
