//! The arguments of `go`.

use std::time::Duration;

use super::command::{number, shortened};
use crate::board::{Position, Square};
use crate::search::{Clock, Limits};

#[derive(Default)]
pub(super) struct Go {
    /// Those that don't depend on the position.
    limits: Limits,
    /// By colour.
    times: [Option<Duration>; 2],
    increments: [Duration; 2],
    moves_to_go: Option<u32>,
    search_moves: Vec<String>,
    pub(super) infinite: bool,
    pub(super) ponder: bool,
}

impl Go {
    pub(super) fn parse(words: &[&str]) -> Result<Self, String> {
        let (mut go, mut words) = (Self::default(), words.iter().peekable());
        while let Some(&word) = words.next() {
            // Runners that allow a margin send clocks below zero.
            let mut amount = || number::<i64>(word, words.next()).map(|amount| amount.max(0) as u64);
            match word {
                "wtime" => go.times[0] = Some(Duration::from_millis(amount()?)),
                "btime" => go.times[1] = Some(Duration::from_millis(amount()?)),
                "winc" => go.increments[0] = Duration::from_millis(amount()?),
                "binc" => go.increments[1] = Duration::from_millis(amount()?),
                "movestogo" => go.moves_to_go = u32::try_from(amount()?).ok().filter(|&moves| moves > 0),
                "movetime" => go.limits.move_time = Some(Duration::from_millis(amount()?)),
                "nodes" => go.limits.nodes = Some(amount()?),
                "softnodes" => go.limits.soft_nodes = Some(amount()?),
                "depth" => go.limits.depth = Some(i32::try_from(amount()?).unwrap_or(i32::MAX)),
                "mate" => go.limits.mate = Some(i32::try_from(amount()?).unwrap_or(i32::MAX).max(1)),
                "infinite" => go.infinite = true,
                "ponder" => go.ponder = true,
                "searchmoves" => {
                    while let Some(&text) =
                        words.next_if(|text| text.get(..2).and_then(Square::parse).is_some())
                    {
                        go.search_moves.push(text.to_owned());
                    }
                }
                _ => return Err(format!("go has no argument \"{}\"", shortened(word))),
            }
        }
        Ok(go)
    }

    /// Only `stop` is sure to end it.
    pub(super) fn is_endless(&self) -> bool {
        self.infinite || self.times == [None; 2] && self.limits == Limits::default()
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

    pub(super) fn illegal_search_moves(&self, position: &Position) -> impl Iterator<Item = &String> {
        self.search_moves.iter().filter(|text| position.parse_move(text).is_none())
    }
}
