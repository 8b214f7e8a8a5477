use super::binary::{binpack, random_games};
use super::round_trip::written;
use super::*;
use crate::formats::output::OutputFormat;

const FEN: &str = "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1";

fn scores(bytes: impl AsRef<[u8]>, score_unit: Option<ScoreUnit>) -> Vec<Option<i32>> {
    let options = ReadOptions { score_unit, ..ReadOptions::default() };
    read_with(bytes, &options).unwrap().0.iter().map(|record| record.score).collect()
}

/// White's scores for the four positions of a game with these three comments, and the warnings.
fn commented([first, second, third]: [&str; 3]) -> (Vec<Option<i32>>, Vec<String>) {
    let text = format!("1. a3 {{{first}}} a6 {{{second}}} 2. h3 {{{third}}} h6 1-0");
    (scores(&text, None), read_with(&text, &ReadOptions::default()).unwrap().1.warnings())
}

fn plain(score: i32) -> String {
    format!("fen {FEN}\nmove e2e3\nscore {score}\nply 0\nresult 1\ne\n")
}

#[test]
fn each_spelling_of_a_comment_has_its_side_unit_and_position() {
    let before = [
        ["+0.31/14 0.212s", "-0.25/10, 0.006s", "(h3) −0,05/9 3"],
        ["31/14 212ms", "-25/10", "-5/9, n=7"],
        ["d=42, pv=e4 e5,\nwv=0.31, R50=49,", "wv=0.25", "wv=-0.05,d=3"],
        ["(a3) [%eval 31,6] [%emt 0:00:07]", "[%eval -25,17]", "[%eval -5,22]"],
    ];
    for comments in before {
        assert_eq!(commented(comments), (vec![Some(31), Some(25), Some(-5), None], vec![]), "{comments:?}");
    }
    let after = [
        ["[%eval 0.31] [%clk 0:05:00]", "[%eval 0.25,22]", "(0.25 → -0.05) Mistake} { [%eval -0.05]"],
        ["[%eval 0,31]", "[%eval 0,25]", "[%eval -0,05]"],
    ];
    for comments in after {
        assert_eq!(commented(comments), (vec![None, Some(31), Some(25), Some(-5)], vec![]), "{comments:?}");
    }
}

#[test]
fn mates_tablebase_wins_and_prose_give_no_score_and_no_warning() {
    for comments in [
        ["-M4/8 0.001s, White mates", "[%eval #3]", "wv=-M12"],
        ["+199.98/20 0.1s", "-152.65/31 2s", "wv=327.65"],
        ["19998/20 1ms", "[%eval -32764,9]", "19996/20 1ms"],
        ["1/2", "1/2-1/2", "12/25/2020"],
        ["/0 0.001s", "0.5s", "3/4 of the board is empty"],
    ] {
        assert_eq!(commented(comments), (vec![None; 4], vec![]), "{comments:?}");
    }
    assert_eq!(
        scores(format!("{FEN} c9 \"1-0\"; ce 19998;\n{FEN} c9 \"1-0\"; ce 9999;"), None),
        [None, Some(9999)]
    );
    assert_eq!(scores(plain(32_002) + &plain(-31_700), Some(ScoreUnit::PerPawn(400.0))), [None, None]);
}

#[test]
fn comments_that_look_like_scores_and_give_none_are_counted() {
    for (comments, shown, moves) in [
        (["+0.31", "Stockfish 16: -0.25", "0.05"], "\"+0.31\"", 3),
        (["good", "d=9, ev=0.25", "score 31"], "\"d=9, ev=0.25\"", 2),
        (["[%eval 0,31]", "[%eval 1,25]", ""], "\"[%eval 0,31]\"", 2),
        (["+0.31/9", "0/9", "2/9"], "\"2/…\"", 1),
    ] {
        let [warning] = commented(comments).1.try_into().unwrap();
        assert!(
            warning.starts_with(&format!("file, line 1: the comment {shown} looks like a score")),
            "{warning}"
        );
        assert!(warning.ends_with(&format!(": {moves}")), "{warning}");
    }
}

#[test]
fn stockfish_counts_208_to_a_pawn_and_the_flag_sets_the_unit_of_any_format() {
    let record = [Record { score: Some(416), ..random_games(1)[0] }];
    assert_eq!([scores(plain(416), None), scores(binpack(&record), None)], [[Some(200)]; 2]);
    let ours = [
        OutputFormat::Epd,
        OutputFormat::Bullet,
        OutputFormat::Bulletformat,
        OutputFormat::Marlinformat,
        OutputFormat::Viriformat,
    ];
    let others = [
        plain(416).into_bytes(),
        binpack(&record),
        b"1. e4 {416/9} 1-0".to_vec(),
        format!(r#"{{"fen":"{FEN}","evals":[{{"pvs":[{{"cp":416}}],"depth":9}}]}}"#).into_bytes(),
    ];
    for bytes in ours.map(|format| written(format, &record)).into_iter().chain(others) {
        assert_eq!(scores(bytes, Some(ScoreUnit::PerPawn(400.0))), [Some(104)]);
    }
}

#[test]
fn training_skips_tactical_positions_in_the_formats_that_are_stored_unfiltered() {
    let originals = random_games(2);
    let quiet = originals.iter().filter(|it| quiet::ensure_quiet(&it.position, it.played).is_ok()).count();
    let kept = |bytes: &[u8], for_training, tactical| {
        read_with(bytes, &ReadOptions { for_training, tactical, ..ReadOptions::default() }).unwrap().0.len()
    };
    for bytes in [binpack(&originals), written(OutputFormat::Viriformat, &originals)] {
        let counts =
            [kept(&bytes, true, None), kept(&bytes, false, None), kept(&bytes, true, Some(Tactical::Keep))];
        assert_eq!(counts, [quiet, originals.len(), originals.len()]);
    }
    for format in [OutputFormat::Epd, OutputFormat::Bulletformat, OutputFormat::Marlinformat] {
        let bytes = written(format, &originals);
        assert_eq!(kept(&bytes, true, None), originals.len());
        assert!(kept(&bytes, true, Some(Tactical::Skip)) < originals.len());
    }
    assert_eq!(kept((plain(5) + &plain(31_990)).as_bytes(), true, None), 1);
}
