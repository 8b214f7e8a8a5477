//! The conditions of play, and ending games whose result is no longer in doubt.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::limit::seconds;
use super::{GameEnd, GameResult, Limit, Score};

/// What the game flags of a command come to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GameSettings {
    /// For players that name none of their own.
    pub limit: Limit,
    /// `None` for the built-in openings.
    pub book: Option<PathBuf>,
    pub rules: Rules,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub resign: Option<Resign>,
    pub draw: Option<Draw>,
    /// Under a node or depth limit, an engine that takes longer over a move has hung.
    pub move_timeout_ms: u64,
    /// How far a timed player may overrun before it loses.
    pub time_margin_ms: u64,
}

/// A win, once both players have put one side `score` cp ahead for `moves` moves each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resign {
    pub moves: u32,
    pub score: u32,
}

/// A draw from move `from_move` on, once both have scored within `score` cp for `moves` moves each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    pub from_move: u32,
    pub moves: u32,
    pub score: u32,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            resign: Some(Resign { moves: 3, score: 600 }),
            draw: Some(Draw { from_move: 40, moves: 8, score: 10 }),
            move_timeout_ms: 60_000,
            time_margin_ms: 100,
        }
    }
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.resign {
            Some(Resign { moves, score }) => write!(f, "resign after {moves} moves at {score} cp; ")?,
            None => write!(f, "no resigning; ")?,
        }
        match self.draw {
            Some(Draw { from_move, moves, score }) => {
                write!(f, "draw from move {from_move} after {moves} moves within {score} cp; ")?;
            }
            None => write!(f, "no adjudicated draws; ")?,
        }
        write!(f, "move timeout {} s; time margin {} ms", seconds(self.move_timeout_ms), self.time_margin_ms)
    }
}

fn numbers<const N: usize>(text: &str) -> Option<[u32; N]> {
    let numbers: Option<Vec<u32>> = text.split(',').map(|field| field.trim().parse().ok()).collect();
    numbers?.try_into().ok()
}

impl FromStr for Resign {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match numbers(text) {
            Some([moves @ (1..), score @ (1..)]) => Ok(Self { moves, score }),
            _ => Err("expected MOVES,CP with both above 0, such as 3,600"),
        }
    }
}

impl FromStr for Draw {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match numbers(text) {
            Some([from_move, moves @ (1..), score]) => Ok(Self { from_move, moves, score }),
            _ => Err("expected FROM,MOVES,CP with MOVES above 0, such as 40,8,10"),
        }
    }
}

/// Counts the plies in a row whose scores have favoured White, Black or neither.
#[derive(Default)]
pub(super) struct Adjudicator {
    white_ahead: u32,
    black_ahead: u32,
    level: u32,
}

impl Adjudicator {
    /// Takes the mover's score for each move. A move without a score breaks every streak.
    pub fn judge(
        &mut self,
        rules: &Rules,
        white_moved: bool,
        move_number: u32,
        score: Option<Score>,
    ) -> Option<(GameResult, GameEnd)> {
        let white_score = score.map(|score| if white_moved { score.ordinal() } else { -score.ordinal() });
        let lasts = |streak: &mut u32, moves: u32, holds: &dyn Fn(i64) -> bool| {
            *streak = if white_score.is_some_and(holds) { *streak + 1 } else { 0 };
            *streak / 2 >= moves
        };
        if let Some(Resign { moves, score }) = rules.resign {
            if lasts(&mut self.white_ahead, moves, &|white| white >= score.into()) {
                return Some((GameResult::WhiteWins, GameEnd::AdjudicatedWin));
            }
            if lasts(&mut self.black_ahead, moves, &|white| -white >= score.into()) {
                return Some((GameResult::BlackWins, GameEnd::AdjudicatedWin));
            }
        }
        let Draw { from_move, moves, score } = rules.draw?;
        (lasts(&mut self.level, moves, &|white| white.abs() <= score.into()) && move_number >= from_move)
            .then_some((GameResult::Draw, GameEnd::AdjudicatedDraw))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ply, from 1, at which movers' scores end the game, and how.
    fn verdict(scores: &[Option<Score>]) -> Option<(u32, GameResult)> {
        let rules = Rules { resign: "2,500".parse().ok(), draw: "4,2,10".parse().ok(), ..Rules::default() };
        let mut adjudicator = Adjudicator::default();
        (1u32..).zip(scores).find_map(|(ply, &score)| {
            adjudicator.judge(&rules, ply % 2 == 1, ply.div_ceil(2), score).map(|(result, _)| (ply, result))
        })
    }

    fn cp<const N: usize>(scores: [i32; N]) -> [Option<Score>; N] {
        scores.map(|score| Some(Score::Centipawns(score)))
    }

    #[test]
    fn resigning_needs_both_players_to_agree() {
        assert_eq!(verdict(&cp([500, -500, 900, -600])), Some((4, GameResult::WhiteWins)));
        assert_eq!(verdict(&cp([0, 700, -700, 700, -700])), Some((5, GameResult::BlackWins)));
        assert_eq!(verdict(&cp([900; 12])), None);
        assert_eq!(verdict(&cp([900, -900, 900, -499, 900, -900, 900])), None);
        assert_eq!(
            verdict(&[3, -2, 2, -1].map(|moves| Some(Score::Mate(moves)))),
            Some((4, GameResult::WhiteWins))
        );
    }

    #[test]
    fn a_draw_waits_for_its_move_number_and_for_scores() {
        assert_eq!(verdict(&cp([0, 10, -10, 0, 0, 0, 0, 0])), Some((7, GameResult::Draw)));
        assert_eq!(verdict(&cp([0, 0, 0, 0, 0, 11, 0, 0, 0, 0])), Some((10, GameResult::Draw)));
        assert_eq!(verdict(&[Some(Score::Centipawns(0)), None].repeat(10)), None);
    }
}
