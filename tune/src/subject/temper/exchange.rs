//! Values and networks taken from other tools' files.

use std::path::Path;

use anyhow::{Context, Result};
use temper_params::{Element, EvalChoice, ParamSet};

use super::network_file;
use crate::formats::spsa::Config;
use crate::subject::Version;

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
        let name = row.name.to_lowercase();
        let whole = |it: &Element| row.whole_value(it.value.into(), [it.min, it.max].map(f64::from));
        let value = set.element(&name).map_or(Ok(row.value), whole);
        value.and_then(|value| Ok(new.set(&name, value as i32)?)).with_context(|| config.place(row.line))?;
    }
    config.note_rounding(&config.rows);
    Ok(new)
}
