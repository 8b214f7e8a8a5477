//! `tune data check`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use super::InputFlags;
use crate::cli::common::CommonFlags;
use crate::data::check::{Contents, check};
use crate::formats::{FileSummary, IsTrace, Summary};
use crate::io as input;
use crate::io::progress::count;
use crate::texel::data::trace;

const EXAMPLES: &str = "\
Examples:
  tune data check quiet.epd games.pgn.zst
  xzcat big.csv.xz | tune data check - --label-side mover";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct CheckArgs {
    /// Positions or games in any format, compressed or not; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    input: InputFlags,

    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Serialize)]
struct Json<'a> {
    read: u64,
    kept: u64,
    skipped: u64,
    #[serde(flatten)]
    contents: &'a Contents,
    warnings: &'a [String],
    files: &'a [FileSummary],
}

impl CheckArgs {
    pub fn run(self) -> Result<()> {
        self.common.start_rayon()?;
        let (summary, contents) = match check(&self.files, &self.input.options_for_data(&self.common, None)?)
        {
            // Standard input cannot be read again.
            Err(error) if error.is::<IsTrace>() && !self.files.iter().any(|path| input::is_stdin(path)) => {
                return self.check_traces();
            }
            checked => checked?,
        };
        let warnings = summary.warnings();
        let (read, kept, skipped) = (summary.read(), summary.kept(), summary.skipped());
        let json =
            Json { read, kept, skipped, contents: &contents, warnings: &warnings, files: &summary.files };
        if self.common.json {
            log::info!("{summary}");
        }
        self.common.print(&json, &describe(&summary, &contents))?;
        warnings.iter().for_each(|warning| log::warn!("{warning}"));
        Ok(())
    }

    fn check_traces(&self) -> Result<()> {
        let contents = trace::check(&self.files, self.input.options().tolerance)?;
        contents.warnings.iter().for_each(|warning| log::warn!("{warning}"));
        self.common.print(&contents, &contents.to_string())
    }
}

fn describe(summary: &Summary, contents: &Contents) -> String {
    let shares = |parts: &[(u64, &str)]| {
        let share = |&(part, name): &(u64, &str)| {
            format!("{} {name} ({:.1}%)", count(part), 100.0 * part as f64 / summary.kept().max(1) as f64)
        };
        parts.iter().map(share).collect::<Vec<_>>().join(", ")
    };
    let Contents { wins, draws, losses, ref phases, .. } = *contents;
    let rows = [
        ("Kept", format!("{} of {} positions", count(summary.kept()), count(summary.read()))),
        ("White's results", shares(&[(wins, "wins"), (draws, "draws"), (losses, "losses")])),
        (
            "Also given",
            shares(&[(contents.with_score, "with a score"), (contents.with_game, "with their game")]),
        ),
        (
            "Phases",
            shares(&[
                (phases.opening, "opening"),
                (phases.middlegame, "middlegame"),
                (phases.endgame, "endgame"),
            ]),
        ),
        (
            "Kinds",
            shares(&[
                (contents.white_to_move, "with White to move"),
                (contents.chess960, "with Chess960 castling"),
            ]),
        ),
        ("Not quiet", shares(&[(contents.not_quiet, "in all"), (contents.in_check, "in check")])),
        ("Duplicates", shares(&[(contents.duplicates, "positions")])),
    ];
    rows.iter().fold(format!("{summary}\n"), |text, (name, value)| format!("{text}\n{name:<17}{value}"))
}
