//! What the user says about the input, where its content cannot.

use serde::{Deserialize, Serialize};
use temper_engine::internal::board::{Move, Position};
use temper_params::ParamSet;

use super::{ScoreUnit, Side, Skip, Tolerance, quiet};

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
    /// What each score of a game takes from the next, in a pass from its end. 0 leaves them as they are.
    pub backward: f64,
    /// That pass goes on across the moves that a game in viriformat lacks, such as random ones.
    pub backward_crosses_gaps: bool,
    /// `None`: skip them in PGN, and keep them elsewhere.
    pub tactical: Option<Tactical>,
    /// Makes skipping the default for every format that is usually stored unfiltered.
    pub for_training: bool,
    /// The eval that picks the captures for [`Tactical::Resolve`]. `None`: the built-in one.
    #[serde(skip)]
    pub resolve_with: Option<ParamSet>,
    /// Keeps positions that have neither result nor score.
    pub allow_unlabelled: bool,
    /// Succeeds even if every position is filtered out.
    pub allow_empty: bool,
    /// Refuses any format but PGN.
    pub games_only: bool,
    pub games: GameFilter,
}

/// What to do with positions that are not quiet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tactical {
    Skip,
    /// Skip only those where a search would not stand pat: the move played makes no difference.
    #[serde(rename = "skip-hanging")]
    SkipHanging,
    /// Replace each by the end of its best sequence of captures.
    Resolve,
    Keep,
}

impl Tactical {
    pub(super) fn skips(self) -> bool {
        matches!(self, Self::Skip | Self::SkipHanging)
    }

    pub(super) fn admit(self, position: &Position, played: Option<Move>) -> Result<(), Skip> {
        match self {
            Self::Skip => quiet::ensure_quiet(position, played),
            Self::SkipHanging => quiet::ensure_quiet(position, None),
            Self::Resolve | Self::Keep => Ok(()),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GameFilter {
    /// Both players' ratings must be given and lie within these.
    pub min_rating: Option<u32>,
    pub max_rating: Option<u32>,
    /// Counted from 0 at the game's first position.
    pub min_ply: usize,
    pub max_ply: Option<usize>,
    /// Texts to find, in any case, in the termination tags. Empty: every termination.
    pub terminations: Vec<String>,
    pub skipped_terminations: Vec<String>,
    pub keep_book: bool,
    /// At most this many from a game, drawn with `seed`.
    pub per_game: Option<usize>,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Column {
    Fen,
    Result,
    ResultSigned,
    #[serde(rename = "result-012")]
    Result012,
    Score,
    Move,
    Game,
    Ignore,
}

impl Column {
    pub fn is_result(self) -> bool {
        matches!(self, Column::Result | Column::ResultSigned | Column::Result012)
    }

    pub fn name(self) -> &'static str {
        ["fen", "result", "result-signed", "result-012", "score", "move", "game", "ignore"][self as usize]
    }
}

impl ReadOptions {
    /// For games with random moves in them, whose scores say more than their results.
    pub fn of_exploring_games() -> Self {
        /// What a score takes from the next.
        const BACKWARD: f64 = 0.85;
        Self {
            for_training: true,
            backward: BACKWARD,
            tactical: Some(Tactical::SkipHanging),
            ..Self::default()
        }
    }

    /// The same, for games that an engine plays for itself. Their labels must see far past what its eval believes.
    pub fn looking_far_ahead() -> Self {
        Self { backward: 0.95, backward_crosses_gaps: true, ..Self::of_exploring_games() }
    }
}
