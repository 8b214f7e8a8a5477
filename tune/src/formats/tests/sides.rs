use temper_engine::internal::board::{Color, Role};

use super::*;

/// Bullet text in which the side with more pieces wins, written from these sides.
fn written_from(label_side: Side, score_side: Option<Side>) -> String {
    let line = |(position, _): (Position, Move)| {
        let mover = position.side_to_move();
        let value = |color| {
            [1, 3, 3, 5, 9]
                .into_iter()
                .zip(Role::ALL)
                .map(|(value, role)| value * position.pieces(color, role).len())
                .sum::<i32>()
        };
        let lead = value(Color::White) - value(Color::Black);
        let result = label_side.white_result((lead.signum() + 1) as f32 / 2.0, mover);
        let coin = if position.key() & 16 == 0 { Side::White } else { Side::Black };
        format!(
            "{} | {} | {result:.1}\n",
            position.fen(),
            score_side.unwrap_or(coin).white_score(100 * lead, mover)
        )
    };
    (0..20).flat_map(|seed| random_game(Position::startpos(), seed, 100)).map(line).collect()
}

#[test]
fn a_wrong_side_is_noticed_and_its_flag_settles_it() {
    let (truth, summary) =
        read_with(written_from(Side::White, Some(Side::White)), &ReadOptions::default()).unwrap();
    assert_eq!(summary.warnings(), [""; 0]);
    for side in [Side::Mover, Side::Black, Side::Opponent] {
        let text = written_from(side, Some(side));
        for assumed in
            [None, Some(Side::Black), Some(Side::Mover)].into_iter().filter(|&assumed| assumed != Some(side))
        {
            let options = ReadOptions { label_side: assumed, score_side: assumed, ..ReadOptions::default() };
            let summary = read_with(&text, &options).unwrap().1;
            for (warning, noun) in summary.warnings().iter().zip(["label", "score"]) {
                assert!(
                    warning.contains(&format!("--{noun}-side {} corrects this", side.flag_value())),
                    "{warning}"
                );
            }
            assert_eq!(summary.warnings().len(), 2);
            assert_eq!(summary.ensure_labels_usable().is_ok(), assumed.is_some());
            assert_eq!(summary.ensure_scores_usable().is_ok(), assumed.is_some());
        }
        let options =
            ReadOptions { label_side: Some(side), score_side: Some(side), ..ReadOptions::default() };
        let (read, summary) = read_with(&text, &options).unwrap();
        assert_eq!((labels(&read), summary.warnings().len()), (labels(&truth), 0));
    }
}

#[test]
fn scores_that_fit_no_side_leave_the_results_usable() {
    let summary = read_with(written_from(Side::White, None), &ReadOptions::default()).unwrap().1;
    summary.ensure_labels_usable().unwrap();
    assert!(summary.ensure_scores_usable().unwrap_err().to_string().contains("fits neither side"));
}

#[test]
fn one_long_game_won_against_the_material_raises_no_alarm() {
    let text = "4k3/p7/8/8/8/8/8/4K3 w - - [1.0] 90\n4k3/p7/8/8/8/8/8/4K3 b - - [1.0] 90\n".repeat(300);
    assert_eq!(read_with(text, &ReadOptions::default()).unwrap().1.warnings(), [""; 0]);
}

#[test]
fn scores_are_judged_on_quiet_positions() {
    // Wherever something hangs, the score contradicts the material.
    let line = |(position, _): (Position, Move)| {
        let lead: i32 = Role::ALL
            .into_iter()
            .zip([1, 3, 3, 5, 9])
            .map(|(role, value)| {
                value
                    * (position.pieces(Color::White, role).len() - position.pieces(Color::Black, role).len())
            })
            .sum();
        let is_quiet = quiet::ensure_quiet(&position, None).is_ok();
        format!("{},{}\n", position.fen(), if is_quiet { 100 * lead } else { -100 * lead })
    };
    let text: String =
        (0..20).flat_map(|seed| random_game(Position::startpos(), seed, 100)).map(line).collect();
    assert_eq!(read_with(text, &ReadOptions::default()).unwrap().1.warnings(), [""; 0]);
}
