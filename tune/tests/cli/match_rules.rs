//! The flags that end games early.

use serde_json::json;

use crate::matches::sandbox;
use crate::support::shared_data;

#[test]
fn a_move_cap_counts_from_the_end_of_the_opening() {
    let sandbox = sandbox();
    sandbox.write("book.pgn", "1. e4 e5 2. Nf3 *\n");
    let result = sandbox.json("match a b --book book.pgn --games 2 --nodes 100 --max-moves 4 --pgn g.pgn");
    assert_eq!((&result["draws"], &result["endings"]), (&json!(2), &json!({"move_cap": 2})));
    assert_eq!(sandbox.read("g.pgn").matches("[PlyCount \"11\"]").count(), 2);
}

#[test]
fn a_folder_without_tables_is_refused_before_any_game() {
    let sandbox = sandbox();
    sandbox.fails("match a b --syzygy a", 1, &["holds no Syzygy table"]);
    sandbox.fails("match a b --syzygy absent", 1, &["cannot read the Syzygy tables in", "absent"]);
    assert!(!sandbox.path("runs").exists());
}

#[test]
#[ignore = "needs ../shared"]
fn tablebases_end_a_game_as_soon_as_it_enters_them() {
    let sandbox = sandbox();
    let play = |fen: &str, flags: &str| {
        sandbox.write("book.epd", fen);
        sandbox.write("g.pgn", "");
        let tables = shared_data("syzygy");
        let line =
            "match a b --book book.epd --games 2 --depth 3 --max-moves 2 --no-adjudication --pgn g.pgn";
        let result = sandbox.json(&format!("{line} --syzygy {} {flags}", tables.display()));
        (result["endings"].clone(), sandbox.read("g.pgn"))
    };
    for (fen, plies, ending) in [
        ("8/8/8/4k3/8/8/8/KBN5 b - -", 0, "White wins by adjudication: SyzygyTB} 1-0"),
        ("8/8/8/4k3/8/8/8/KNN5 w - -", 0, "Draw by adjudication: SyzygyTB} 1/2-1/2"),
        ("7k/8/8/8/8/8/r2Q4/5K2 b - - 7 60", 1, "Black wins by adjudication: SyzygyTB} 0-1"),
    ] {
        let (endings, pgn) = play(fen, "");
        assert_eq!(endings, json!({"tablebase": 2}));
        assert!(pgn.contains(ending) && pgn.contains(&format!("[PlyCount \"{plies}\"]")), "{pgn}");
    }
    assert_eq!(play("8/8/8/4k3/8/8/8/KBN5 b - -", "--syzygy-pieces 3").0, json!({"move_cap": 2}));
}
