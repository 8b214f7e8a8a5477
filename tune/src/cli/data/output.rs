//! Flags and messages that the commands which write positions share.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use crate::cli::common::{CommonFlags, usage};
use crate::cli::value_enum::value_enum;
use crate::data::convert::Converted;
use crate::formats::output::OutputFormat;
use crate::io as input;

value_enum!(OutputFormat {
    Epd "epd": "Four fields, then hmvc, fmvn, c9 \"result\", ce score and an id that names the game",
    Fen "fen": "The same with a six-field FEN, in place of hmvc and fmvn",
    Bullet "bullet" | "bullet-text": "FEN | score | result",
    Bulletformat "bulletformat": "bullet's binary records",
    Marlinformat "marlinformat" | "marlin": "Binary records that keep the whole position",
    Viriformat "viriformat" | "viri": "Whole games, at four bytes a position",
});

#[derive(Args)]
pub struct OutputFlags {
    /// The file to write; .zst, .gz or .bz2 compresses it, and - is standard output
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,

    /// What to write [default: bullet for .txt; bulletformat for .bf, .bin and .data; marlinformat for .marlin; viriformat for .viri and .vf; else epd]
    #[arg(long, value_name = "FORMAT")]
    pub format: Option<OutputFormat>,

    /// Where the format needs them, write 0 for a missing score and a draw for a missing result, and round results
    #[arg(long)]
    pub fill_missing: bool,
}

impl OutputFlags {
    pub fn format(&self, common: &CommonFlags) -> Result<OutputFormat> {
        format_for(&self.out, self.format, common)
    }
}

pub fn format_for(out: &Path, flag: Option<OutputFormat>, common: &CommonFlags) -> Result<OutputFormat> {
    if common.json && input::is_stdin(out) {
        return Err(usage("--json needs standard output, so the positions cannot go there"));
    }
    flag.map_or_else(|| OutputFormat::for_path(out).map_err(|error| usage(error.to_string())), Ok)
}

/// The counts and warnings of reading and filtering, on stderr.
pub fn print_counts(converted: &Converted) {
    log::info!("{}", converted.summary);
    if converted.filters.skipped() > 0 {
        log::info!("filters: {}", converted.filters);
    }
    converted.summary.warnings().iter().for_each(|warning| log::warn!("{warning}"));
}

/// The result goes to stderr if positions have taken standard output.
pub fn print_result(
    common: &CommonFlags,
    outputs: &[&Path],
    json: &impl Serialize,
    text: &str,
) -> Result<()> {
    if outputs.iter().any(|out| input::is_stdin(out)) {
        log::info!("{text}");
        return Ok(());
    }
    common.print(json, text)
}

pub fn destination(out: &Path) -> String {
    if input::is_stdin(out) { "standard output".to_owned() } else { out.display().to_string() }
}
