//! Counts of what was read, kept and skipped, and the rule for how much may be bad.

use std::fmt;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::io::progress::count;

const MAX_BAD_PERCENT: u64 = 1;
const EXAMPLE_LINES: usize = 5;
const MAX_QUOTED_CHARS: usize = 60;

pub(super) const NO_LABEL: &str = "with no label";
pub(super) const MATE_SCORE: Skip = Skip::filtered("with a mate or tablebase score");
pub(super) const SCORE_TOO_LARGE: Skip = Skip::filtered("with a score beyond the maximum");
pub(super) const BY_RATING: Skip = Skip::filtered("outside the ratings");
pub(super) const BY_TERMINATION: Skip = Skip::filtered("left out by termination");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tolerance {
    Strict,
    #[default]
    OnePercent,
    SkipBad,
}

/// Why a record is left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skip {
    /// What it is counted under.
    pub reason: &'static str,
    /// What is wrong with it. `None` for a sound record that is filtered by design.
    pub fault: Option<String>,
}

impl Skip {
    pub const fn filtered(reason: &'static str) -> Skip {
        Skip { reason, fault: None }
    }

    pub fn bad(reason: &'static str, fault: impl Into<String>) -> Skip {
        Skip { reason, fault: Some(fault.into()) }
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.fault.as_deref().unwrap_or(self.reason))
    }
}

impl std::error::Error for Skip {}

/// A piece of the input, made short and safe to print.
pub fn quoted(text: &str) -> String {
    let shown = text.chars().take(MAX_QUOTED_CHARS).map(|c| if c.is_control() { ' ' } else { c });
    let more = if text.chars().nth(MAX_QUOTED_CHARS).is_some() { "…" } else { "" };
    format!("\"{}{more}\"", shown.collect::<String>())
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Tally {
    pub read: u64,
    pub kept: u64,
    pub reasons: Vec<Reason>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Reason {
    pub reason: &'static str,
    pub count: u64,
    pub first_lines: Vec<u64>,
    /// What is wrong with the first one, if these records are bad.
    pub fault: Option<String>,
}

impl Tally {
    pub fn keep(&mut self) {
        self.read += 1;
        self.kept += 1;
    }

    pub fn skip(&mut self, line: u64, skip: Skip) {
        self.read += 1;
        self.count(skip, 1, &[line]);
    }

    /// Adds the counts of a later part of the input.
    pub fn merge(&mut self, later: Tally) {
        self.read += later.read;
        self.kept += later.kept;
        for Reason { reason, count, first_lines, fault } in later.reasons {
            self.count(Skip { reason, fault }, count, &first_lines);
        }
    }

    fn count(&mut self, Skip { reason, fault }: Skip, count: u64, lines: &[u64]) {
        let index = self.reasons.iter().position(|known| known.reason == reason).unwrap_or_else(|| {
            self.reasons.push(Reason { reason, count: 0, first_lines: Vec::new(), fault });
            self.reasons.len() - 1
        });
        let entry = &mut self.reasons[index];
        entry.count += count;
        for &line in lines {
            if entry.first_lines.len() < EXAMPLE_LINES && entry.first_lines.last() != Some(&line) {
                entry.first_lines.push(line);
            }
        }
    }

    pub fn skipped(&self) -> u64 {
        self.read - self.kept
    }

    pub fn skipped_for(&self, reason: &str) -> u64 {
        self.reasons.iter().find(|known| known.reason == reason).map_or(0, |known| known.count)
    }

    pub fn bad(&self) -> u64 {
        self.reasons.iter().filter(|reason| reason.fault.is_some()).map(|reason| reason.count).sum()
    }

    /// "quiet.epd, line 18: …" for each kind of fault, in the order met. `unit` is "line" or "record".
    pub fn faults(&self, name: &str, unit: &str) -> Vec<String> {
        let describe = |reason: &Reason| {
            Some(format!("{name}, {unit} {}: {}", reason.first_lines[0], reason.fault.as_ref()?))
        };
        self.reasons.iter().filter_map(describe).collect()
    }

    /// Fails if more lines are bad than `tolerance` allows.
    pub fn enforce(&self, name: &str, tolerance: Tolerance) -> Result<()> {
        self.enforce_in(name, "line", tolerance)
    }

    pub fn enforce_in(&self, name: &str, unit: &str, tolerance: Tolerance) -> Result<()> {
        let bad = self.bad();
        let rule = match tolerance {
            Tolerance::Strict if bad > 0 => "--strict allows no bad records".to_owned(),
            Tolerance::OnePercent if bad * 100 > self.read * MAX_BAD_PERCENT => format!(
                "{} of {} records are bad, which is more than {MAX_BAD_PERCENT}%; --skip-bad skips them",
                count(bad),
                count(self.read)
            ),
            _ => return Ok(()),
        };
        bail!("{}\n  {rule}", self.faults(name, unit).join("\n  "))
    }

    /// The counts, then a line for each reason.
    pub fn describe(&self, unit: &str) -> String {
        let (read, kept, skipped) = (count(self.read), count(self.kept), count(self.skipped()));
        let mut text = format!("{read} read, {kept} kept, {skipped} skipped");
        for reason in &self.reasons {
            let lines: Vec<String> = reason.first_lines.iter().map(u64::to_string).collect();
            let plural = if lines.len() > 1 { "s" } else { "" };
            let more = if lines.len() == EXAMPLE_LINES && reason.count > EXAMPLE_LINES as u64 {
                ", …"
            } else {
                ""
            };
            let (number, lines) = (count(reason.count), lines.join(", "));
            text += &format!("\n    {number} {} ({unit}{plural} {lines}{more})", reason.reason);
        }
        text
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.describe("line"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_percent_may_be_bad_and_filtered_records_do_not_count() {
        let mut tally = Tally::default();
        (0..49).for_each(|_| tally.keep());
        (0..50).for_each(|line| tally.skip(line, Skip::filtered("variant")));
        tally.skip(100, Skip::bad("bad label", "no good"));
        assert!(tally.enforce("x", Tolerance::OnePercent).is_ok());
        assert!(tally.enforce("x", Tolerance::Strict).is_err());
        tally.skip(101, Skip::bad("bad label", "no better"));
        let message = tally.enforce("x", Tolerance::OnePercent).unwrap_err().to_string();
        assert!(message.starts_with("x, line 100: no good\n  2 of 101 records are bad"), "{message}");
        assert!(tally.enforce("x", Tolerance::SkipBad).is_ok());
    }
}
