//! What the user says about the input, where its content cannot.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::pgn::GameFilter;
use super::{Column, Side, Tolerance};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReadOptions {
    pub tolerance: Tolerance,
    /// Overrides each format's convention.
    pub label_side: Option<Side>,
    pub score_side: Option<Side>,
    pub score_unit: Option<ScoreUnit>,
    /// Empty: go by the header row, or by the values.
    pub columns: Vec<Column>,
    /// For the Lichess eval database.
    pub min_depth: u32,
    pub max_score: Option<i32>,
    /// Keeps positions that have neither result nor score.
    pub allow_unlabelled: bool,
    /// Succeeds even if every position is filtered out.
    pub allow_empty: bool,
    /// Refuses any format but PGN.
    pub games_only: bool,
    pub games: GameFilter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ScoreUnit {
    Cp,
    Pawns,
}
