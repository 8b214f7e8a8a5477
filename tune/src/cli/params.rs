//! `tune params`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, Subcommand, ValueEnum};
use serde_json::{Map, Value, json};
use temper_params::Eval;
use temper_params::network::MAX_OUTPUT_BUCKETS;

use super::common::CommonFlags;
use super::export::ExportArgs;
use crate::gate::Import;
use crate::report::table;
use crate::run::{Run, is_run};
use crate::subject::{self, Difference, Param, Selection, Version};

/// A write lists so many of its values. `diff` lists them all.
const WRITTEN_SHOWN: usize = 20;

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
            Action::Show { globs, common } => show(&globs, &common),
            Action::Diff { a, b, common } => diff(&a, b.as_deref(), &common),
            Action::Apply(RunArgs { run, force, common }) => {
                print_written(&common.subject()?.apply(&run, false, force)?, &common)
            }
            Action::Restore(RunArgs { run, force, common }) => {
                print_written(&common.subject()?.apply(&run, true, force)?, &common)
            }
            Action::Use { eval, common } => {
                let eval = match eval {
                    EvalName::Hand => Eval::Hand,
                    EvalName::Network => Eval::Network,
                };
                print_written(&common.temper()?.switch_to(eval)?, &common)
            }
            Action::Export(args) => args.run(),
            Action::Import { file, output_buckets, no_write, common } => {
                let import =
                    Import::new(common.subject()?, &file, output_buckets.map(usize::from), no_write)?;
                let imported = Run::start(&common.runs_dir()?, import)?.complete()?;
                common.print(&imported, &difference_text(&imported.difference, WRITTEN_SHOWN))
            }
        }
    }
}

fn show(patterns: &[String], common: &CommonFlags) -> Result<()> {
    let version = common.subject()?.load()?;
    let params = version.params();
    let names: Vec<_> = params.iter().map(|it| it.name.as_str()).collect();
    let shown = Selection { only: patterns, ..Selection::default() }.choose(&names, |_| true)?;
    let (mut rows, mut described, mut last_about) = (Vec::new(), Map::new(), "");
    for (Param { name, value, limits, has_range, is_tuned, about, .. }, _) in
        params.iter().zip(shown).filter(|it| it.1)
    {
        let (value, [min, max]) = (number(*value), limits.map(|end| has_range.then(|| number(end))));
        let shown = |bound: &Option<Value>| bound.as_ref().map(Value::to_string).unwrap_or_default();
        let held = if *is_tuned { "" } else { " (not tuned by default)" };
        let is_repeated = std::mem::replace(&mut last_about, about) == about;
        let note = if is_repeated { String::new() } else { format!("{about}{held}") };
        rows.push(vec![name.clone(), value.to_string(), shown(&min), shown(&max), note]);
        described.insert(
            name.clone(),
            json!({ "value": value, "min": min, "max": max, "tune": is_tuned, "about": about }),
        );
    }
    let choice = version.eval_choice();
    version
        .describe_eval()
        .filter(|_| version.can_have_network())
        .inspect(|eval| log::info!("In play: {eval}"));
    let json = json!({ "eval": choice.map(|choice| choice.eval()), "params": described });
    common.print(&json, &table::aligned(&["name", "value", "min", "max", "about"], rows))
}

/// A whole number is an integer.
fn number(value: f64) -> Value {
    subject::plainly(&value, serde_json::value::Serializer).unwrap_or_default()
}

fn diff(a: &Path, b: Option<&Path>, common: &CommonFlags) -> Result<()> {
    let [old, new] = match b {
        Some(b) => [Version::read(a)?, Version::read(b)?],
        None if is_run(a) => Version::of_run(a)?,
        None => [Version::read(a)?, common.subject()?.load()?],
    };
    ensure!(old.is_of_same_kind_as(&new), "{} is of another engine", a.display());
    let difference = old.difference_to(&new);
    common.print(&difference, &difference_text(&difference, usize::MAX))
}

fn print_written(difference: &Difference, common: &CommonFlags) -> Result<()> {
    let Difference { changes, eval } = difference;
    if eval.is_none() {
        log::info!("Values written: {}", changes.len());
    }
    let json = json!({ "changes": changes, "eval": eval, "written": !difference.is_empty() });
    common.print(&json, &difference_text(difference, WRITTEN_SHOWN))
}

fn difference_text(difference: &Difference, most_rows: usize) -> String {
    let mut text = table::unless_empty(&Difference::COLUMNS, difference.rows().take(most_rows));
    let hidden = difference.changes.len().saturating_sub(most_rows);
    text.extend((hidden > 0).then(|| format!("and {hidden} more\n")));
    text.extend(difference.eval.as_ref().map(|eval| format!("The eval changes {eval}")));
    if text.is_empty() { "No values differ".to_owned() } else { text }
}
