//! Scored moves, handed out best first. Most nodes need only the first few, so a sort would be wasted.

use arrayvec::ArrayVec;

use crate::board::{MAX_MOVES, Move};

pub(super) struct MoveQueue {
    /// Half the score above the move's bits, so that no two are equal. Taking a move leaves them as they are.
    keys: ArrayVec<i32, MAX_MOVES>,
    last_taken: i32,
    left: usize,
}

impl MoveQueue {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { keys: ArrayVec::new(), last_taken: i32::MIN, left: 0 }
    }

    /// Replaces the moves by those that `fill` adds.
    #[inline(always)]
    pub(super) fn refill(&mut self, fill: impl FnOnce(&mut Self)) {
        self.keys.clear();
        fill(self);
        (self.last_taken, self.left) = (i32::MIN, self.keys.len());
    }

    /// A score beyond 17 bits wraps, which only spoils the order.
    #[inline(always)]
    pub(super) fn add(&mut self, mv: Move, score: i32) {
        self.keys.push(score << 15 & !0xffff | i32::from(mv.bits()));
    }

    /// Scores the moves that were added, if there is a choice.
    #[inline(always)]
    pub(super) fn rescore(&mut self, score: impl Fn(Move) -> i32) {
        if self.keys.len() > 1 {
            for key in &mut self.keys {
                *key = Move::from_bits(*key as u16).map_or(0, &score) << 15 & !0xffff | *key & 0xffff;
            }
        }
    }

    /// Drops the waiting moves that aren't `wanted`.
    pub(super) fn retain(&mut self, wanted: impl Fn(Move) -> bool) {
        let (last, is_untouched) = (self.last_taken, self.left == self.keys.len());
        self.keys.retain(|&mut key| {
            (is_untouched || key < last) && Move::from_bits(key as u16).is_some_and(&wanted)
        });
        self.left = self.keys.len();
    }

    #[inline(always)]
    pub(super) fn take_best(&mut self) -> Option<Move> {
        self.left = self.left.checked_sub(1)?;
        // This wraps the keys just below the last one to the top, so a plain maximum finds the next.
        let turn = self.last_taken.wrapping_add(i32::MIN);
        let best = self.keys.iter().fold(i32::MIN, |best, key| best.max(key.wrapping_sub(turn)));
        self.last_taken = best.wrapping_add(turn);
        Move::from_bits(self.last_taken as u16)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::Position;

    #[test]
    fn moves_come_best_first_also_after_some_are_dropped() {
        let (moves, mut queue) = (Position::startpos().legal_moves(), MoveQueue::new());
        let scores = [0, 65_000, -65_000, 2, -2, 300];
        queue.refill(|queue| moves.iter().zip(scores).for_each(|(&mv, score)| queue.add(mv, score)));
        assert_eq!([queue.take_best(), queue.take_best()], [Some(moves[1]), Some(moves[5])]);
        queue.retain(|mv| mv != moves[0]);
        let rest: Vec<Move> = std::iter::from_fn(|| queue.take_best()).collect();
        assert_eq!(rest, [moves[3], moves[4], moves[2]]);
    }
}
