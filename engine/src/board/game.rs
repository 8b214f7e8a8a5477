//! A position together with the history that repetition needs.

use super::{Move, Position};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    Checkmate,
    Stalemate,
    Repetition,
    FiftyMoves,
    InsufficientMaterial,
}

#[derive(Clone, Debug)]
pub struct Game {
    position: Position,
    earlier_keys: Vec<u64>,
}

impl Game {
    pub fn new(position: Position) -> Self {
        Self { position, earlier_keys: Vec::new() }
    }

    pub fn position(&self) -> &Position {
        &self.position
    }

    /// Plays a legal move.
    pub fn push(&mut self, mv: Move) {
        self.earlier_keys.push(self.position.key());
        self.position.make(mv);
        if self.position.halfmove_clock() == 0 {
            self.earlier_keys.clear();
        }
    }

    /// The positions before this one since the last capture or pawn's move, oldest first.
    pub(crate) fn earlier_keys(&self) -> &[u64] {
        &self.earlier_keys
    }

    /// Some position has occurred twice since the last capture or pawn's move.
    pub(crate) fn has_repeated(&self) -> bool {
        let keys = &self.earlier_keys;
        keys.contains(&self.position.key()) || (0..keys.len()).any(|at| keys[..at].contains(&keys[at]))
    }

    pub fn ending(&self) -> Option<Ending> {
        let position = &self.position;
        if position.legal_moves().is_empty() {
            Some(if position.in_check() { Ending::Checkmate } else { Ending::Stalemate })
        } else if position.has_insufficient_material() {
            Some(Ending::InsufficientMaterial)
        } else if position.is_fifty_move_draw() {
            Some(Ending::FiftyMoves)
        } else {
            let repeats = self.earlier_keys.iter().filter(|&&key| key == position.key()).count();
            (repeats >= 2).then_some(Ending::Repetition)
        }
    }
}
