//! `tune data convert`

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use super::InputFlags;
use super::output::{OutputFlags, destination, format_for, print_counts, print_result};
use super::teacher::TeacherFlags;
use crate::cli::common::{CommonFlags, usage};
use crate::cli::game_flags::LimitFlags;
use crate::cli::numbers::number;
use crate::data::convert::{Conversion, Converted, Reordering, Split};
use crate::data::held_out::{HeldOut, SPLIT_BLOCK};
use crate::data::teach::{self, Labeller};
use crate::formats::output::OutputFormat;
use crate::formats::{FileSummary, ReadOptions};
use crate::games::{Limit, Rules};
use crate::io::interrupt;
use crate::io::progress::count;
use crate::subject::PlayerSpec;

const DEFAULT_RELABEL_NODES: u64 = 10_000;
const DEFAULT_VALIDATION: f64 = 0.1;
const EXAMPLES: &str = "\
Examples:
  tune data convert a.epd b.binpack --dedupe --shuffle --out train.bf
  tune data convert big.epd.zst --sample 1000000 --out train.epd --validation-out test.epd
  tune data convert quiet.epd --widen 8 --out wide.epd.zst
  tune data convert fens.txt --tactical resolve --relabel stockfish --depth 8 --out scored.epd";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ConvertArgs {
    /// Positions or games in any format, compressed or not; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    output: OutputFlags,

    /// Keep only the first of equal positions
    #[arg(long, alias = "dedup")]
    dedupe: bool,

    /// Keep N positions, drawn at random
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroU64>,

    /// Write in random order
    #[arg(long)]
    shuffle: bool,

    /// Memory for --dedupe, --sample and --shuffle; the rest goes to a temporary file beside the output
    #[arg(long, value_name = "MB", default_value_t = 512, value_parser = clap::value_parser!(u32).range(1..))]
    memory: u32,

    /// Hold out some whole games, and write them to this file
    #[arg(long, value_name = "FILE")]
    validation_out: Option<PathBuf>,

    /// The share of games to hold out [default: 0.1]
    #[arg(long, value_name = "FRACTION", requires = "validation_out", value_parser = parse_fraction)]
    validation: Option<f64>,

    /// Replace the scores by this player's, at 10,000 nodes unless a limit is given
    #[arg(long, value_name = "PLAYER", conflicts_with = "TeacherFlags")]
    relabel: Option<PlayerSpec>,

    #[command(flatten)]
    teaching: TeacherFlags,

    #[command(flatten)]
    limits: LimitFlags,

    #[command(flatten)]
    input: InputFlags,

    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    converted: &'a Converted,
    read: u64,
    kept: u64,
    skipped: u64,
    teacher: Option<String>,
    warnings: Vec<String>,
    files: &'a [FileSummary],
}

fn parse_fraction(text: &str) -> Result<f64, String> {
    number(text, |fraction| 0.0 < fraction && fraction < 1.0, "between 0 and 1")
}

impl ConvertArgs {
    pub fn run(self) -> Result<()> {
        let conversion = self.conversion()?;
        self.common.start_rayon()?;
        interrupt::install();
        let converted = conversion.run()?;
        print_counts(&converted);
        self.warn(&converted);
        let summary = &converted.summary;
        let (read, kept, skipped) = (summary.read(), summary.kept(), summary.skipped());
        let json = Json {
            converted: &converted,
            read,
            kept,
            skipped,
            teacher: conversion.labeller.as_ref().map(|it| teach::describe(&it.player)),
            warnings: summary.warnings(),
            files: &summary.files,
        };
        let outputs: Vec<&Path> =
            [&self.output.out].into_iter().chain(&self.validation_out).map(PathBuf::as_path).collect();
        print_result(&self.common, &outputs, &json, &self.describe(&converted))
    }

    fn conversion(&self) -> Result<Conversion> {
        let format = self.output.format(&self.common)?;
        let read = self.input.options_for_data(&self.common, Some(format))?;
        if !self.output.fill_missing {
            self.teaching
                .ensure_held_by(format, ", or give --fill-missing and train with --result-weight 0")?;
        }
        let labeller = self.labeller()?;
        Ok(Conversion {
            inputs: self.files.clone(),
            read: ReadOptions { allow_unlabelled: labeller.is_some(), ..read },
            split: self.split(format)?,
            labeller,
            widen: self.teaching.widen.unwrap_or(0),
            reordering: Reordering {
                dedupe: self.dedupe,
                sample: self.sample.map(NonZeroU64::get),
                shuffle: self.shuffle,
                memory: (self.memory as usize).saturating_mul(1 << 20),
            },
            out: self.output.out.clone(),
            format,
            fill_missing: self.output.fill_missing,
            seed: self.common.seed_or_fixed(),
        })
    }

    fn split(&self, format: OutputFormat) -> Result<Option<Split>> {
        let Some(out) = &self.validation_out else { return Ok(None) };
        if format_for(out, self.output.format, &self.common)? != format {
            return Err(usage(
                "--out and --validation-out name different formats; give them one extension, or --format",
            ));
        }
        let (share, seed) = (self.validation.unwrap_or(DEFAULT_VALIDATION), self.common.seed_or_fixed());
        Ok(Some(Split { out: out.clone(), games: HeldOut::for_a_file(share, seed) }))
    }

    fn labeller(&self) -> Result<Option<Labeller>> {
        let limit = self.limits.limit();
        let usual = limit.unwrap_or(Limit::Nodes(DEFAULT_RELABEL_NODES));
        let own = || self.common.subject()?.player("", usual);
        let (rules, threads) = (self.limits.applied_to(Rules::default()), self.common.threads());
        let (player, cache) = match (&self.relabel, self.teaching.teacher(limit, threads, own)?) {
            (Some(spec), _) => (spec.resolve(usual)?, None),
            (_, Some(teacher)) => {
                let runs = self.common.runs_dir()?;
                crate::run::prepare_runs_folder(&runs)?;
                (teacher.clone(), teach::shared_cache(&teacher, &runs))
            }
            _ if self.limits == LimitFlags::default() => return Ok(None),
            _ => return Err(usage("search limits are for --relabel and --teacher")),
        };
        Ok(Some(Labeller { player, rules, threads, is_forgetful: self.relabel.is_some(), cache }))
    }

    fn warn(&self, converted: &Converted) {
        if converted.split_without_games {
            log::warn!(
                "where games are not marked, blocks of {SPLIT_BLOCK} neighbours were held out, so a game may be in both files"
            );
        }
        if self.validation_out.is_some() && converted.validation_positions.min(converted.positions) == 0 {
            log::warn!("there are too few games to split, so one of the files is empty");
        }
        let available = converted.filters.kept - converted.duplicates;
        if let Some(sample) = self.sample.filter(|sample| sample.get() > available) {
            log::warn!(
                "--sample asks for {} positions, and there are only {}",
                count(sample.get()),
                count(available)
            );
        }
    }

    fn describe(&self, converted: &Converted) -> String {
        let mut text =
            format!("Wrote {} positions to {}", count(converted.positions), destination(&self.output.out));
        if let Some(out) = &self.validation_out {
            text += &format!(", and {} to {}", count(converted.validation_positions), destination(out));
        }
        if self.dedupe {
            text += &format!("\nDuplicates dropped: {}", count(converted.duplicates));
        }
        if converted.unscored > 0 {
            text +=
                &format!("\nDropped for a tablebase or mate score, or none: {}", count(converted.unscored));
        }
        text
    }
}
