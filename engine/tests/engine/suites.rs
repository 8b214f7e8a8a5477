//! Checks against published suites, which aren't part of the repository.

use std::fs;

use temper_engine::internal::board::{Ending, Game, Position, perft};
use temper_engine::internal::{Engine, Limits};

use crate::support::{Uci, exchange_played_out, game, position, shared};

const PERFT_DEPTH: u32 = 4;

fn lines(path: &str) -> Vec<String> {
    let text = fs::read_to_string(shared(path)).unwrap();
    text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')).map(String::from).collect()
}

fn epd_position(line: &str) -> Position {
    position(&line.split([' ', ';']).take(4).collect::<Vec<_>>().join(" "))
}

/// Checks `depth count`, and returns whether it was shallow enough to try.
fn check_perft(position: &Position, entry: &str) -> bool {
    let (depth, count) = entry.trim().split_once(' ').unwrap();
    let depth = depth.parse().unwrap();
    if depth <= PERFT_DEPTH {
        assert_eq!(perft(position, depth), count.parse::<u64>().unwrap(), "{position:?} at depth {depth}");
    }
    depth <= PERFT_DEPTH
}

#[test]
#[ignore = "needs ../shared"]
fn perft_suites() {
    let mut checked = 0;
    for line in [lines("suites/perft-standard.epd"), lines("suites/perft-chess960.epd")].concat() {
        checked += line.split(";D").skip(1).filter(|entry| check_perft(&epd_position(&line), entry)).count();
    }
    let mut current = Position::startpos();
    for line in lines("suites/tricky.perft") {
        match line.split_once(' ').unwrap() {
            ("epd", fen) => current = position(fen),
            ("perft", entry) => checked += usize::from(check_perft(&current, entry)),
            _ => {}
        }
    }
    assert!(checked > 4 * 1000, "{checked}");
}

