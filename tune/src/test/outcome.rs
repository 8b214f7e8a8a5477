//! What a test has found so far.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::stats;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Accepted,
    Rejected,
    Undecided,
    Identical,
    #[serde(rename = "wrong bench")]
    WrongBench,
    Failed,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// `None` until the test has ended.
    pub verdict: Option<Verdict>,
    /// Why it failed, or what the wrong bench is.
    pub error: Option<String>,
    pub bench: Option<u64>,
    pub base_bench: Option<u64>,
    pub speed: Option<Speed>,
    /// The SPRTs that have ended.
    pub stages: Vec<Stage>,
}

/// The nodes a second, as a multiple of the base's.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Speed {
    pub ratio: f64,
    /// Half the width of the 95% interval.
    pub error: f64,
    pub pairs: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stage {
    pub limit: String,
    /// The result as a match prints it.
    pub text: String,
    /// The keys of a match.
    #[serde(flatten)]
    pub figures: Map<String, Value>,
}

impl From<stats::Verdict> for Verdict {
    fn from(verdict: stats::Verdict) -> Self {
        match verdict {
            stats::Verdict::Accepted => Self::Accepted,
            stats::Verdict::Rejected => Self::Rejected,
            stats::Verdict::Undecided => Self::Undecided,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:+.1}% ± {:.1}%", 100.0 * (self.ratio - 1.0), 100.0 * self.error)
    }
}
