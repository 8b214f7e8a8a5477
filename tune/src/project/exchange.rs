//! Values in other tools' formats.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use temper_params::{Glob, ParamSet};

use crate::formats::{source_code, weights};
use crate::project::{ParamsHome, WritePolicy};
use crate::report::Report;
use crate::run::{InputHash, RunDir};
use crate::spsa::config::{Config, Format};
use crate::spsa::target;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum ExportFormat {
    /// SPSA settings: name,start,min,max,c_end,r_end
    Fishtest,
    /// SPSA settings: name, int, start, min, max, c_end, r_end
    Openbench,
    /// SPSA settings: config.json
    WeatherFactory,
    /// static const arrays
    C,
    /// inline constexpr arrays
    #[value(alias = "c++")]
    Cpp,
    /// pub const arrays
    Rust,
    /// One row for each number: name, value
    Csv,
}

/// `from` is a parameter folder, a run or a fit's result; `None` is the parameter folder in use.
pub fn export(
    home: &ParamsHome,
    from: Option<&Path>,
    format: ExportFormat,
    only: &[String],
) -> Result<String> {
    let set = || from.map_or_else(|| home.load(), super::load);
    let settings = |format: Format| Ok(format.write(&target::of_set(&set()?, only, &[])?));
    let source = |format: source_code::Format| {
        let fitted = from.map(weights::of_trace_result).transpose()?.flatten();
        let mut tables = fitted.map_or_else(|| set().map(|set| weights::of_params(&set)), Ok)?;
        let globs: Vec<Glob> = only.iter().map(|pattern| Glob::new(pattern)).collect();
        for (glob, pattern) in globs.iter().zip(only) {
            ensure!(
                tables.iter().any(|table| glob.matches(&table.name)),
                "no whole entry matches {pattern:?}"
            );
        }
        tables.retain(|table| only.is_empty() || globs.iter().any(|glob| glob.matches(&table.name)));
        source_code::export(&tables, format)
    };
    match format {
        ExportFormat::Fishtest => settings(Format::Fishtest),
        ExportFormat::Openbench => settings(Format::Openbench),
        ExportFormat::WeatherFactory => settings(Format::WeatherFactory),
        ExportFormat::C => source(source_code::Format::C),
        ExportFormat::Cpp => source(source_code::Format::Cpp),
        ExportFormat::Rust => source(source_code::Format::Rust),
        ExportFormat::Csv => source(source_code::Format::Csv),
    }
}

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
