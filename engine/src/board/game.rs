//! A position together with the history that repetition needs.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::{FenError, Move, Position, Role, Square};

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
    /// Passed by a pawn's double step in the last move. A position keeps it only if the capture is legal.
    skipped_square: Option<Square>,
}

impl Game {
    pub fn new(position: Position) -> Self {
        Self { position, earlier_keys: Vec::new(), skipped_square: None }
    }

    pub(crate) fn from_fen(fen: &str) -> Result<Self, FenError> {
        let position = Position::from_fen(fen)?;
        let claimed = fen.split_ascii_whitespace().nth(3).and_then(Square::parse);
        Ok(Self {
            skipped_square: claimed.filter(|&square| position.follows_double_step(square)),
            ..Self::new(position)
        })
    }

    pub(crate) fn skipped_square(&self) -> Option<Square> {
        self.skipped_square
    }

    pub fn position(&self) -> &Position {
        &self.position
    }

    /// Plays a legal move.
    pub fn push(&mut self, mv: Move) {
        let is_double_step =
            self.position.mover(mv).role() == Role::Pawn && mv.from().rank().abs_diff(mv.to().rank()) == 2;
        self.skipped_square = is_double_step.then(|| mv.from().forward(self.position.side_to_move()));
        self.earlier_keys.push(self.position.key());
        self.position.make(mv);
        if self.position.halfmove_clock() == 0 {
            self.earlier_keys.clear();
        }
    }

    /// Plays a null move, which must not be done in check. No repetition reaches back past it.
    pub(crate) fn pass(&mut self) {
        self.position.make_null();
        *self = Self::new(self.position);
    }

    /// Plays `plies` random moves from those that are `allowed`, and returns them. Every random opening is
    /// made so. `None` if the moves run out, or the game is then over.
    pub fn play_random(
        &mut self,
        plies: usize,
        allowed: impl Fn(&Position, Move) -> bool,
        random: &mut impl Rng,
    ) -> Option<Vec<Move>> {
        let mut line = Vec::new();
        for _ in 0..plies {
            let mut moves = self.position.legal_moves();
            moves.retain(|mv| allowed(&self.position, *mv));
            // A seed gives the same line, even if the order of move generation changes.
            moves.sort_unstable_by_key(|mv| (mv.from(), mv.to(), mv.promotion()));
            let &mv = moves.choose(random)?;
            line.push(mv);
            self.push(mv);
        }
        self.ending().is_none().then_some(line)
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
