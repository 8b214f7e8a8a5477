//! TD(λ): each score of a game is blended with the next one, from the last move to the first. So it knows what
//! later searches found, with far less noise than the result has.

use super::record::DECIDED_SCORE;

/// Scores are blended as expected points, since centipawns mean ever less in a won game. This one predicts 73%.
const SCALE: f64 = 250.0;

/// `scores` has White's for each ply, and `decay` is what a score takes from the next. Plies without one are passed
/// over, except at the end, where they announce a mate and count as White's `result`.
pub(super) fn pass<'a>(
    scores: impl DoubleEndedIterator<Item = Option<&'a mut i32>>,
    result: f32,
    decay: f64,
) {
    if decay == 0.0 {
        return;
    }
    let (mut later, limit) = (None, f64::from(DECIDED_SCORE - 1));
    for score in scores.rev() {
        let Some(score) = score else {
            later = later.or(Some(f64::from(result)));
            continue;
        };
        let own = 1.0 / (1.0 + libm::exp(-f64::from(*score) / SCALE));
        let blended = later.map_or(own, |later| own + decay * (later - own));
        *score = (SCALE * libm::log(blended / (1.0 - blended))).clamp(-limit, limit).round() as i32;
        later = Some(blended);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passed<const N: usize>(mut scores: [Option<i32>; N], result: f32, decay: f64) -> [Option<i32>; N] {
        pass(scores.iter_mut().map(Option::as_mut), result, decay);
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
    fn a_mate_at_the_end_counts_as_the_result() {
        assert_eq!(passed([Some(0), None, None], 0.0, 0.5), [Some(-275), None, None]);
        assert_eq!(passed([Some(9990), None], 1.0, 0.5), [Some(DECIDED_SCORE - 1), None]);
    }
}
