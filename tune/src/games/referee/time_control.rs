//! A clock's terms, and times as people write them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MILLIS_PER_SECOND: f64 = 1000.0;
const SECONDS_PER_MINUTE: u64 = 60;
/// Eleven days: longer than any game, and within the 32 bits that engines read times into.
pub const MAX_MILLIS: u64 = 1_000_000_000;
const MAX_STAGES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stage {
    /// After this many moves the next stage's time is added; in the last stage, its own again.
    pub moves: Option<u32>,
    pub base_ms: u64,
    pub increment_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeControl {
    #[serde(flatten)]
    first: Stage,
    #[serde(default)]
    later: [Option<Stage>; MAX_STAGES - 1],
}

/// Seconds, with decimals, as milliseconds.
pub fn parse_seconds(text: &str) -> Option<u64> {
    let millis = text.trim().parse::<f64>().ok()? * MILLIS_PER_SECOND;
    (0.0..=MAX_MILLIS as f64).contains(&millis).then(|| millis.round() as u64)
}

pub fn seconds(millis: u64) -> f64 {
    millis as f64 / MILLIS_PER_SECOND
}

impl Stage {
    fn parse(text: &str) -> Option<Self> {
        let (moves, rest) = match text.split_once('/') {
            Some((moves, rest)) => (Some(moves.trim().parse().ok().filter(|&moves| moves > 0)?), rest),
            None => (None, text),
        };
        let (base, increment) = rest.split_once('+').unwrap_or((rest, "0"));
        let (minutes, base) = base.split_once(':').unwrap_or(("0", base));
        let (minutes_ms, base_ms) = (parse_seconds(minutes)? * SECONDS_PER_MINUTE, parse_seconds(base)?);
        // PGN's `40/7200:3600` means two stages, and not 7,200 minutes.
        let is_two_stages =
            moves.is_some() && minutes_ms > 0 && seconds(base_ms) >= SECONDS_PER_MINUTE as f64;
        let stage = Self { moves, base_ms: minutes_ms + base_ms, increment_ms: parse_seconds(increment)? };
        (!is_two_stages && (1..=MAX_MILLIS).contains(&(stage.base_ms + stage.increment_ms))).then_some(stage)
    }
}

impl TimeControl {
    fn parse(text: &str) -> Option<Self> {
        let stages: Vec<_> = text.split(',').map(Stage::parse).collect::<Option<_>>()?;
        let all_but_the_last_end = stages.iter().rev().skip(1).all(|stage| stage.moves.is_some());
        let has_decimal_comma = text.contains("+0,");
        (stages.len() <= MAX_STAGES && all_but_the_last_end && !has_decimal_comma)
            .then(|| Self { first: stages[0], later: std::array::from_fn(|at| stages.get(at + 1).copied()) })
    }

    fn stages(&self) -> impl Iterator<Item = Stage> {
        [self.first].into_iter().chain(self.later.into_iter().flatten())
    }

    /// The stage that a player is in after `moves_made` moves, and how many of them it made in that stage.
    pub fn stage_after(&self, mut moves_made: u32) -> (Stage, u32) {
        let mut stage = self.first;
        for next in self.stages().skip(1) {
            let Some(rest) = stage.moves.and_then(|moves| moves_made.checked_sub(moves)) else { break };
            (stage, moves_made) = (next, rest);
        }
        (stage, stage.moves.map_or(moves_made, |moves| moves_made % moves))
    }

    /// The time that a player gains just before its next move. As in other runners, the first has its increment too.
    pub fn granted_after(&self, moves_made: u32) -> u64 {
        let (stage, made_in_stage) = self.stage_after(moves_made);
        stage.increment_ms + if made_in_stage == 0 { stage.base_ms } else { 0 }
    }

    pub(super) fn with_times(self, change: impl Fn(u64) -> u64) -> Self {
        let changed = |stage: Stage| Stage {
            base_ms: change(stage.base_ms),
            increment_ms: change(stage.increment_ms),
            ..stage
        };
        Self { first: changed(self.first), later: self.later.map(|stage| stage.map(changed)) }
    }
}

impl FromStr for TimeControl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text).ok_or_else(|| {
            format!(
                "expected [MOVES/][MINUTES:]SECONDS[+INCREMENT], such as 8+0.08, 40/60 or 1:30+1; \
                 or up to {MAX_STAGES} such stages with commas between, such as 40/60,30+1"
            )
        })
    }
}

/// As `--tc` takes it.
impl fmt::Display for TimeControl {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, Stage { moves, base_ms, increment_ms }) in self.stages().enumerate() {
            f.write_str(if index > 0 { "," } else { "" })?;
            if let Some(moves) = moves {
                write!(f, "{moves}/")?;
            }
            write!(f, "{}", seconds(base_ms))?;
            if increment_ms > 0 {
                write!(f, "+{}", seconds(increment_ms))?;
            }
        }
        Ok(())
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
            ("40/2:00, 20/60,15+1", Some(40), 120_000, 0, "40/120,20/60,15+1"),
        ] {
            let control: TimeControl = text.parse().unwrap();
            assert_eq!(control.first, Stage { moves, base_ms, increment_ms });
            assert_eq!(control.to_string(), printed);
        }
        for bad in ["", "0", "0/10", "-1+2", "1+", "nan", "inf", "1e30", "8+0,08", "1+1+1"] {
            assert!(bad.parse::<TimeControl>().is_err(), "{bad}");
        }
        // The last has a decimal comma.
        for bad_stages in ["60,30", "40/7200:3600", "1/1,1/1,1/1,1", "40/60,", "40/8+0,08"] {
            assert!(bad_stages.parse::<TimeControl>().is_err(), "{bad_stages}");
        }
    }

    #[test]
    fn each_stage_adds_its_time_and_the_last_repeats() {
        let grants = |text: &str| {
            let control: TimeControl = text.parse().unwrap();
            (0..8).map(|moves| control.granted_after(moves) / 1000).collect::<Vec<_>>()
        };
        assert_eq!(grants("2/50,1/30+1,10+2"), [50, 0, 31, 12, 2, 2, 2, 2]);
        assert_eq!(grants("3/50+1,2/20"), [51, 1, 1, 20, 0, 20, 0, 20]);
    }

    #[test]
    fn a_stored_clock_without_stages_opens() {
        let stored = r#"{"moves": 40, "base_ms": 8000, "increment_ms": 80}"#;
        assert_eq!(serde_json::from_str::<TimeControl>(stored).unwrap().to_string(), "40/8+0.08");
    }
}