#[test]
#[ignore = "needs ../shared"]
fn exchange_values() {
    let lines = lines("suites/see.epd");
    assert!(lines.len() > 50);
    for line in lines {
        let fields: Vec<&str> = line.split('|').map(str::trim).collect();
        let position = epd_position(&line);
        let mv = position.parse_move(fields[1]).unwrap();
        let is_ours = |value| position.see_at_least(mv, value) && !position.see_at_least(mv, value + 1);
        // The suite lets pinned pieces recapture, so legal play overrules it.
        assert!(is_ours(fields[2].parse().unwrap()) || is_ours(exchange_played_out(&position, mv)), "{line}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_mate_in_two_is_found_at_its_distance() {
    let (mut engine, lines) = (Engine::compiled(1), lines("suites/mate_in_2.epd"));
    assert!(lines.len() > 500);
    for line in lines {
        engine.clear();
        let limits = Limits { mate: Some(2), nodes: Some(1_000_000), ..Limits::default() };
        assert_eq!(
            engine.search(&Game::new(epd_position(&line)), &limits).score.mate_in_moves(),
            Some(2),
            "{line}"
        );
    }
}

fn with_tables() -> Uci {
    let mut engine = Uci::start();
    engine
        .send(format!("setoption name SyzygyPath value {}", shared("syzygy").display()))
        .until("Syzygy files");
    engine
}

/// 1, 0 or -1, as the engine reports it.
fn outcome(engine: &mut Uci, position: &Position) -> (i32, String) {
    let line = engine.send(format!("position fen {}\ngo depth 1", position.fen())).line("score");
    let words: Vec<&str> = line.split(' ').skip_while(|&word| word != "score").collect();
    let score: i32 = words[2].parse().unwrap();
    assert!(words[1] == "mate" || score == 0 || score.abs() > 19_000, "{position:?}: {line}");
    (if words[1] == "mate" && score == 0 { -1 } else { score.signum() }, engine.best_move())
}

#[test]
#[ignore = "needs ../shared"]
fn tablebase_outcomes_are_reported_and_kept() {
    let (mut engine, mut checked) = (with_tables(), 0);
    for line in lines("syzygy/endgame.epd").iter().filter(|line| epd_position(line).occupied().len() <= 4) {
        let wdl: i32 = line.split(" wdl ").nth(1).unwrap().split(';').next().unwrap().parse().unwrap();
        let position = epd_position(line);
        let (reported, best) = outcome(&mut engine, &position);
        assert_eq!(reported, wdl / 2, "{line}");
        if let Some(mv) = position.parse_move(&best) {
            assert_eq!(outcome(&mut engine, &position.play(mv)).0, -reported, "{line}");
        }
        checked += 1;
    }
    assert!(checked > 20, "{checked}");
}

#[test]
#[ignore = "needs ../shared"]
fn hard_endgames_are_won_against_a_tablebase_defence() {
    let mut engine = with_tables();
    for fen in ["8/8/8/4k3/8/8/8/KBN5 w - -", "8/8/8/3rk3/8/8/8/KQ6 w - -"] {
        let mut moves = String::new();
        while game(fen, &moves).ending().is_none() {
            moves = format!(
                "{moves} {}",
                engine.send(format!("position fen {fen} moves{moves}\ngo nodes 5000")).best_move()
            );
        }
        assert_eq!(game(fen, &moves).ending(), Some(Ending::Checkmate), "{fen}{moves}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn bad_folders_and_files_in_the_path_drop_no_others() {
    let (mut engine, damaged) = (Uci::start(), tempfile::tempdir().unwrap());
    fs::write(damaged.path().join("KQQQvK.rtbw"), "cut short").unwrap();
    let folders =
        ["".into(), damaged.path().join("missing"), damaged.path().into(), shared("syzygy"), "".into()];
    let path = std::env::join_paths(folders).unwrap();
    let lines =
        engine.send(format!("setoption name SyzygyPath value {}", path.display())).until("Syzygy files");
    assert!(lines[0].contains("missing") && lines[1].contains("KQQQvK"), "{lines:?}");
    assert_eq!(lines[2], "info string found 70 Syzygy files");
}

#[test]
#[ignore = "needs ../shared"]
fn the_probe_limit_leaves_larger_tables_alone() {
    let mut engine = with_tables();
    for (limit, hits) in [(3, 0), (4, 1)] {
        engine.send(format!("setoption name SyzygyProbeLimit value {limit}"));
        let lines = engine.send("position fen 8/8/8/4k3/8/8/8/KBN5 w - -\ngo depth 1").until("bestmove");
        assert!(lines[0].contains(&format!("tbhits {hits} ")), "{lines:?}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn wdl_files_alone_keep_the_outcome_at_the_root() {
    let (mut judge, mut engine, folder) = (with_tables(), Uci::start(), tempfile::tempdir().unwrap());
    for file in fs::read_dir(shared("syzygy")).unwrap().map(Result::unwrap) {
        if file.path().extension().is_some_and(|extension| extension == "rtbw") {
            fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
        }
    }
    engine.send(format!("setoption name SyzygyPath value {}", folder.path().display())).until("found 35");
    let positions = lines("syzygy/endgame.epd").into_iter().map(|line| epd_position(&line));
    for position in positions.filter(|position| position.occupied().len() <= 4) {
        let (reported, best) = outcome(&mut engine, &position);
        assert_eq!(reported, outcome(&mut judge, &position).0, "{position:?}");
        if let Some(mv) = position.parse_move(&best) {
            assert_eq!(outcome(&mut judge, &position.play(mv)).0, -reported, "{position:?}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_polyglot_book_gives_its_underpromotion() {
    let mut engine = Uci::start();
    engine.send(format!("setoption name BookFile value {}", shared("books/lasker-trap.bin").display()));
    engine
        .send("position fen rnbqk1nr/ppp2ppp/8/4P3/1BP5/8/PP2KpPP/RN1Q1BNR b kq - 1 7\ngo depth 1")
        .until("book move");
    assert_eq!(engine.best_move(), "f2g1n");
}
