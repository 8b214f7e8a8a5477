//! Where a game starts, and the built-in supply of such starts.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use temper_engine::internal::board::{Game, Move, Position, Role};

use crate::io::seeds;

/// Enough for some billions of distinct lines.
const RANDOM_PLIES: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opening {
    /// `None` for the usual start.
    pub fen: Option<String>,
    /// In UCI notation, with spaces between.
    pub moves: String,
    pub chess960: bool,
}

impl Opening {
    pub fn new(start: &Position, moves: &[Move]) -> Self {
        Self::in_variant(start, moves, start.is_chess960())
    }

    pub(super) fn in_variant(start: &Position, moves: &[Move], chess960: bool) -> Self {
        let mut position = *start;
        let spell = |&mv: &Move| {
            let text = position.move_text(mv, chess960);
            position = position.play(mv);
            text
        };
        let moves = moves.iter().map(spell).collect::<Vec<_>>().join(" ");
        let usual = start.key() == Position::startpos().key() && start.halfmove_clock() == 0;
        Self { fen: (!usual).then(|| start.fen()), moves, chess960 }
    }

    pub fn start(&self) -> Result<Position> {
        let Some(fen) = &self.fen else { return Ok(Position::startpos()) };
        Position::from_fen(fen).with_context(|| format!("the opening {fen:?} is not a position"))
    }

    /// The game after the opening's moves.
    pub fn game(&self) -> Result<Game> {
        let mut game = Game::new(self.start()?);
        for text in self.moves.split_ascii_whitespace() {
            let mv = game.position().parse_move(text);
            game.push(mv.with_context(|| format!("{text} is illegal in the opening {:?}", self.moves))?);
        }
        Ok(game)
    }

    /// A random line that loses no material. No eval is asked, so tuning never changes it.
    pub(super) fn built_in(seed: u64, index: u64) -> Self {
        let mut stream = seeds::stream(seed, index);
        loop {
            let mut game = Game::new(Position::startpos());
            if let Some(line) = game.play_random(RANDOM_PLIES, is_sensible, &mut stream)
                && is_calm(game.position())
            {
                return Self::new(&Position::startpos(), &line);
            }
        }
    }
}

fn is_sensible(position: &Position, mv: Move) -> bool {
    let moves_king = position.piece_at(mv.from()).is_some_and(|piece| piece.role() == Role::King);
    !moves_king && !position.is_capture(mv) && position.see_at_least(mv, 0)
}

/// The side to move is not in check, and can neither win material at once nor mate.
fn is_calm(position: &Position) -> bool {
    let decides = |mv: Move| {
        let after = position.play(mv);
        (position.is_capture(mv) && position.see_at_least(mv, 1))
            || (after.in_check() && after.legal_moves().is_empty())
    };
    !position.in_check() && !position.legal_moves().iter().copied().any(decides)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn built_in_openings_are_many_and_seeds_share_none() {
        let keys = |seed, count| -> HashSet<_> {
            (0..count).map(|index| Opening::built_in(seed, index).game().unwrap().position().key()).collect()
        };
        assert!(keys(1, 50_500).len() >= 50_000);
        assert!(keys(1, 500).is_disjoint(&keys(2, 500)));
    }
}
