//! How long a player may think.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::time_control::{MAX_MILLIS, TimeControl};
use crate::io::progress::count;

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
    /// The search ends at the first that it meets.
    Several(LimitParts),
}

/// Any limit, kind by kind. It has a move time or a clock, not both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LimitParts {
    pub nodes: Option<u64>,
    pub depth: Option<u32>,
    pub move_time: Option<u64>,
    pub clock: Option<TimeControl>,
}

impl LimitParts {
    /// Each as a limit of its own.
    pub fn limits(self) -> impl Iterator<Item = Limit> {
        let Self { nodes, depth, move_time, clock } = self;
        [
            nodes.map(Limit::Nodes),
            depth.map(Limit::Depth),
            move_time.map(Limit::MoveTime),
            clock.map(Limit::Clock),
        ]
        .into_iter()
        .flatten()
    }

    /// `None` if there is no part.
    pub fn limit(self) -> Option<Limit> {
        self.limits().reduce(|_, _| Limit::Several(self))
    }
}

impl Limit {
    pub fn parts(self) -> LimitParts {
        let none = LimitParts::default();
        match self {
            Self::Nodes(nodes) | Self::SoftNodes(nodes) => LimitParts { nodes: Some(nodes), ..none },
            Self::Depth(depth) => LimitParts { depth: Some(depth), ..none },
            Self::MoveTime(millis) => LimitParts { move_time: Some(millis), ..none },
            Self::Clock(control) => LimitParts { clock: Some(control), ..none },
            Self::Several(parts) => parts,
        }
    }

    /// Both at once. `None` if they are of one kind, or both timed.
    pub fn and(self, other: Self) -> Option<Self> {
        let (one, two) = (self.parts(), other.parts());
        let both = LimitParts {
            nodes: one.nodes.xor(two.nodes),
            depth: one.depth.xor(two.depth),
            move_time: one.move_time.xor(two.move_time),
            clock: one.clock.xor(two.clock),
        };
        let keeps_all = both.limits().count() == one.limits().count() + two.limits().count();
        (keeps_all && !(self.is_timed() && other.is_timed())).then_some(Self::Several(both))
    }

    /// Timed games differ from run to run, and need a core each.
    pub fn is_timed(&self) -> bool {
        self.parts().move_time.is_some() || self.parts().clock.is_some()
    }

    /// About how long a timed game lasts.
    pub fn seconds_per_game(self) -> Option<f64> {
        const USUAL_MOVES: u32 = 65;
        const USUAL_SHARE_OF_CLOCK: f64 = 0.75;
        let millis_a_side = match self.parts().clock {
            Some(control) => {
                USUAL_SHARE_OF_CLOCK
                    * (0..USUAL_MOVES).map(|moves| control.granted_after(moves) as f64).sum::<f64>()
            }
            None => self.parts().move_time? as f64 * f64::from(USUAL_MOVES),
        };
        Some(2.0 * millis_a_side / 1e3)
    }

    /// The nearest limit that UCI can express.
    pub fn hardened(self) -> Self {
        if let Self::SoftNodes(nodes) = self { Self::Nodes(nodes) } else { self }
    }

    /// With `factor` times the time, and no more nodes or depth.
    pub fn stretched(self, factor: f64) -> Self {
        let stretch = |millis: u64| (millis as f64 * factor).ceil() as u64;
        self.with_parts(|parts| LimitParts {
            move_time: parts.move_time.map(stretch),
            clock: parts.clock.map(|control| control.with_times(stretch)),
            ..parts
        })
    }

    /// With `factor` times the time and nodes, and `plies` more depth.
    pub fn lengthened(self, factor: u64, plies: u32) -> Self {
        self.stretched(factor as f64).with_parts(|parts| LimitParts {
            nodes: parts.nodes.map(|nodes| nodes * factor),
            depth: parts.depth.map(|depth| depth + plies),
            ..parts
        })
    }

    fn with_parts(self, change: impl Fn(LimitParts) -> LimitParts) -> Self {
        match (self, change(self.parts()).limit()) {
            (Self::SoftNodes(_), Some(Self::Nodes(nodes))) => Self::SoftNodes(nodes),
            (_, changed) => changed.unwrap_or(self),
        }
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

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Nodes(nodes) => write!(f, "{} nodes", count(nodes)),
            Self::SoftNodes(nodes) => write!(f, "{} soft nodes", count(nodes)),
            Self::Depth(depth) => write!(f, "depth {depth}"),
            Self::MoveTime(millis) => write!(f, "{millis} ms a move"),
            Self::Clock(control) => write!(f, "{control} s"),
            Self::Several(parts) => {
                f.write_str(&parts.limits().map(|limit| limit.to_string()).collect::<Vec<_>>().join(" and "))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clock(text: &str) -> Limit {
        Limit::parse_clock(text).unwrap()
    }

    #[test]
    fn limits_of_different_kinds_combine() {
        let both = clock("8+0.08").and(Limit::Nodes(900)).unwrap();
        assert_eq!(both.to_string(), "900 nodes and 8+0.08 s");
        assert_eq!([Limit::Nodes(5), Limit::MoveTime(5), clock("1")].map(|more| both.and(more)), [None; 3]);
    }

    #[test]
    fn stretching_changes_only_time_and_lengthening_every_part() {
        let both = clock("40/8+0.08,2").and(Limit::Nodes(100)).unwrap();
        assert_eq!(both.stretched(1.5).to_string(), "100 nodes and 40/12+0.12,3 s");
        assert_eq!(both.lengthened(4, 2).to_string(), "400 nodes and 40/32+0.32,8 s");
        assert_eq!(Limit::MoveTime(100).stretched(0.5), Limit::MoveTime(50));
        assert_eq!(Limit::SoftNodes(100).lengthened(4, 2), Limit::SoftNodes(400));
        assert_eq!(Limit::Depth(3).lengthened(4, 2), Limit::Depth(5));
    }
}
