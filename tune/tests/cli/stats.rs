//! `tune stats`

use serde_json::{Value, json};

use crate::support::Sandbox;

fn game(round: u32, white: &str, black: &str, book: &str, result: &str) -> String {
    let tags =
        format!("[Round \"{round}\"]\n[White \"{white}\"]\n[Black \"{black}\"]\n[Result \"{result}\"]");
    format!("{tags}\n\n1. {book} {{book}} Nf6 {{-0.31/14 0.212s}} {result}\n\n")
}

#[test]
fn five_counts_give_the_block_that_authors_paste() {
    let sandbox = Sandbox::new();
    let block = sandbox.ok("stats --pentanomial 34,54,63,64,75 --sprt 0,5").stdout;
    for line in [
        "Elo: 55.58 +/- 27.65, nElo: 57.94 +/- 28.28",
        "Ptnml(0-2): [34, 54, 63, 64, 75]",
        "LLR: 1.30 (-2.94, 2.94) [0.00, 5.00]",
    ] {
        assert!(block.lines().any(|found| found == line), "{block}");
    }
    let result = sandbox.json("stats --pentanomial 127,4883,10712,5150,104 --sprt -1.75,0.25");
    assert!((result["llr"].as_f64().unwrap() - 3.01015).abs() < 0.001);
    assert_eq!(
        (&result["verdict"], &result["games"], &result["wins"]),
        (&json!("accepted"), &json!(41_952), &Value::Null)
    );
}

#[test]
fn undefined_figures_are_null_or_refused() {
    let sandbox = Sandbox::new();
    for counts in ["0,0,0,0,0", "0,0,0,1,0", "0,0,0,0,5550"] {
        let line = format!("stats --pentanomial {counts} --sprt 0,5");
        assert_eq!(sandbox.json(&line)["elo_error"], Value::Null);
        let block = sandbox.ok(&line).stdout;
        assert!(!block.contains("NaN") && !block.contains("inf") && !block.contains("+/- 0.00"), "{block}");
    }
    sandbox.fails("stats --pentanomial 144,3,1,0,0 --sprt -1500,-500", 2, &["no root"]);
    sandbox.fails("stats --pentanomial 1,2,3", 2, &["five counts"]);
    sandbox.fails("stats", 2, &["--pentanomial"]);
}

#[test]
fn games_are_paired_by_round_or_opening_not_by_their_place_in_the_file() {
    let sandbox = Sandbox::new();
    // As they finished: the new engine wins both games after e4, and loses both after d4 and c4.
    let games = [
        (1, "old", "new", "e4", "0-1"),
        (2, "new", "old", "d4", "0-1"),
        (3, "new", "old", "c4", "0-1"),
        (4, "new", "old", "g3", "*"),
        (2, "old", "new", "d4", "1-0"),
        (1, "new", "old", "e4", "1-0"),
        (4, "old", "new", "g3", "1/2-1/2"),
        (3, "old", "new", "c4", "1-0"),
    ];
    let by_round = games.map(|(round, white, black, _, result)| game(round, white, black, "e4", result));
    let by_opening = games.map(|(_, white, black, book, result)| game(1, white, black, book, result));
    for pgn in [by_round, by_opening] {
        sandbox.write("g.pgn", pgn.concat());
        let result = sandbox.ok("stats g.pgn --json").says(&["1 unfinished", "no finished partner"]).json();
        assert_eq!((&result["player"], &result["pentanomial"]), (&json!("new"), &json!([2, 0, 0, 0, 1])));
        assert_eq!([&result["games"], &result["wins"], &result["draws"], &result["losses"]], [7, 2, 1, 4]);
        assert_eq!(sandbox.json("stats g.pgn --player old")["pentanomial"], json!([1, 0, 0, 0, 2]));
    }
}

#[test]
fn a_file_that_is_no_match_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "all.pgn",
        [("a", "b"), ("b", "c"), ("c", "a")]
            .map(|(white, black)| game(1, white, black, "e4", "1-0"))
            .concat(),
    );
    sandbox.write("twins.pgn", game(1, "a", "a", "e4", "1-0"));
    sandbox.write("book.epd", "4k3/8/8/8/8/8/8/R3K3 w - -\n");
    assert_eq!(sandbox.json("stats all.pgn")["standings"].as_array().unwrap().len(), 3);
    sandbox.fails("stats all.pgn --player d", 1, &["\"d\" finished no game", "\"a\", \"b\", \"c\""]);
    sandbox.fails("stats twins.pgn", 1, &["line 1", "both \"a\""]);
    sandbox.fails("stats book.epd", 1, &["not a PGN"]);
}

#[test]
fn copies_of_games_are_counted_and_draw_a_warning() {
    let sandbox = Sandbox::new();
    let pair = |round, book| game(round, "a", "b", book, "1-0") + &game(round, "b", "a", book, "1/2-1/2");
    sandbox.write("varied.pgn", pair(1, "e4") + &pair(2, "d4"));
    let varied = sandbox.ok("stats varied.pgn --json");
    assert!(varied.json()["distinct_games"] == 4 && !varied.stderr.contains("warning"), "{varied:?}");

    sandbox.write(
        "copied.pgn",
        (1..=10).map(|round| pair(round, ["e4", "d4"][round as usize % 2])).collect::<String>(),
    );
    let copied =
        sandbox.ok("stats copied.pgn --json").says(&["warning: only 4 of the 20 games differ"]).json();
    assert_eq!([&copied["games"], &copied["distinct_games"]], [20, 4]);
    assert!(sandbox.ok("stats copied.pgn").stdout.contains("Distinct games: only 4"));
    assert_eq!(sandbox.json("stats --pentanomial 1,2,3,4,5")["distinct_games"], Value::Null);
}
