//! `tune params export`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde::Serialize;
use serde_json::json;
use temper_params::ParamSet;
use temper_params::network::Network;

use super::common::{CommonFlags, usage};
use crate::formats::networks::Layout;
use crate::formats::spsa::Format;
use crate::formats::{source_code, weights};
use crate::io::{Output, is_stdin};
use crate::run::is_run;
use crate::spsa::target;
use crate::subject::source::bare_name;
use crate::subject::{Selection, Subject, Version};

/// Give the parameters as SPSA settings for another tool or as source code, or the network as bullet's file
#[derive(Args)]
#[command(after_help = "Examples:\n  tune params export --format openbench --only 'nmp_*'\n  \
    tune params export --format cpp --from runs/texel-0001\n  \
    tune params export --format bullet --from runs/nnue-0001 --out quantised.bin")]
pub struct ExportArgs {
    #[arg(long)]
    format: ExportFormat,
    /// A parameter folder, or a run for its result [default: the parameters in use]
    #[arg(long, value_name = "DIR|RUN")]
    from: Option<PathBuf>,
    /// Only what matches
    #[arg(long, value_name = "GLOB", num_args = 1..)]
    only: Vec<String>,
    /// Write this file instead of printing
    #[arg(long, value_name = "FILE", required_if_eq("format", "bullet"))]
    out: Option<PathBuf>,
    #[command(flatten)]
    common: CommonFlags,
}

impl ExportArgs {
    pub fn run(self) -> Result<()> {
        let Self { format, from, only, out, common } = self;
        if common.json && out.as_deref().is_some_and(is_stdin) {
            return Err(usage("--json and --out - both want standard output"));
        }
        let is_for_any_engine = matches!(
            format,
            ExportFormat::Fishtest
                | ExportFormat::Openbench
                | ExportFormat::WeatherFactory
                | ExportFormat::Bullet
        );
        let subject = if is_for_any_engine { common.subject() } else { common.temper() }?;
        let bytes = export(&subject, from.as_deref(), format, &only)?;
        let Some(out) = out else {
            let text = String::from_utf8(bytes)?;
            return common.print(&json!({ "format": format, "text": text }), &text);
        };
        let of_a_run =
            from.iter().flat_map(|run| [weights::RESULT_FILE, "settings.json"].map(|name| run.join(name)));
        let mut file = Output::create(&out, &of_a_run.chain(from.clone()).collect::<Vec<_>>())?;
        file.write(&bytes)?;
        file.commit()?;
        log::info!("Wrote {} bytes to {}", bytes.len(), out.display());
        common.print(&json!({ "format": format, "file": out }), "")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
enum ExportFormat {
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
    /// quantised.bin, for any network but halfka; its layout is printed
    Bullet,
}

/// `from` is a parameter folder, a run or a fit's result; `None` is the parameter folder in use.
fn export(subject: &Subject, from: Option<&Path>, format: ExportFormat, only: &[String]) -> Result<Vec<u8>> {
    let version = || from.map_or_else(|| subject.load(), version_to_export);
    let settings = |format: Format| {
        let version = version()?;
        let mut chosen = target::choose(version.params(), Selection { only, ..Selection::default() })?;
        // Another tool sets them as options, by the engine's own names.
        chosen
            .iter_mut()
            .filter(|_| version.set().is_err())
            .for_each(|it| it.name = bare_name(&it.name).to_owned());
        Ok(format.write(&chosen))
    };
    let source = |format: source_code::Format| {
        let fitted = from.map(weights::of_trace_result).transpose()?.flatten();
        let mut tables = match fitted {
            Some(tables) => tables,
            None => tables_of(version()?.set()?),
        };
        let names: Vec<_> = tables.iter().map(|table| table.name.as_str()).collect();
        let mut chosen = Selection { only, ..Selection::default() }.choose(&names, |_| true)?.into_iter();
        tables.retain(|_| chosen.next() == Some(true));
        source_code::export(&tables, format)
    };
    let text = match format {
        ExportFormat::Bullet if !only.is_empty() => {
            Err(usage("--only selects values, and a network goes whole"))
        }
        ExportFormat::Bullet => {
            return network_for_bullet(&from.map_or_else(|| subject.load(), Version::read)?);
        }
        ExportFormat::Fishtest => settings(Format::Fishtest),
        ExportFormat::Openbench => settings(Format::Openbench),
        ExportFormat::WeatherFactory => settings(Format::WeatherFactory),
        ExportFormat::C => source(source_code::Format::C),
        ExportFormat::Cpp => source(source_code::Format::Cpp),
        ExportFormat::Rust => source(source_code::Format::Rust),
        ExportFormat::Csv => source(source_code::Format::Csv),
    };
    text.map(String::into_bytes)
}

/// The layout is printed, since the file does not give it.
fn network_for_bullet(version: &Version) -> Result<Vec<u8>> {
    const NONE: &str = "there is no network\n  name a run of `tune nnue` with --from";
    let (layout, network) = match version.source() {
        Some(source) => {
            let own = source.read_network()?;
            (own.layout, own.weights.context(NONE)?)
        }
        None => {
            let network = version.set()?.choice.network().context(NONE)?;
            (Layout::of(&network.shape)?, Network::clone(network))
        }
    };
    let layout = layout.in_bullets_order();
    log::info!("Its layout, as [network] in a tune.toml has it:\n{}", layout.to_toml()?.trim_end());
    layout.write(&network, None)
}

/// The values of a run that trained a network are not its result, so they are not passed off as that.
fn version_to_export(from: &Path) -> Result<Version> {
    if !is_run(from) {
        return Version::read(from);
    }
    let [old, new] = Version::of_run(from)?;
    ensure!(
        old.difference_to(&new).eval.is_none(),
        "the result of {run} is a network, which these formats cannot hold\n  \
         the network is {run}/new/{file}, and --format bullet exports it\n  \
         for the values that the run left alone, use --from {run}/new",
        run = from.display(),
        file = if new.source().is_some() { "network.bin" } else { "network.nnue" }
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
