//! `tune params export`

use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;
use temper_params::{Glob, ParamSet};

use crate::formats::spsa::Format;
use crate::formats::{source_code, weights};
use crate::project::{self, ParamsHome};
use crate::run::is_run;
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
    let set = || from.map_or_else(|| home.load(), set_to_export);
    let settings = |format: Format| Ok(format.write(&target::of_set(&set()?, only, &[])?));
    let source = |format: source_code::Format| {
        let fitted = from.map(weights::of_trace_result).transpose()?.flatten();
        let mut tables = match fitted {
            Some(tables) => tables,
            None => tables_of(&set()?),
        };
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

/// The values of a run that trained a network are not its result, so they are not passed off as that.
fn set_to_export(from: &Path) -> Result<ParamSet> {
    if !is_run(from) {
        return project::load(from);
    }
    let (old, new) = project::sets_of_run(from)?;
    ensure!(
        old.choice.change_to(&new.choice).is_none(),
        "the result of {run} is a network, which these formats cannot hold\n  \
         the network is {run}/network.nnue; for the values that the run left alone, use --from {run}/new",
        run = from.display()
    );
    Ok(new)
}

fn tables_of(set: &ParamSet) -> Vec<weights::Table> {
    if set.choice.network_in_play().is_some() {
        log::info!(
            "note: the set plays with its network, and the eval weights here are the hand-written eval's"
        );
    }
    weights::of_params(set)
}
