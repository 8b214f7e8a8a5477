//! The flags of every command that reads positions.

use anyhow::Result;
use clap::Args;

use crate::cli::common::CommonFlags;
use crate::cli::numbers::{fraction, number};
use crate::cli::value_enum::value_enum;
use crate::formats::output::OutputFormat;
use crate::formats::{Column, ReadOptions, ScoreUnit, Side, Tactical, Tolerance};

value_enum!(Side {
    White "white",
    Black "black",
    Mover "mover": "The side to move",
    Opponent "opponent": "The side that has just moved",
});
value_enum!(Tactical {
    Skip "skip",
    SkipHanging "skip-hanging": "Skip only those in check or with material to win, whatever move was played",
    Resolve "resolve": "Replace them by the end of their best sequence of captures",
    Keep "keep",
});
value_enum!(Column {
    Fen "fen",
    Result "result": "1-0, 1/2-1/2, 0-1, White, Draw, Black, or a number from 0 to 1",
    ResultSigned "result-signed": "1 for a win, 0 for a draw, -1 for a loss",
    Result012 "result-012": "2 for a win, 1 for a draw, 0 for a loss",
    Score "score",
    Move "move": "The move played, which tells whether the position is quiet",
    Game "game": "Any name for the game",
    Ignore "ignore",
});

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading positions")]
pub struct InputFlags {
    /// Skip bad records, even if more than 1% are bad
    #[arg(long, conflicts_with = "strict")]
    pub skip_bad: bool,

    /// Stop at the first bad record
    #[arg(long)]
    pub strict: bool,

    /// Whose results the labels are [default: as is usual for the format]
    #[arg(long, value_name = "SIDE")]
    pub label_side: Option<Side>,

    /// Whose side the scores take [default: as is usual for the format]
    #[arg(long, value_name = "SIDE")]
    pub score_side: Option<Side>,

    /// What scores count in: cp, pawns, or the number of units in a pawn [default: 208 for binpack and .plain, else told from the values]
    #[arg(long, value_name = "UNIT", value_parser = parse_unit)]
    pub score_unit: Option<ScoreUnit>,

    /// The fields of a line in order, such as fen,score,result [default: told from the header or the values]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub columns: Vec<Column>,

    /// What to do with positions that are in check or tactical [default: skip in PGN; texel and nnue also skip in binpack, .plain, viriformat and Lichess evals; else keep]
    #[arg(long, value_name = "ACTION")]
    pub tactical: Option<Tactical>,

    /// Skip Lichess evals shallower than this
    #[arg(long, value_name = "N")]
    pub min_depth: Option<u32>,

    /// Skip positions whose score is further from zero [default: 3000 for Lichess evals, else no limit]
    #[arg(long, value_name = "CP", value_parser = clap::value_parser!(i32).range(0..))]
    pub max_score: Option<i32>,

    /// In viriformat and PGN, give each score this share of the next one, from the game's end backward
    #[arg(long, value_name = "SHARE", value_parser = fraction)]
    pub backward: Option<f64>,
}

fn parse_unit(text: &str) -> Result<ScoreUnit, String> {
    match text {
        "cp" => Ok(ScoreUnit::Cp),
        "pawns" => Ok(ScoreUnit::Pawns),
        _ => number(text, |units| (1.0..=1e4).contains(&units), "from 1 to 10000, or cp, or pawns")
            .map(ScoreUnit::PerPawn),
    }
}

impl InputFlags {
    /// For `tune data`, which filters only when told to. viriformat is meant to hold whole games.
    pub(super) fn options_for_data(
        &self,
        common: &CommonFlags,
        output: Option<OutputFormat>,
    ) -> Result<ReadOptions> {
        let resolver = (self.tactical == Some(Tactical::Resolve)).then(|| common.subject()).transpose()?;
        Ok(ReadOptions {
            tactical: self.tactical.or((output == Some(OutputFormat::Viriformat)).then_some(Tactical::Keep)),
            for_training: false,
            resolve_with: resolver
                .filter(|it| !it.is_another_engine())
                .map(|temper| temper.load()?.set().cloned())
                .transpose()?,
            ..self.options()
        })
    }

    /// For a fit or a training.
    pub fn options(&self) -> ReadOptions {
        let tolerance = match (self.strict, self.skip_bad) {
            (true, _) => Tolerance::Strict,
            (_, true) => Tolerance::SkipBad,
            _ => Tolerance::OnePercent,
        };
        ReadOptions {
            tolerance,
            label_side: self.label_side,
            score_side: self.score_side,
            score_unit: self.score_unit,
            columns: self.columns.clone(),
            min_depth: self.min_depth.unwrap_or(0),
            max_score: self.max_score,
            backward: self.backward.unwrap_or(0.0),
            tactical: self.tactical,
            for_training: true,
            ..ReadOptions::default()
        }
    }
}
