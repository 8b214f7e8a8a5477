//! What a program's scores mean. UCI asks for centipawns from the mover's side, and not every engine obeys.

use std::fmt;

use temper_engine::internal::board::Color;

use crate::formats::Side;
use crate::formats::plain_positions::PlainPosition;
use crate::games::referee::Score;

/// What engines make of a lead in material, as a multiple of the usual piece values. They differ up to threefold, so
/// only the nearest power of ten is taken for another unit.
const USUAL_OPTIMISM: f64 = 1.4;
/// From pawns to thousandths of a centipawn.
const LIKELY_POWERS: std::ops::RangeInclusive<i32> = -2..=3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScoreMeaning {
    /// A centipawn is ten to this power.
    Known { side: Side, power: i32 },
    /// They don't show who is a piece up, so nothing may be decided by them.
    Senseless,
}

impl ScoreMeaning {
    pub const STANDARD: Self = Self::Known { side: Side::Mover, power: 0 };

    pub fn of(answers: &[(PlainPosition, Option<Score>)]) -> Self {
        let meaning_for = |side: Side| {
            let size = |(plain, score): &(PlainPosition, Option<Score>)| {
                let Score::Centipawns(score) = (*score)? else { return None };
                let sign = sign_for_mover(side, plain.position.side_to_move());
                Some(f64::from(score) / f64::from(sign * plain.lead)).filter(|&size| size > 0.0)
            };
            let sizes: Vec<f64> = answers.iter().map(size).collect::<Option<_>>()?;
            let mean = sizes.iter().sum::<f64>() / sizes.len() as f64;
            let power = (mean / USUAL_OPTIMISM).log10().round() as i32;
            LIKELY_POWERS.contains(&power).then_some(Self::Known { side, power })
        };
        Side::ALL.into_iter().find_map(meaning_for).unwrap_or(Self::Senseless)
    }

    /// In centipawns and from the side of the `mover`.
    pub fn standard(self, score: Score, mover: Color) -> Score {
        let Self::Known { side, power } = self else { return score };
        let sign = sign_for_mover(side, mover);
        match score {
            Score::Centipawns(units) => {
                Score::Centipawns((f64::from(sign) * f64::from(units) / 10f64.powi(power)).round() as i32)
            }
            Score::Mate(moves) => Score::Mate(moves.saturating_mul(sign)),
        }
    }
}

fn sign_for_mover(side: Side, mover: Color) -> i32 {
    Side::Mover.white_score(side.white_score(1, mover), mover)
}

/// It follows the engine's name.
impl fmt::Display for ScoreMeaning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self::Known { side, power } = *self else {
            return f.write_str(
                "has no scores that show who is a knight up, so its games are not adjudicated by them",
            );
        };
        let side = match side {
            Side::White => "White's",
            Side::Black => "Black's",
            Side::Mover => "the mover's",
            Side::Opponent => "the opponent's",
        };
        let pawn = 10f64.powi(power + 2);
        write!(
            f,
            "scores from {side} side, with about {pawn} to a pawn; its scores are converted to UCI's meaning"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::plain_positions::knight_odds;

    fn meaning(score: impl Fn(i32, Color) -> i32) -> ScoreMeaning {
        let answer =
            |it: PlainPosition| (it, Some(Score::Centipawns(score(it.lead, it.position.side_to_move()))));
        ScoreMeaning::of(&knight_odds().map(answer))
    }

    #[test]
    fn a_side_and_a_unit_are_found_and_undone() {
        assert_eq!(
            [meaning(|lead, _| lead / 2 + 20), meaning(|lead, _| 4 * lead)],
            [ScoreMeaning::STANDARD; 2]
        );
        let whites = meaning(|lead, mover| Side::Mover.white_score(100 * lead, mover));
        assert_eq!(whites.standard(Score::Centipawns(2540), Color::Black), Score::Centipawns(-25));
        assert_eq!(whites.standard(Score::Mate(2), Color::Black), Score::Mate(-2));
        let in_pawns = meaning(|lead, _| lead / 100);
        assert_eq!(in_pawns.standard(Score::Centipawns(2), Color::Black), Score::Centipawns(200));
        assert_eq!([meaning(|_, _| 0), meaning(|lead, _| lead.abs())], [ScoreMeaning::Senseless; 2]);
    }
}
