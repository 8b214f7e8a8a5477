//! TD(λ): each score of a game is blended with the next one, from the last move to the first. So it knows what
//! later searches found, with far less noise than the result has.

use super::record::DECIDED_SCORE;

/// Scores are blended as expected points, since centipawns mean ever less in a won game. This one predicts 73%.
const SCALE: f64 = 250.0;

/// Gives each position's label, for the positions of one game from the last to the first.
pub struct Backward {
    /// What a label takes from the one a ply later.
    decay: f64,
    later: Option<(usize, f64)>,
}

impl Backward {
    pub fn new(decay: f64) -> Self {
        Self { decay, later: None }
    }

    /// `own` and the label are in expected points. Positions with the same `ply` count as one ply apart.
    pub fn label(&mut self, ply: usize, own: f64) -> f64 {
        let blended = |(later_ply, later): (usize, f64)| {
            own + self.decay.powi((later_ply - ply).max(1) as i32) * (later - own)
        };
        let label = self.later.map_or(own, blended);
        self.later = Some((ply, label));
        label
    }
}

/// `scores` has White's for each ply. Plies without one are passed over, except at the end, where they announce a mate
/// and count as White's `result`.
///
/// It gives the correction of the first score, in expected points. If the game goes on after a gap, such as a random
/// move, `later_correction` is that of the next piece. So a label learns from that piece too, but not from the jump in between.
pub(super) fn pass<'a>(
    scores: impl DoubleEndedIterator<Item = Option<&'a mut i32>>,
    result: f32,
    decay: f64,
    later_correction: f64,
) -> f64 {
    let (mut backward, limit, mut correction) = (Backward::new(decay), f64::from(DECIDED_SCORE - 1), 0.0);
    for score in scores.rev().take_while(|_| decay > 0.0) {
        let Some(score) = score else {
            backward.later.get_or_insert((0, result.into()));
            continue;
        };
        let own = 1.0 / (1.0 + libm::exp(-f64::from(*score) / SCALE));
        backward.later.get_or_insert((0, own + later_correction));
        let label = backward.label(0, own);
        correction = label - own;
        let label = label.clamp(0.0, 1.0);
        *score = (SCALE * libm::log(label / (1.0 - label))).clamp(-limit, limit).round() as i32;
    }
    correction
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passed<const N: usize>(mut scores: [Option<i32>; N], result: f32, decay: f64) -> [Option<i32>; N] {
        pass(scores.iter_mut().map(Option::as_mut), result, decay, 0.0);
        scores
    }

    #[test]
    fn a_score_takes_its_share_of_the_later_ones() {
        // 275 predicts three quarters of the point, 128 five eighths and 63 nine sixteenths.
        assert_eq!(
            passed([Some(0), Some(0), None, Some(275)], 0.0, 0.5),
            [Some(63), Some(128), None, Some(275)]
        );
        assert_eq!(passed([Some(9000), Some(-3), None], 1.0, 0.0), [Some(9000), Some(-3), None]);
    }

    #[test]
    fn a_correction_crosses_a_gap_and_the_jump_there_does_not() {
        let (mut before, mut after) = ([Some(0)], [Some(-275), Some(275)]);
        let correction = pass(after.iter_mut().map(Option::as_mut), 1.0, 0.5, 0.0);
        pass(before.iter_mut().map(Option::as_mut), 1.0, 0.5, correction);
        assert_eq!((before, after), ([Some(128)], [Some(0), Some(275)]));
    }

    #[test]
    fn a_mate_at_the_end_counts_as_the_result() {
        assert_eq!(passed([Some(0), None, None], 0.0, 0.5), [Some(-275), None, None]);
        assert_eq!(passed([Some(9990), None], 1.0, 0.5), [Some(DECIDED_SCORE - 1), None]);
    }
}
