//! Round robins and gauntlets, from `tune match` and from `tune stats`.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::matches::{games, sandbox};
use crate::support::{Sandbox, wait_until};

const FIELD: &str = "a,@name=weak,@nodes=8 a,@name=strong,@nodes=500 b,@name=fair,@nodes=60";

fn column<'a>(result: &'a Value, key: &str) -> Vec<&'a Value> {
    result["standings"].as_array().unwrap().iter().map(|standing| &standing[key]).collect()
}

/// Each game is White, Black and the result, from an opening of its own.
fn pgn_of(games: &[[&str; 3]]) -> String {
    let game = |(at, [white, black, result]): (usize, &[&str; 3])| {
        let (file, rank) = (b"abcdefgh"[at % 8] as char, 3 + at / 8);
        format!(
            "[White \"{white}\"]\n[Black \"{black}\"]\n[Result \"{result}\"]\n\n1. {file}{rank} {result}\n\n"
        )
    };
    games.iter().enumerate().map(game).collect()
}

#[test]
fn a_round_robin_killed_in_mid_game_resumes_to_the_same_table_which_its_pgn_gives_too() {
    let sandbox = sandbox();
    let line = format!("match {FIELD} --tournament round-robin --games 24 --seed 3");
    let mut command = sandbox.command(&format!("{line} --pgn broken.pgn --epd broken.epd --threads 1"));
    let played = || std::fs::read_to_string(sandbox.path("broken.pgn")).map_or(0, |pgn| games(&pgn).len());
    for _ in 0..3 {
        let (before, mut tune) =
            (played(), command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        wait_until("more games are saved", || played() > before);
        tune.kill().unwrap();
        assert!(!tune.wait().unwrap().success(), "the tournament ended before it was killed");
        command = sandbox.command("match --resume runs/match-0001 --threads 1");
    }
    let resumed = sandbox.json("match --resume runs/match-0001");
    let unbroken = sandbox.json(&format!("{line} --pgn whole.pgn --epd whole.epd"));
    assert_eq!(resumed["standings"], unbroken["standings"]);
    assert_eq!(games(&sandbox.read("broken.pgn")), games(&sandbox.read("whole.pgn")));
    assert_eq!(sandbox.read("broken.epd"), sandbox.read("whole.epd"));
    assert_eq!(sandbox.json("stats broken.pgn --strict")["standings"], unbroken["standings"]);

    assert_eq!(column(&unbroken, "name"), ["strong", "fair", "weak"]);
    assert_eq!(column(&unbroken, "games"), [48; 3]);
    assert_eq!([&unbroken["total_games"], &unbroken["games"]], [72, 48]);
    assert_eq!(sandbox.read("whole.epd").lines().count(), 72);
    sandbox.fails("match --resume runs/match-0001 --tournament gauntlet", 1, &["schedule was round robin"]);
}

#[test]
fn any_pgn_gives_standings_and_a_cross_table() {
    let sandbox = Sandbox::new();
    let (won, drawn, lost) = ("1-0", "1/2-1/2", "0-1");
    let odd = "x\u{1b}[2J";
    let played = [
        ["b", "c", drawn],
        ["a", "b", won],
        ["c", "a", lost],
        ["c", "b", lost],
        [odd, "y", drawn],
        ["a", "z", "*"],
    ];
    sandbox.write("g.pgn", pgn_of(&played));
    let result = sandbox.json("stats g.pgn");
    assert_eq!(column(&result, "name"), ["a", "b", "c", odd, "y"]);
    assert_eq!(column(&result, "points"), [2.0, 1.5, 0.5, 0.5, 0.5]);
    assert_eq!(column(&result, "group"), [1, 1, 1, 2, 2]);
    assert_eq!(column(&result, "bound")[..2], [&json!("lower"), &Value::Null]);
    let unbeaten = &result["standings"][0];
    assert!(
        unbeaten["elo_error"].as_f64().unwrap() > unbeaten["elo"].as_f64().unwrap(),
        "two wins prove nothing"
    );
    let against_c = json!({"name": "c", "games": 2, "wins": 1, "draws": 1, "losses": 0, "points": 1.5});
    assert_eq!(result["standings"][1]["opponents"][0], against_c);

    let text = sandbox.ok("stats g.pgn").stdout;
    let has_row = |row: &str| text.lines().any(|line| line.split_whitespace().eq(row.split(' ')));
    assert!(has_row("2 b 0/1 1.5/2") && has_row("1 a 1/1 1/1") && text.contains('≥'), "{text}");
    assert!(!text.contains('\u{1b}'));
    sandbox.fails("stats g.pgn --sprt 0,5", 1, &["--player"]);
}

#[test]
fn a_book_can_start_late_and_be_cut_short() {
    let sandbox = sandbox();
    sandbox.write("book.pgn", "1. a3 a6 2. b3 *\n\n1. c3 c6 2. d3 *\n\n1. c3 c6 2. e3 *\n\n1. h3 h6 *\n");
    let openings = |flags: &str| {
        let line =
            "match a b --nodes 9 --max-moves 1 --book book.pgn --no-shuffle --pgn g.pgn --overwrite pgn";
        sandbox.ok(&format!("{line} --book-plies 2 --games 6 {flags}"));
        assert_eq!(sandbox.read("g.pgn").matches("{book}").count(), 12);
        games(&sandbox.read("g.pgn")).iter().map(|game| game[3..4].to_owned()).collect::<String>()
    };
    assert_eq!(openings("--book-start 2"), "cchhaa");
    assert_eq!(openings("--book-start 2 --allow-duplicates"), "cccchh");
    assert_eq!(openings("--book-size 3 --allow-duplicates --next-opening game"), "accacc");
}

#[test]
fn the_lines_of_fastchess_and_cutechess_play_what_they_say() {
    let sandbox = sandbox();
    sandbox.write("book.pgn", "1. a3 a6 *\n\n1. b3 b6 *\n\n1. c3 c6 *\n");
    sandbox.write("engines.json", r#"[{"name": "B", "command": "b", "protocol": "uci", "options": []}]"#);
    // White, the first move and the length of each game.
    let play = |arguments: &str| {
        sandbox.write("g.pgn", "");
        sandbox.ok(&format!(
            "match -engine cmd=a name=A -each nodes=9 -openings file=book.pgn -maxmoves 3 {arguments}"
        ));
        let pgn = sandbox.read("g.pgn");
        let after =
            |start: &'static str| pgn.lines().filter_map(move |line| Some(&line.strip_prefix(start)?[..1]));
        let games = after("[White \"").zip(after("1. ")).zip(after("[PlyCount \""));
        games.map(|((white, first), plies)| format!("{white}{first}{plies}")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(play("-engine cmd=b name=B -rounds 2 -repeat -pgnout file=g.pgn"), "Aa8 Ba8 Ab8 Bb8");
    assert_eq!(play("-engine cmd=b name=B -rounds 3 -games 1 -reverse -pgnout file=g.pgn"), "Ba8 Ab8 Bc8");
    assert_eq!(play("-engine conf=B -rounds 3 -repeat -noswap -wait 1 -pgnout g.pgn"), "Aa6 Aa6 Ab6");
    assert_eq!(
        play("-engine cmd=b name=B -engine cmd=b name=C -rounds 1 -pgnout file=g.pgn"),
        "Aa8 Ba8 Aa8 Ca8 Ba8 Ca8"
    );
    sandbox.fails("match -engine cmd=a -engine cmd=b -each nodes=9 -strict", 2, &["-strict"]);
    sandbox.fails("match -engine cmd=a -engine cmd=b -each nodes=9 -openings file=book.pgn -pgnout file=book.pgn append=false", 1, &["also an input"]);
    assert!(sandbox.read("book.pgn").starts_with("1. a3"));
}
