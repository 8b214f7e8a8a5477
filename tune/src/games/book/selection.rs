//! Which part of a book is played.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BookSelection {
    /// So many openings, in the order of play, move to the end.
    pub skipped: usize,
    /// After that, only so many are kept.
    pub size: Option<usize>,
    /// A PGN's lines are cut to this length.
    pub plies: Option<usize>,
    /// Openings that end in the same position are all kept, and the book starts again even without a clock.
    pub allows_duplicates: bool,
    /// Even positions that standard chess allows are played as Chess960.
    pub chess960: bool,
    /// With no file, the usual starting position stands in for the built-in openings.
    pub start_position: bool,
}

impl fmt::Display for BookSelection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [
            self.start_position.then(|| "only the starting position".to_owned()),
            (self.skipped > 0).then(|| format!("from opening {}", self.skipped + 1)),
            self.size.map(|size| format!("at most {size} openings")),
            self.plies.map(|plies| format!("at most {plies} plies")),
            self.allows_duplicates.then(|| "duplicates allowed".to_owned()),
            self.chess960.then(|| "as Chess960".to_owned()),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        f.write_str(&if parts.is_empty() { "all".to_owned() } else { parts.join("; ") })
    }
}
