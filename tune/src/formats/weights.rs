//! Named tables of values: a trace's `# weight` lines, the file that `--out` writes, and what is exported.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use temper_params::{Members, ParamSet};

use crate::io as input;

const VERSION: u64 = 1;
/// The result of a trace fit, in its run folder.
pub const RESULT_FILE: &str = "weights.json";
/// No eval has larger weights, and their squares must stay far from overflowing.
pub const MAX_VALUE: f64 = 1e9;

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub name: String,
    pub about: String,
    pub is_array: bool,
    /// One list if untapered; else middlegame and endgame.
    pub lanes: Vec<Vec<f64>>,
}

impl Table {
    pub fn size(&self) -> Option<usize> {
        self.is_array.then(|| self.lanes[0].len())
    }

    pub fn is_tapered(&self) -> bool {
        self.lanes.len() == 2
    }

    /// Each list with its key: `mg` and `eg`, or `value`.
    pub fn keyed_lanes(&self) -> impl Iterator<Item = (&'static str, &[f64])> {
        let keys = if self.is_tapered() { &["mg", "eg"][..] } else { &["value"] };
        keys.iter().copied().zip(self.lanes.iter().map(Vec::as_slice))
    }
}

/// Eval and search parameters alike.
pub fn of_params(set: &ParamSet) -> Vec<Table> {
    let table = |entry: &temper_params::Entry| {
        let value = |name: String| f64::from(set.get(&name).expect("an entry has all its elements"));
        let lane = |suffix: &&str| entry.slot_names().into_iter().map(|slot| value(slot + suffix)).collect();
        Table {
            name: entry.name.clone(),
            about: entry.about.clone(),
            is_array: entry.len.is_some(),
            lanes: if entry.tapered { &[".mg", ".eg"][..] } else { &[""] }.iter().map(lane).collect(),
        }
    };
    set.entries().iter().map(table).collect()
}

/// Reads a result of `--trace`, given as a file or a run folder. `None` for any other folder.
pub fn of_trace_result(path: &Path) -> Result<Option<Vec<Table>>> {
    let file = if path.is_dir() { path.join(RESULT_FILE) } else { path.to_owned() };
    if path.is_dir() && !file.exists() {
        return Ok(None);
    }
    let tables = parse(&input::read_text(&file)?);
    tables
        .map(Some)
        .with_context(|| format!("{} is not a file of weights as --out writes it", file.display()))
}

/// In the format of `eval.json`.
pub fn to_json(tables: &[Table]) -> String {
    let entry = |table: &Table| {
        let lane = |(key, values): (&str, &[f64])| {
            let numbers = values.iter().map(f64::to_string).collect::<Vec<_>>().join(", ");
            if table.is_array {
                format!("\n      \"{key}\": [{numbers}]")
            } else {
                format!(" \"{key}\": {numbers}")
            }
        };
        let lanes: Vec<_> = table.keyed_lanes().map(lane).collect();
        format!("    {}: {{{} }}", Value::from(table.name.as_str()), lanes.join(","))
    };
    let entries: Vec<_> = tables.iter().map(entry).collect();
    format!("{{ \"version\": {VERSION},\n  \"params\": {{\n{}\n  }}\n}}\n", entries.join(",\n"))
}

fn parse(text: &str) -> Result<Vec<Table>> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
    }
    #[derive(Deserialize)]
    struct File<'a> {
        #[serde(borrow)]
        params: &'a RawValue,
    }
    let Header { version } = serde_json::from_str(text)?;
    ensure!(version <= VERSION, "it has version {version}, and this tune reads up to version {VERSION}");
    let Members(entries) = serde_json::from_str(serde_json::from_str::<File>(text)?.params.get())?;
    let mut names = std::collections::HashSet::new();
    let table = |(name, entry): (String, &RawValue)| {
        ensure!(names.insert(name.clone()), "\"{name}\" is there twice");
        let table = || serde_json::from_str::<Entry>(entry.get())?.into_table(&name);
        table().with_context(|| format!("in \"{name}\""))
    };
    entries.into_iter().map(table).collect()
}

#[derive(Deserialize)]
struct Entry {
    mg: Option<Value>,
    eg: Option<Value>,
    value: Option<Value>,
    #[serde(default)]
    about: String,
}

impl Entry {
    fn into_table(self, name: &str) -> Result<Table> {
        let lists = match (self.mg, self.eg, self.value) {
            (Some(mg), Some(eg), None) => vec![mg, eg],
            (None, None, Some(value)) => vec![value],
            _ => bail!("expected \"mg\" and \"eg\", or \"value\""),
        };
        let is_array = lists[0].is_array();
        let lanes = lists.iter().map(numbers).collect::<Result<Vec<_>>>()?;
        ensure!(!lanes[0].is_empty(), "the list is empty");
        let alike = lanes
            .iter()
            .zip(&lists)
            .all(|(lane, list)| lane.len() == lanes[0].len() && list.is_array() == is_array);
        ensure!(alike, "\"mg\" and \"eg\" differ in size");
        Ok(Table { name: name.to_owned(), about: self.about, is_array, lanes })
    }
}

/// A number, a list, or a list of rows.
fn numbers(value: &Value) -> Result<Vec<f64>> {
    match (value.as_array(), value.as_f64()) {
        (Some(items), _) => Ok(items.iter().map(numbers).collect::<Result<Vec<_>>>()?.concat()),
        (None, Some(number)) if number.abs() <= MAX_VALUE => Ok(vec![number]),
        _ => bail!("{value} is not a number within ±{MAX_VALUE}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_reads_back() {
        let mut tables = of_params(&ParamSet::builtin());
        tables.iter_mut().for_each(|table| table.about.clear());
        tables[0].lanes[1][0] = -0.125;
        assert_eq!(parse(&to_json(&tables)).unwrap(), tables);
    }

    #[test]
    fn a_bad_file_is_refused_with_its_cause() {
        for (version, params, cause) in [
            (2, "", "version 2"),
            (1, r#""a": {"value": 1}, "a": {"value": 2}"#, "twice"),
            (1, r#""a": {"mg": 1}"#, "expected \"mg\" and \"eg\""),
            (1, r#""a": {"mg": [1], "eg": [1, 2]}"#, "differ in size"),
            (1, r#""a": {"value": "x"}"#, "not a number"),
            (1, r#""a": {"value": []}"#, "empty"),
        ] {
            let error = parse(&format!(r#"{{"version": {version}, "params": {{{params}}}}}"#)).unwrap_err();
            assert!(format!("{error:#}").contains(cause), "{error:#}");
        }
    }
}
