//! Ending games whose result is no longer in doubt, at the same move as fastchess does.

use temper_engine::internal::board::{Color, Position};

use super::{Draw, GameEnd, GameResult, Resign, Rules, Score};

/// Counts the scores in a row that meet each rule.
#[derive(Default)]
pub struct Adjudicator {
    /// In moves, for White and for Black.
    behind: [u32; 2],
    ahead: [u32; 2],
    level_plies: u32,
    lopsided_plies: u32,
    plies: u32,
}

impl Adjudicator {
    pub fn new(rules: &Rules, opening_plies: usize) -> Self {
        Self { plies: if rules.counts_from_start { opening_plies as u32 } else { 0 }, ..Self::default() }
    }

    /// Takes the position after each move, and the mover's score. A move without one breaks its streaks.
    pub fn judge(
        &mut self,
        rules: &Rules,
        after: &Position,
        score: Option<Score>,
    ) -> Option<(GameResult, GameEnd)> {
        let white_moved = after.side_to_move() == Color::Black;
        let score = score.map(Score::ordinal);
        self.plies += 1;
        let moves_made = if rules.counts_from_start {
            self.plies / 2
        } else {
            u32::from(after.fullmove_number()).saturating_sub(1)
        };
        if rules.resign.is_some_and(|rule| self.resigns(rule, white_moved, score)) {
            Some((GameResult::loss_for(white_moved), GameEnd::AdjudicatedWin))
        } else if rules
            .draw
            .is_some_and(|rule| self.is_level(rule, after, score) && moves_made >= rule.from_move)
        {
            Some((GameResult::Draw, GameEnd::AdjudicatedDraw))
        } else {
            let is_capped = rules.max_moves.is_some_and(|moves| self.plies / 2 >= moves);
            is_capped.then_some((GameResult::Draw, GameEnd::MoveCap))
        }
    }

    fn resigns(&mut self, rule: Resign, white_moved: bool, score: Option<i64>) -> bool {
        let (us, them, margin) = (usize::from(!white_moved), usize::from(white_moved), i64::from(rule.score));
        extend(&mut self.behind[us], score.is_some_and(|score| score <= -margin));
        extend(&mut self.ahead[us], score.is_some_and(|score| score >= margin));
        extend(&mut self.lopsided_plies, score.is_some_and(|score| score.abs() >= margin));
        if rule.any_sign {
            return self.behind[us] > 0 && self.lopsided_plies / 2 >= rule.moves;
        }
        self.behind[us] >= rule.moves && (rule.one_sided || self.ahead[them] >= rule.moves)
    }

    fn is_level(&mut self, rule: Draw, after: &Position, score: Option<i64>) -> bool {
        if after.halfmove_clock() == 0 {
            self.level_plies = 0;
        }
        extend(&mut self.level_plies, score.is_some_and(|score| score.abs() <= rule.score.into()));
        self.level_plies / 2 >= rule.moves
    }
}

fn extend(streak: &mut u32, holds: bool) {
    *streak = if holds { *streak + 1 } else { 0 };
}

#[cfg(test)]
mod tests {
    use super::*;

    const KNIGHT_MOVES: &str = "g1f3 g8f6 f3g1 f6g8 b1c3 b8c6 c3b1 c6b8 g1h3 g8h6 h3g1 h6g8";

    fn rules(resign: &str, draw: &str) -> Rules {
        Rules { resign: resign.parse().ok(), draw: draw.parse().ok(), ..Rules::default() }
    }

    /// The ply, from 1, at which the movers' scores end the game, and how.
    fn verdict(rules: &Rules, moves: &str, scores: &[Option<Score>]) -> Option<(u32, GameResult)> {
        let (mut adjudicator, mut position) = (Adjudicator::default(), Position::startpos());
        (1..).zip(moves.split(' ').zip(scores)).find_map(|(ply, (mv, &score))| {
            position = position.play(position.parse_move(mv).unwrap());
            adjudicator.judge(rules, &position, score).map(|(result, _)| (ply, result))
        })
    }

