//! `tune params` on an engine with a `tune.toml`.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};
use temper_params::Glob;

use super::common::CommonFlags;
use crate::project::Change;
use crate::project::outside::{Project, Source, holds_source};
use crate::report::table;
use crate::run::is_run;

/// Whole numbers are integers, as Temper's own are.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 { (value as i64).into() } else { value.into() }
}

pub fn show(project: &Project, patterns: &[String], common: &CommonFlags) -> Result<()> {
    let (source, globs) = (project.load()?, patterns.iter().map(|it| Glob::new(it)).collect::<Vec<_>>());
    let (mut rows, mut params, mut matched) = (Vec::new(), Map::new(), vec![false; globs.len()]);
    for (entry, table) in
        source.entries.iter().flat_map(|entry| entry.tables.iter().map(move |it| (entry, it)))
    {
        for (name, literal) in table.elements() {
            let slot = if table.is_paired { &name[..name.len() - ".mg".len()] } else { &name };
            let names = [&name, slot, &table.name, &entry.name];
            let hits: Vec<_> =
                (0..globs.len()).filter(|&at| names.iter().any(|it| globs[at].matches(it))).collect();
            hits.iter().for_each(|&at| matched[at] = true);
            if globs.is_empty() || !hits.is_empty() {
                let (value, about) =
                    (number(literal.value), format!("{}, line {}", entry.file, literal.line));
                let [min, max] = [0, 1].map(|end| entry.search_range.map(|range| number(range[end])));
                let shown = |bound: &Option<Value>| bound.as_ref().map(Value::to_string).unwrap_or_default();
                rows.push(vec![name.clone(), value.to_string(), shown(&min), shown(&max), about.clone()]);
                params.insert(
                    name,
                    json!({ "value": value, "min": min, "max": max, "tune": true, "about": about }),
                );
            }
        }
    }
    for (pattern, matched) in patterns.iter().zip(matched) {
        ensure!(matched, "{pattern} matches nothing that tune.toml names\n  `tune params show` lists it all");
    }
    common
        .print(&json!({ "params": params }), &table::aligned(&["name", "value", "min", "max", "about"], rows))
}

/// Whether `path` is a run on such an engine, or one of its `old` and `new`.
pub fn has_source(path: &Path) -> bool {
    holds_source(path) || holds_source(&path.join("old"))
}

pub fn diff(a: &Path, b: Option<&Path>, common: &CommonFlags) -> Result<()> {
    let load = |path: &Path| match () {
        _ if is_run(path) => Project::sources_of_run(path).map(|[_, new]| new),
        _ if holds_source(path) => Source::saved_in(path),
        _ => Project::at(path)?.load(),
    };
    let [old, new] = match b {
        Some(b) => [load(a)?, load(b)?],
        None if is_run(a) => Project::sources_of_run(a)?,
        None => [load(a)?, project_for(a, common)?.load()?],
    };
    print_changes(&old.changes_to(&new), Map::new(), common)
}

/// `apply`, or with `undo` `restore`.
pub fn apply(run: &Path, undo: bool, force: bool, common: &CommonFlags) -> Result<()> {
    let changes = project_for(run, common)?.apply(run, undo, force)?;
    log::info!("Values written: {}", changes.len());
    print_changes(&changes, Map::from_iter([("written".to_owned(), json!(!changes.is_empty()))]), common)
}

fn project_for(run: &Path, common: &CommonFlags) -> Result<Project> {
    let elsewhere =
        || anyhow::anyhow!("{} is of another engine\n  go to the folder with its tune.toml", run.display());
    common.project()?.ok_or_else(elsewhere)
}

fn print_changes(changes: &[Change], mut json: Map<String, Value>, common: &CommonFlags) -> Result<()> {
    let listed =
        changes.iter().map(|it| json!({ "name": it.name, "old": number(it.old), "new": number(it.new) }));
    json.insert("changes".to_owned(), listed.collect());
    let row = |Change { name, old, new }: &Change| {
        vec![name.clone(), old.to_string(), new.to_string(), format!("{:+}", (new - old) as f32)]
    };
    match changes.is_empty() {
        true => common.print(&json, "No values differ"),
        false => {
            common.print(&json, &table::aligned(&["name", "old", "new", "change"], changes.iter().map(row)))
        }
    }
}
