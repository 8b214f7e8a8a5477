//! `tune data extract`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::InputFlags;
use super::output::{OutputFlags, destination, print_counts, print_result};
use crate::cli::common::{CommonFlags, usage};
use crate::data::convert::{Conversion, Reordering};
use crate::formats::{GameFilter, ReadOptions};
use crate::io::interrupt;
use crate::io::progress::count;

const EXAMPLES: &str = "\
Examples:
  tune data extract games.pgn.zst --out quiet.epd
  tune data extract lichess.pgn.zst --min-rating 2200 --skip-termination time --min-ply 16 --per-game 10 --out quiet.epd";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
// These are for files of positions.
#[command(mut_args = |arg| match arg.get_id().as_str() {
    "label_side" | "columns" | "min_depth" => arg.hide(true),
    _ => arg,
})]
pub struct ExtractArgs {
    /// Games, compressed or not; - is standard input
    #[arg(value_name = "PGN", required = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    filter: FilterFlags,

    #[command(flatten)]
    input: InputFlags,

    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Filters")]
struct FilterFlags {
    /// Only games in which both players are rated at least this
    #[arg(long, value_name = "ELO")]
    min_rating: Option<u32>,

    /// Only games in which both players are rated at most this
    #[arg(long, value_name = "ELO")]
    max_rating: Option<u32>,

    /// Only games whose termination contains one of these texts; with no tag it is "normal"
    #[arg(long, value_name = "TEXTS", value_delimiter = ',')]
    termination: Vec<String>,

    /// Skip games whose termination contains one of these texts, such as time,abandoned
    #[arg(long, value_name = "TEXTS", value_delimiter = ',')]
    skip_termination: Vec<String>,

    /// Skip the first N positions of each game
    #[arg(long, value_name = "N", default_value_t = 0)]
    min_ply: usize,

    /// Skip positions after ply N
    #[arg(long, value_name = "N")]
    max_ply: Option<usize>,

    /// Keep positions whose move is marked {book}
    #[arg(long)]
    keep_book: bool,

    /// At most N positions from each game, drawn at random
    #[arg(long, value_name = "N")]
    per_game: Option<NonZeroUsize>,
}

impl FilterFlags {
    fn filter(self, seed: u64) -> Result<GameFilter> {
        if self.max_ply.is_some_and(|max| max < self.min_ply)
            || self.max_rating.is_some_and(|max| Some(max) < self.min_rating)
        {
            return Err(usage("a minimum is above its maximum, so nothing could pass"));
        }
        Ok(GameFilter {
            min_rating: self.min_rating,
            max_rating: self.max_rating,
            min_ply: self.min_ply,
            max_ply: self.max_ply,
            terminations: self.termination,
            skipped_terminations: self.skip_termination,
            keep_book: self.keep_book,
            per_game: self.per_game.map(NonZeroUsize::get),
            seed,
        })
    }
}

impl ExtractArgs {
    pub fn run(self) -> Result<()> {
        let (common, seed) = (&self.common, self.common.seed_or_fixed());
        let format = self.output.format(common)?;
        let conversion = Conversion {
            format,
            read: ReadOptions {
                games: self.filter.filter(seed)?,
                games_only: true,
                allow_empty: true,
                ..self.input.options_for_data(common, Some(format))?
            },
            inputs: self.files,
            reordering: Reordering::default(),
            labeller: None,
            widen: 0,
            out: self.output.out,
            fill_missing: self.output.fill_missing,
            split: None,
            seed,
        };
        common.start_rayon()?;
        interrupt::install();
        let converted = conversion.run()?;
        print_counts(&converted);
        if converted.positions == 0 {
            log::warn!("no position passed the filters, so the output is empty");
        }
        let (games, skipped) = (converted.summary.games_kept(), converted.summary.games_skipped());
        let json = json!({
            "games": games,
            "games_skipped": skipped,
            "positions": converted.positions,
            "warnings": converted.summary.warnings(),
            "files": converted.summary.files,
        });
        let [positions, games, skipped] = [converted.positions, games, skipped].map(count);
        let text = format!(
            "Wrote {positions} positions from {games} games to {}; skipped {skipped} games",
            destination(&conversion.out)
        );
        print_result(common, &[&conversion.out], &json, &text)
    }
}
