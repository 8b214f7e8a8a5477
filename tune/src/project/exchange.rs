//! Values taken from other tools' files.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use temper_params::ParamSet;

use crate::formats::spsa::Config;
use crate::project::{ParamsHome, WritePolicy};
use crate::report::Report;
use crate::run::{InputHash, RunDir};

#[derive(Serialize)]
pub struct Import {
    pub changes: Vec<temper_params::Change>,
    pub written: bool,
    pub run: std::path::PathBuf,
}

/// Takes the values of an SPSA config or result. It is a run, so that it can be undone.
pub fn import(home: &ParamsHome, file: &Path, runs: &Path, policy: WritePolicy) -> Result<Import> {
    let old = home.load()?;
    let new = with_values(&old, &Config::read(file)?)?;
    let run = RunDir::create(runs, "import")?;
    run.save_settings(home, &[InputHash::of(file)?])?;
    let written = crate::project::write_back(home, &run, &old, &new, policy, None)?;
    let import = Import { changes: old.changes_to(&new), written, run: run.path().to_owned() };
    let rows =
        import.changes.iter().map(|one| vec![one.name.clone(), one.old.to_string(), one.new.to_string()]);
    run.save_report(
        &import,
        Report::new(&format!("Import: {}", file.display())).table(&["name", "old", "new"], rows),
    )?;
    Ok(import)
}

fn with_values(set: &ParamSet, config: &Config) -> Result<ParamSet> {
    for note in &config.notes {
        log::info!("note: {note}");
    }
    let mut set = set.clone();
    for row in &config.rows {
        set.set(&row.name.to_lowercase(), row.value.round() as i32)
            .with_context(|| config.place(row.line))?;
    }
    let rounded = config.rows.iter().filter(|row| row.value.fract() != 0.0).count();
    if rounded > 0 {
        log::info!("note: values rounded to whole numbers: {rounded}");
    }
    Ok(set)
}
