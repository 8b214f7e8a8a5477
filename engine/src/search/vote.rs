//! Choosing among the best moves of several threads.

use super::score::{is_loss, is_win};
use crate::board::Move;

/// What the thread with the lowest score still counts for, in centipawns.
const LEAST_SAY: i32 = 10;

/// Where one thread's search ended.
#[derive(Clone, Copy)]
pub(super) struct Ballot {
    pub(super) mv: Move,
    pub(super) score: i32,
    /// The last one completed.
    pub(super) depth: i32,
}

/// The place of the thread to follow: the first of those whose move has the most votes. A thread has more say the deeper
/// it searched and the higher it scored, and a proof overrules them all.
pub(super) fn winner(ballots: impl Iterator<Item = Ballot> + Clone) -> usize {
    let counted = || ballots.clone().enumerate().filter(|&(place, ballot)| place == 0 || ballot.depth > 0);
    let lowest = counted().map(|(_, ballot)| ballot.score).min().unwrap_or(0);
    let is_refuted = |mv| counted().any(|(_, ballot)| ballot.mv == mv && is_loss(ballot.score));
    let votes = |mv| -> i64 {
        let say = |ballot: Ballot| i64::from((ballot.score - lowest + LEAST_SAY) * ballot.depth);
        counted().filter(|(_, ballot)| ballot.mv == mv).map(|(_, ballot)| say(ballot)).sum()
    };
    let standing = |&(place, Ballot { mv, score, .. }): &(usize, Ballot)| {
        (is_win(score).then_some(score), !is_refuted(mv), votes(mv), std::cmp::Reverse(place))
    };
    counted().max_by_key(standing).map_or(0, |(place, _)| place)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::Position;
    use crate::search::score::mated_at;

    /// Each is the number of a move, a score and a depth.
    fn winner_of(ballots: &[(usize, i32, i32)]) -> usize {
        let moves = Position::startpos().legal_moves();
        winner(ballots.iter().map(|&(number, score, depth)| Ballot { mv: moves[number], score, depth }))
    }

    #[test]
    fn depth_score_and_numbers_count() {
        assert_eq!(winner_of(&[(0, 20, 10), (0, 25, 12)]), 0);
        assert_eq!(winner_of(&[(0, 20, 10), (1, 20, 11)]), 1);
        assert_eq!(winner_of(&[(0, 20, 11), (1, 40, 10)]), 1);
        assert_eq!(winner_of(&[(0, 22, 11), (1, 20, 10), (1, 20, 10)]), 1);
        assert_eq!(winner_of(&[(0, 20, 1), (1, 500, 0)]), 0, "a thread that completed nothing");
    }

    #[test]
    fn a_proof_overrules_the_votes() {
        assert_eq!(winner_of(&[(0, -mated_at(9), 20), (0, -mated_at(9), 20), (1, -mated_at(5), 6)]), 2);
        assert_eq!(winner_of(&[(0, 50, 20), (0, mated_at(8), 9), (1, -200, 5)]), 2);
    }
}
