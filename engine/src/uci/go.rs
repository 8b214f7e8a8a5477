//! The arguments of `go`.

use std::time::Duration;

use super::shortened;
use crate::board::{Position, Square};
use crate::search::{Clock, Limits};

/// Long enough for a script that ends with `go mate` to get a short mate.
const MATE_TIME_WITHOUT_INPUT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Go {
    /// Those that don't depend on the position.
    limits: Limits,
    /// By colour.
    times: [Option<Duration>; 2],
    increments: [Duration; 2],
    moves_to_go: Option<u32>,
    search_moves: Vec<String>,
    /// Words that were not understood.
    passed_over: Vec<String>,
    pub(super) infinite: bool,
    pub(super) ponder: bool,
}

impl Go {
    /// It refuses nothing, since a GUI waits for a `bestmove` after every `go`.
    pub(super) fn parse(words: &[&str]) -> Self {
        let (mut go, mut words) = (Self::default(), words.iter().copied().peekable());
        while let Some(word) = words.next() {
            match word {
                "infinite" => go.infinite = true,
                "ponder" => go.ponder = true,
                "searchmoves" => {
                    let moves = std::iter::from_fn(|| words.next_if(|text| looks_like_move(text)));
                    go.search_moves.extend(moves.map(String::from));
                }
                _ => match words.peek().and_then(|text| amount(text)) {
                    Some(amount) if go.set(word, amount) => drop(words.next()),
                    _ => go.passed_over.push(word.to_owned()),
                },
            }
        }
        // What was passed over may have been the only limit, and then nobody would send `stop`.
        if !go.passed_over.is_empty() && !go.infinite && go.is_endless() && go.limits.mate.is_none() {
            go.limits.depth = Some(1);
        }
        go
    }

    /// False if there is no limit of this name.
    fn set(&mut self, name: &str, amount: u64) -> bool {
        let (time, count) = (Duration::from_millis(amount), i32::try_from(amount).unwrap_or(i32::MAX));
        match name {
            "wtime" => self.times[0] = Some(time),
            "btime" => self.times[1] = Some(time),
            "winc" => self.increments[0] = time,
            "binc" => self.increments[1] = time,
            "movestogo" => self.moves_to_go = u32::try_from(amount).ok().filter(|&moves| moves > 0),
            "movetime" => self.limits.move_time = Some(time),
            "nodes" => self.limits.nodes = Some(amount),
            "softnodes" => self.limits.soft_nodes = Some(amount),
            "depth" => self.limits.depth = Some(count),
            "mate" => self.limits.mate = Some(count.max(1)),
            _ => return false,
        }
        true
    }

    /// Only `stop` is sure to end it. A mate that is asked for may not exist.
    pub(super) fn is_endless(&self) -> bool {
        self.infinite
            || self.times == [None; 2]
                && self.limits == Limits { mate: self.limits.mate, ..Limits::default() }
    }

    /// How long it may go on once nobody is left to send `stop`; `None` if it ends by itself.
    pub(super) fn time_without_input(&self) -> Option<Duration> {
        let seeks_mate = self.limits.mate.is_some() && !self.infinite;
        self.is_endless().then_some(if seeks_mate { MATE_TIME_WITHOUT_INPUT } else { Duration::ZERO })
    }

    pub(super) fn limits(&self, position: &Position) -> Limits {
        let side = position.side_to_move().index();
        // With only the opponent's clock given, assume that ours has run out rather than think for ever.
        let remaining = self.times[side]
            .or(self.times[1 - side].filter(|_| self.limits == Limits::default()).map(|_| Duration::ZERO));
        let clock =
            |remaining| Clock { remaining, increment: self.increments[side], moves_to_go: self.moves_to_go };
        Limits {
            clock: remaining.filter(|_| !self.infinite).map(clock),
            search_moves: self.search_moves.iter().filter_map(|text| position.parse_move(text)).collect(),
            ..self.limits.clone()
        }
    }

    /// About the words that have no effect.
    pub(super) fn notices(&self, position: &Position) -> impl Iterator<Item = String> {
        let illegal = self.search_moves.iter().filter(|text| position.parse_move(text).is_none());
        let unknown = (!self.passed_over.is_empty())
            .then(|| format!("go passes over \"{}\"", shortened(&self.passed_over.join(" "))));
        illegal
            .map(|text| format!("error: \"{}\" in searchmoves is not a legal move", shortened(text)))
            .chain(unknown)
    }
}

/// Runners send decimals, and clocks below zero where they allow a margin.
fn amount(text: &str) -> Option<u64> {
    text.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number as u64)
}

pub(super) fn looks_like_move(text: &str) -> bool {
    text.get(..2).and_then(Square::parse).is_some()
}
