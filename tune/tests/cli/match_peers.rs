//! Matches against Debian's engines, and the public books, suites and PGN files.

use std::process::Command;

use temper_params::ParamSet;

use crate::matches::{counts, games, sandbox};
use crate::support::{Output, Sandbox, shared_data};

const READ_WITH_PYTHON_CHESS: &str = "
import sys, chess.pgn
with open(sys.argv[1]) as file:
    while game := chess.pgn.read_game(file):
        assert not game.errors, game.errors
        end = game.end().board()
        assert end.ply() - game.board().ply() == int(game.headers['PlyCount'])
        if game.headers['Termination'] == 'normal':
            assert end.result(claim_draw=True) == game.headers['Result']
        print(game.headers['Result'])
";

fn games_read_by_python_chess(sandbox: &Sandbox, pgn: &str) -> usize {
    let mut python = Command::new("python3");
    python.args(["-c", READ_WITH_PYTHON_CHESS]).arg(sandbox.path(pgn));
    Output::of(&mut python).with_status(0).stdout.lines().count()
}

#[test]
#[ignore = "needs Debian's toga2, glaurung and ethereal-chess, and python-chess"]
fn a_gauntlet_on_the_clock_writes_pgn_that_python_chess_reads() {
    let sandbox = sandbox();
    let opponents = "/usr/games/toga2 /usr/games/glaurung /usr/games/ethereal-chess,MoveOverhead=10";
    let result =
        sandbox.json(&format!("match a {opponents} --tc 0.5+0.02 --time-margin 5000 --games 2 --pgn g.pgn"));
    assert_eq!([&result["games"], &result["forfeits"]], [6, 0]);
    assert_eq!(games_read_by_python_chess(&sandbox, "g.pgn"), 6);
}

#[test]
#[ignore = "needs Debian's toga2 and ethereal-chess"]
fn engines_that_misread_node_limits_are_refused() {
    let sandbox = sandbox();
    sandbox.fails("match a /usr/games/toga2 --nodes 5000", 1, &["searched on", "--tc"]);
    sandbox.fails("match a /usr/games/ethereal-chess --nodes 5000", 1, &["stopped at depth 1", "--tc"]);
}

#[test]
#[ignore = "needs ../shared, Debian's stockfish and python-chess"]
fn the_public_books_play_and_chess960_castles() {
    let sandbox = sandbox();
    for (book, pgn) in [("DFRC_4852_v1.epd.zst", "960.pgn"), ("8moves_v3.pgn.zst", "8.pgn")] {
        let book = shared_data("books").join(book);
        let line = format!(
            "match a /usr/games/stockfish --nodes 1000 --games 12 --seed 1 --pgn {pgn} --no-adjudication"
        );
        let result = sandbox.json(&format!("{line} --book {}", book.display()));
        assert_eq!(result["forfeits"], 0);
        assert!(games(&sandbox.read(pgn)).iter().any(|game| game.contains("O-O")));
        assert_eq!(games_read_by_python_chess(&sandbox, pgn), 12);
        assert_eq!(counts(&sandbox.json(&format!("stats {pgn} --strict"))), counts(&result));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_public_suites_are_read_in_full() {
    let sandbox = Sandbox::new();
    let run = |file: &str, limit: &str| {
        sandbox.json(&format!("suite {} {limit}", shared_data("suites").join(file).display()))
    };
    assert_eq!(run("wac.epd", "--nodes 100 --strict")["total"], 300);
    let sts = run("sts-v3.epd", "--nodes 100 --strict");
    assert_eq!([&sts["total"], &sts["max_points"]], [1500, 15_000]);
    // At this depth the search tries every move for three plies, so it can miss no mate in two.
    let depth = 3 * ParamSet::builtin().get("full_width_divisor").unwrap();
    let mates = run("mate_in_2.epd", &format!("--depth {depth} --strict"));
    assert_eq!([&mates["solved"], &mates["total"]], [880, 880]);
}
