//! What a parameter set is made of.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ParamFile {
    Eval,
    Search,
}

impl ParamFile {
    pub const ALL: [Self; 2] = [Self::Eval, Self::Search];

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Eval => "eval.json",
            Self::Search => "search.json",
        }
    }
}

/// How an eval weight enters the score.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Added to the middlegame and endgame sums.
    Linear,
    /// Added to a king's danger, which is then squared.
    Danger,
    /// Added to the factor on the endgame sum.
    Scale,
}

/// One key of a parameter file.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    pub about: String,
    pub file: ParamFile,
    /// `None` for a scalar. A table of 64 is a board as White sees it, a8 first.
    pub len: Option<usize>,
    /// Has a middlegame and an endgame value.
    pub tapered: bool,
    pub role: Role,
    /// The table is kept centred, and this weight carries its mean.
    pub mean_in: Option<String>,
}

impl Entry {
    /// `tempo`, or `passer_by_rank[0]`, `passer_by_rank[1]`…
    pub fn slot_names(&self) -> Vec<String> {
        match self.len {
            None => vec![self.name.clone()],
            Some(len) => (0..len).map(|index| format!("{}[{index}]", self.name)).collect(),
        }
    }

    pub(crate) fn shape(&self) -> String {
        let size = self.len.map_or("one number".to_owned(), |len| format!("{len} numbers"));
        match self.role {
            Role::Linear if self.tapered => format!("\"mg\" and \"eg\" with {size} each"),
            Role::Linear => format!("\"value\" with {size}"),
            Role::Danger => format!("\"role\": \"danger\" and \"value\" with {size}"),
            Role::Scale => format!("\"role\": \"scale\" and \"value\" with {size}"),
        }
    }
}

/// One number of a parameter file.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    /// `rfp_margin`, `passer_by_rank[3].mg`.
    pub name: String,
    pub entry: String,
    pub file: ParamFile,
    pub value: i32,
    pub min: i32,
    pub max: i32,
    /// The file gives both bounds; otherwise a missing one is the format's limit.
    pub bounded: bool,
    /// Where a fit from zero begins.
    pub start: i32,
    pub tune: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub name: String,
    pub old: i32,
    pub new: i32,
}
