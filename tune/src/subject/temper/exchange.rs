//! Values and networks taken from other tools' files.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use temper_params::{EvalChoice, ParamSet};

use super::network_file;
use crate::formats::spsa::{Config, Kind, Row};
use crate::subject::Version;

const THOUSAND: f64 = 1000.0;

/// `set`, with the values of another set, of an SPSA config or of its result, or with a network. `output_buckets` settles
/// the shape of a network of bullet's.
pub fn with_file(set: &ParamSet, file: &Path, output_buckets: Option<usize>) -> Result<ParamSet> {
    if file.is_dir() {
        let mut new = set.clone();
        for change in set.exact_changes_to(Version::read(file)?.set()?) {
            new.set(&change.name, change.new).with_context(|| file.display().to_string())?;
        }
        return Ok(new);
    }
    let Some(network) = network_file::read(file, output_buckets)? else {
        return with_values(set, &Config::read(file)?);
    };
    let mut new = set.clone();
    new.choice = EvalChoice::of(Some(network.into()));
    Ok(new)
}

fn with_values(set: &ParamSet, config: &Config) -> Result<ParamSet> {
    for note in &config.notes {
        log::info!("note: {note}");
    }
    let mut new = set.clone();
    for row in &config.rows {
        let value = whole_value(row, set);
        value
            .and_then(|value| Ok(new.set(&row.name.to_lowercase(), value)?))
            .with_context(|| config.place(row.line))?;
    }
    let rounded: Vec<_> = config.rows.iter().filter(|row| row.value.fract() != 0.0).collect();
    if let Some(Row { line, name, value, .. }) = rounded.first() {
        let others = if rounded.len() > 1 {
            format!(", and {} more likewise", rounded.len() - 1)
        } else {
            String::new()
        };
        log::info!(
            "note: {}: {name} is rounded from {value} to {}{others}",
            config.place(*line),
            value.round()
        );
    }
    Ok(new)
}

/// Many countries write 1650 as 1.650. That reading is credible if it is the nearer one to the value in use.
fn whole_value(row: &Row, set: &ParamSet) -> Result<i32> {
    let Row { name, value, .. } = row;
    let grouped = value * THOUSAND;
    let may_be_grouped = row.kind == Kind::Unstated { whole: false }
        && row.range.is_none()
        && (1.0..THOUSAND).contains(&value.abs())
        && grouped.round() / THOUSAND == *value;
    if let Some(element) = set.element(&name.to_lowercase()).filter(|_| may_be_grouped) {
        let (now, grouped) = (f64::from(element.value), grouped.round());
        ensure!(
            !(element.min..=element.max).contains(&(grouped as i32))
                || (value - now).abs() <= (grouped - now).abs(),
            "{name}: {value:.3} may mean {grouped}, as it is {now} now\n  write {grouped} or {}, without a separator",
            value.round()
        );
    }
    Ok(value.round() as i32)
}
