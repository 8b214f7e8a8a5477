//! How long a player may think.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::run::progress::count;

const MILLIS_PER_SECOND: f64 = 1000.0;
const SECONDS_PER_MINUTE: f64 = 60.0;
/// Eleven days: longer than any game, and within the 32 bits that engines read times into.
const MAX_MILLIS: u64 = 1_000_000_000;
const MAX_DEPTH: u64 = 250;
const MAX_NODES: u64 = 1_000_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Nodes(u64),
    /// No new iteration starts after this many nodes. Only a player in process can be told so.
    SoftNodes(u64),
    Depth(u32),
    /// In milliseconds.
    MoveTime(u64),
    Clock(TimeControl),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeControl {
    /// The base time is granted again after this many moves.
    pub moves: Option<u32>,
    pub base_ms: u64,
    pub increment_ms: u64,
}

impl Limit {
    /// Timed games differ from run to run, and need a core each.
    pub fn is_timed(&self) -> bool {
        matches!(self, Self::MoveTime(_) | Self::Clock(_))
    }

    /// The nearest limit that UCI can express.
    pub fn hardened(self) -> Self {
        if let Self::SoftNodes(nodes) = self { Self::Nodes(nodes) } else { self }
    }

    pub fn parse_nodes(text: &str) -> Result<Self, String> {
        whole_number(text, MAX_NODES).map(Self::Nodes)
    }

    pub fn parse_depth(text: &str) -> Result<Self, String> {
        whole_number(text, MAX_DEPTH).map(|depth| Self::Depth(depth as u32))
    }

    pub fn parse_move_time(text: &str) -> Result<Self, String> {
        whole_number(text, MAX_MILLIS).map(Self::MoveTime)
    }

    pub fn parse_clock(text: &str) -> Result<Self, String> {
        text.parse().map(Self::Clock)
    }
}

fn whole_number(text: &str, max: u64) -> Result<u64, String> {
    let number = text.trim().parse().ok().filter(|number| (1..=max).contains(number));
    number.ok_or_else(|| format!("expected a whole number from 1 to {}", count(max)))
}

/// Seconds, with decimals, as milliseconds.
pub fn parse_seconds(text: &str) -> Option<u64> {
    let millis = text.trim().parse::<f64>().ok()? * MILLIS_PER_SECOND;
    (0.0..=MAX_MILLIS as f64).contains(&millis).then(|| millis.round() as u64)
}

pub fn seconds(millis: u64) -> f64 {
    millis as f64 / MILLIS_PER_SECOND
}

impl TimeControl {
    fn parse(text: &str) -> Option<Self> {
        let (moves, rest) = match text.split_once('/') {
            Some((moves, rest)) => (Some(moves.trim().parse().ok().filter(|&moves| moves > 0)?), rest),
            None => (None, text),
        };
        let (base, increment) = rest.split_once('+').unwrap_or((rest, "0"));
        let (minutes, base) = base.split_once(':').unwrap_or(("0", base));
        let base_ms = parse_seconds(minutes)? * SECONDS_PER_MINUTE as u64 + parse_seconds(base)?;
        let increment_ms = parse_seconds(increment)?;
        (1..=MAX_MILLIS).contains(&(base_ms + increment_ms)).then_some(Self { moves, base_ms, increment_ms })
    }
}

impl FromStr for TimeControl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let expected = "expected [MOVES/][MINUTES:]SECONDS[+INCREMENT], such as 8+0.08, 40/60 or 1:30+1";
        Self::parse(text).ok_or_else(|| expected.into())
    }
}

/// As in a PGN's `TimeControl` tag.
impl fmt::Display for TimeControl {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(moves) = self.moves {
            write!(f, "{moves}/")?;
        }
        write!(f, "{}", seconds(self.base_ms))?;
        if self.increment_ms > 0 {
            write!(f, "+{}", seconds(self.increment_ms))?;
        }
        Ok(())
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Nodes(nodes) => write!(f, "{} nodes", count(nodes)),
            Self::SoftNodes(nodes) => write!(f, "{} soft nodes", count(nodes)),
            Self::Depth(depth) => write!(f, "depth {depth}"),
            Self::MoveTime(millis) => write!(f, "{millis} ms a move"),
            Self::Clock(control) => write!(f, "{control} s"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_controls_parse_and_print() {
        for (text, moves, base_ms, increment_ms, printed) in [
            ("8+0.08", None, 8000, 80, "8+0.08"),
            ("40/1:30+1", Some(40), 90_000, 1000, "40/90+1"),
            ("0+0.1", None, 0, 100, "0+0.1"),
            ("60", None, 60_000, 0, "60"),
        ] {
            let control: TimeControl = text.parse().unwrap();
            assert_eq!(control, TimeControl { moves, base_ms, increment_ms });
            assert_eq!(control.to_string(), printed);
        }
        for bad in ["", "0", "0/10", "-1+2", "1+", "nan", "inf", "1e30", "8+0,08", "1+1+1"] {
            assert!(bad.parse::<TimeControl>().is_err(), "{bad}");
        }
    }
}