    fn cp<const N: usize>(scores: [i32; N]) -> [Option<Score>; N] {
        scores.map(|score| Some(Score::Centipawns(score)))
    }

    #[test]
    fn a_player_resigns_after_its_own_move_if_the_other_agrees() {
        let verdict = |scores: &[_]| verdict(&rules("2,500", ""), KNIGHT_MOVES, scores);
        assert_eq!(verdict(&cp([500, -500, 900, -600])), Some((4, GameResult::WhiteWins)));
        assert_eq!(verdict(&cp([0, 700, -700, 700, -700])), Some((5, GameResult::BlackWins)));
        assert_eq!(verdict(&cp([-700, 700, -700, 700, -700])), Some((5, GameResult::BlackWins)));
        assert_eq!(verdict(&cp([900; 12])), None);
        assert_eq!(verdict(&cp([-900; 12])), None);
        assert_eq!(verdict(&cp([900, -900, 900, -499, 900, -900, 900])), None);
        let mates = [3, -2, 2, -1].map(|moves| Some(Score::Mate(moves)));
        assert_eq!(verdict(&mates), Some((4, GameResult::WhiteWins)));
    }

    #[test]
    fn one_sided_resigning_asks_only_the_loser() {
        let verdict = |scores: &[_]| verdict(&rules("2,500,one-sided", ""), KNIGHT_MOVES, scores);
        assert_eq!(verdict(&cp([-500, -20, -500])), Some((3, GameResult::BlackWins)));
        assert_eq!(verdict(&[None, Some(Score::Mate(-9))].repeat(2)), Some((4, GameResult::WhiteWins)));
        assert_eq!(verdict(&cp([900, -900, 900, 0, 900, -900, 900])), None);
    }

    #[test]
    fn resigning_with_any_sign_asks_only_for_large_scores_and_a_last_one_below_zero() {
        let verdict = |scores: &[_]| verdict(&rules("2,500,any-sign", ""), KNIGHT_MOVES, scores);
        assert_eq!(verdict(&cp([900, 900, 900, -500])), Some((4, GameResult::WhiteWins)));
        assert_eq!(verdict(&cp([900, -499, 900, -900, 900, 900, -900])), Some((7, GameResult::BlackWins)));
    }

    #[test]
    fn a_draw_waits_for_its_move_number_and_for_scores() {
        let verdict = |scores: &[_]| verdict(&rules("", "4,2,10"), KNIGHT_MOVES, scores);
        assert_eq!(verdict(&cp([0, 10, -10, 0, 0, 0, 0, 0])), Some((8, GameResult::Draw)));
        assert_eq!(verdict(&cp([0, 0, 0, 0, 0, 11, 0, 0, 0, 0])), Some((10, GameResult::Draw)));
        assert_eq!(verdict(&[Some(Score::Centipawns(0)), None].repeat(6)), None);
    }

    #[test]
    fn a_capture_or_a_pawn_move_starts_the_draw_count_again() {
        for (moves, last_ply) in [
            ("g1f3 g8f6 f3e5 f6g8 e5f3", 4),
            ("g1f3 g8f6 a2a3 f6g8 f3g1 g8f6 g1f3", 6),
            ("g1f3 e7e5 f3e5 g8f6 e5f3 f6g8 f3g1", 6),
        ] {
            assert_eq!(verdict(&rules("", "0,2,10"), moves, &cp([0; 7])), Some((last_ply, GameResult::Draw)));
        }
    }

    #[test]
    fn the_move_cap_needs_no_scores() {
        let capped = Rules { max_moves: Some(3), ..Rules::default() };
        assert_eq!(verdict(&capped, KNIGHT_MOVES, &[None; 12]), Some((6, GameResult::Draw)));
    }
}
