//! `tune params`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use serde_json::{Map, Value, json};
use temper_params::network::MAX_OUTPUT_BUCKETS;
use temper_params::{Element, Eval, ParamSet};

use super::common::CommonFlags;
use super::export::ExportArgs;
use super::params_outside as outside;
use crate::gate::Import;
use crate::project::{self, Difference};
use crate::report::table;
use crate::run::{Run, is_run};

/// Show, compare, adopt and exchange parameter values
#[derive(Args)]
#[command(after_help = "Example:\n  tune params diff runs/spsa-0001")]
pub struct ParamsArgs {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List parameters with their values, ranges and meanings
    #[command(after_help = "Example:\n  tune params show 'lmr_*'")]
    Show {
        /// Only what matches; * and ? are special [default: all]
        #[arg(value_name = "GLOB")]
        globs: Vec<String>,
        #[command(flatten)]
        common: CommonFlags,
    },

    /// List the values that differ
    #[command(after_help = "Examples:\n  tune params diff runs/spsa-0001     What that run changed\n  \
        tune params diff ../old/params      From that set to the one in use")]
    Diff {
        /// A parameter folder or a run
        a: PathBuf,
        /// The same [default: a run's own result, or else the parameters in use]
        b: Option<PathBuf>,
        #[command(flatten)]
        common: CommonFlags,
    },

    /// Write the values that a run changed into the parameter folder
    #[command(after_help = "Example:\n  tune params apply runs/spsa-0001")]
    Apply(RunArgs),

    /// Put back the values that a run changed
    #[command(after_help = "Example:\n  tune params restore runs/spsa-0001")]
    Restore(RunArgs),

    /// Choose the eval that the parameter set plays with
    #[command(after_help = "Example:\n  tune params use hand")]
    Use {
        eval: EvalName,
        #[command(flatten)]
        common: CommonFlags,
    },

    Export(ExportArgs),

    /// Take values from another set, from SPSA settings or from lines of `name, value`, or take a network
    #[command(
        after_help = "Examples:\n  tune params import openbench-result.txt\n  tune params import quantised.bin"
    )]
    Import {
        /// A parameter folder; a file of fishtest, OpenBench or weather-factory (- for stdin); or a network, ours or bullet's
        file: PathBuf,
        /// For a network of bullet's whose length fits several shapes
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=MAX_OUTPUT_BUCKETS as i64))]
        output_buckets: Option<u8>,
        /// Leave the result in the run folder
        #[arg(long)]
        no_write: bool,
        #[command(flatten)]
        common: CommonFlags,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum EvalName {
    /// The hand-written eval, which `tune texel` fits
    Hand,
    /// The set's network, which `tune nnue` trains
    Network,
}

#[derive(Args)]
struct RunArgs {
    /// The run's folder
    run: PathBuf,
    /// Overwrite values that were edited since the run
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    common: CommonFlags,
}

impl ParamsArgs {
    pub fn run(self) -> Result<()> {
        match self.action {
            Action::Show { globs, common } => match common.project()? {
                Some(project) => outside::show(&project, &globs, &common),
                None => show(&globs, &common),
            },
            Action::Diff { a, b, common } if outside::has_source(&a) => {
                outside::diff(&a, b.as_deref(), &common)
            }
            Action::Apply(RunArgs { run, force, common }) if outside::has_source(&run) => {
                outside::apply(&run, false, force, &common)
            }
            Action::Restore(RunArgs { run, force, common }) if outside::has_source(&run) => {
                outside::apply(&run, true, force, &common)
            }
            Action::Diff { a, b, common } => diff(&a, b.as_deref(), &common),
            Action::Apply(RunArgs { run, force, common }) => {
                print_written(&project::apply(&common.params_home()?, &run, force)?, &common)
            }
            Action::Restore(RunArgs { run, force, common }) => {
                print_written(&project::restore(&common.params_home()?, &run, force)?, &common)
            }
            Action::Use { eval, common } => {
                let eval = match eval {
                    EvalName::Hand => Eval::Hand,
                    EvalName::Network => Eval::Network,
                };
                print_written(&project::switch(&common.params_home()?, eval)?, &common)
            }
            Action::Export(args) => args.run(),
            Action::Import { file, output_buckets, no_write, common } => {
                let import =
                    Import::new(common.params_home()?, &file, output_buckets.map(usize::from), no_write)?;
                let imported = Run::start(&common.runs_dir()?, import)?.complete()?;
                common.print(&imported, &difference_text(&imported.difference))
            }
        }
    }
}

fn show(globs: &[String], common: &CommonFlags) -> Result<()> {
    let set = common.params_home()?.load()?;
    let elements = if globs.is_empty() { set.elements().iter().collect() } else { set.select(globs, &[])? };
    let bounds = |element: &Element| [element.min, element.max].map(|bound| element.bounded.then_some(bound));
    let described = |element: &&Element| {
        let ([min, max], about) = (bounds(element), about(&set, element));
        let entry =
            json!({ "value": element.value, "min": min, "max": max, "tune": element.tune, "about": about });
        (element.name.clone(), entry)
    };
    let mut rows = Vec::new();
    for entry in elements.chunk_by(|left, right| left.entry == right.entry) {
        for (index, element) in entry.iter().enumerate() {
            let [min, max] =
                bounds(element).map(|bound| bound.map(|bound| bound.to_string()).unwrap_or_default());
            let held = if element.tune { "" } else { " (not tuned by default)" };
            let about = if index == 0 { format!("{}{held}", about(&set, element)) } else { String::new() };
            rows.push(vec![element.name.clone(), element.value.to_string(), min, max, about]);
        }
    }
    log::info!("In play: {}", set.choice.describe());
    let json = json!({ "eval": set.choice.eval(), "params": elements.iter().map(described).collect::<Map<String, Value>>() });
    common.print(&json, &table::aligned(&["name", "value", "min", "max", "about"], rows))
}

fn about<'a>(set: &'a ParamSet, element: &Element) -> &'a str {
    set.entries().iter().find(|entry| entry.name == element.entry).map_or("", |entry| &entry.about)
}

fn diff(a: &Path, b: Option<&Path>, common: &CommonFlags) -> Result<()> {
    let (old, new) = match b {
        Some(b) => (project::load(a)?, project::load(b)?),
        None if is_run(a) => project::sets_of_run(a)?,
        None => (project::load(a)?, common.params_home()?.load()?),
    };
    let difference = Difference::between(&old, &new);
    common.print(&difference, &difference_text(&difference))
}

fn print_written(difference: &Difference, common: &CommonFlags) -> Result<()> {
    let Difference { changes, eval } = difference;
    if eval.is_none() {
        log::info!("Values written: {}", changes.len());
    }
    let json = json!({ "changes": changes, "eval": eval, "written": !difference.is_empty() });
    common.print(&json, &difference_text(difference))
}

fn difference_text(difference: &Difference) -> String {
    let table =
        (!difference.changes.is_empty()).then(|| table::aligned(&Difference::COLUMNS, difference.rows()));
    let eval = difference.eval.as_ref().map(|eval| format!("The eval changes {eval}"));
    table.into_iter().chain(eval).reduce(|table, eval| table + &eval).unwrap_or("No values differ".to_owned())
}
