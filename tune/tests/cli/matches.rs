//! `tune match`, with our engine in process.

use std::collections::HashSet;
use std::process::{Command, Stdio};
use std::time::Duration;

use rand::Rng;
use serde_json::{Value, json};
use temper_params::ParamSet;
use temper_tune::io::seeds;

use crate::support::{Output, Sandbox};

const COUNTS: [&str; 9] =
    ["games", "distinct_games", "wins", "draws", "losses", "pentanomial", "elo", "elo_error", "llr"];

/// A folder with the built-in parameters in `a`, and with weak search margins in `b`.
pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut params = ParamSet::builtin();
    params.save(&sandbox.path("a")).unwrap();
    params.set("rfp_margin", params.element("rfp_margin").unwrap().min).unwrap();
    params.save(&sandbox.path("b")).unwrap();
    sandbox
}

pub fn counts(result: &Value) -> Vec<&Value> {
    COUNTS.iter().map(|key| result.get(key).unwrap()).collect()
}

/// Each game's moves and result, without tags or comments.
pub fn games(pgn: &str) -> Vec<String> {
    let without_comments = |moves: &str| -> String { moves.split(['{', '}']).step_by(2).collect() };
    let movetexts = pgn.split("\n\n").filter(|part| !part.trim().is_empty() && !part.trim().starts_with('['));
    movetexts.map(|moves| without_comments(moves).split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn the_seed_decides_the_games_on_any_thread_count() {
    let sandbox = sandbox();
    let play = |seed, threads, file| {
        let result = sandbox.json(&format!(
            "match a b --nodes 100 --games 12 --seed {seed} --threads {threads} --pgn {file}"
        ));
        (result, games(&sandbox.read(file)))
    };
    let (one, four, other) = (play(1, 1, "1.pgn"), play(1, 4, "4.pgn"), play(2, 4, "other.pgn"));
    assert_eq!((counts(&one.0), &one.1), (counts(&four.0), &four.1));
    assert_eq!(one.1.len(), 12);
    let openings = |games: &[String]| -> HashSet<_> {
        games.iter().map(|game| game[..game.find("5.").unwrap()].to_owned()).collect()
    };
    assert_eq!(openings(&one.1).len(), 6);
    assert!(openings(&one.1).is_disjoint(&openings(&other.1)));
    assert_eq!(counts(&sandbox.json("stats 1.pgn")), counts(&one.0));
}

#[test]
fn equal_players_draw_every_pair_and_get_no_error_bar() {
    let output = sandbox().ok("match a a --nodes 100 --games 6");
    assert!(
        output.stdout.contains("Elo: 0.00 +/- n/a") && output.stdout.contains("Ptnml(0-2): [0, 0, 3, 0, 0]")
    );
    output.says(&["seed "]);
}

#[test]
fn an_sprt_stops_at_its_first_crossing_and_reports() {
    let sandbox = sandbox();
    let line = "match a,@nodes=600,@name=<new> a,@nodes=20 --sprt -50,50 --seed 1";
    let result = sandbox.json(&format!("{line} --threads 3"));
    assert_eq!(result["verdict"], "accepted");
    let capped =
        sandbox.json(&format!("{line} --threads 1 --games {}", result["games"].as_u64().unwrap() - 2));
    assert_eq!(capped["verdict"], "undecided");
    assert_eq!(counts(&sandbox.json("match --resume runs/match-0002 --games 1000")), counts(&result));
    assert_eq!(sandbox.json("match a,@nodes=20 a,@depth=4 --sprt -50,50 --seed 1")["verdict"], "rejected");

    let page = sandbox.read("runs/match-0001/report.html");
    for part in ["LLR over time", "Elo over time", "Pentanomial", "How games ended", "&lt;new&gt;"] {
        assert!(page.contains(part), "{part}");
    }
    let report: Value = serde_json::from_str(&sandbox.read("runs/match-0001/report.json")).unwrap();
    assert_eq!(counts(&report), counts(&result));
}

#[test]
fn a_gauntlet_estimates_a_rating_that_its_pgn_reproduces() {
    let sandbox = sandbox();
    let result =
        sandbox.json("match a b,@elo=1500 b,@elo=1400,@nodes=60 --nodes 100 --games 16 --seed 1 --pgn g.pgn");
    assert_eq!(
        [&result["games"], &result["opponents"][0]["games"], &result["opponents"][1]["games"]],
        [32, 16, 16]
    );
    let (rating, lead) = (result["rating"].as_f64().unwrap(), result["elo"].as_f64().unwrap());
    assert!(
        (rating - 1450.0 - lead).abs() < 15.0 && result["rating_error"].as_f64().unwrap() > 30.0,
        "{result}"
    );
    let from_pgn = sandbox.json("stats g.pgn");
    assert_eq!((&from_pgn["opponents"], &from_pgn["rating"]), (&result["opponents"], &result["rating"]));
}

#[test]
fn a_short_book_is_not_replayed_without_a_clock() {
    let sandbox = sandbox();
    sandbox.write("book.pgn", "[Event \"?\"]\n\n1. e4 e5 2. Nf3 *\n\n[Event \"?\"]\n\n1. Nf3 e5 2. e4 *\n\n[Event \"?\"]\n\n1. d4 *\n");
    let output =
        sandbox.ok("match a b --nodes 50 --games 200 --book book.pgn --no-shuffle --pgn g.pgn --json");
    assert_eq!(output.says(&["duplicate games", "stopped early"]).json()["games"], 4);
    let played = games(&sandbox.read("g.pgn"));
    assert!(
        played[0].starts_with("1. e4 e5 2. Nf3")
            && played[1].starts_with("1. e4 e5 2. Nf3")
            && played[2].starts_with("1. d4")
    );
}

#[test]
fn chess960_is_recognised_and_written() {
    let sandbox = sandbox();
    sandbox.write(
        "book.epd",
        "\u{feff}# start\r\n\r\n1r2k1r1/pppppppp/8/8/8/8/PPPPPPPP/1R2K1R1 b KQkq - 0 7\r\n",
    );
    let result = sandbox.json("match a b --depth 2 --games 2 --book book.epd --pgn g.pgn --no-adjudication");
    let pgn = sandbox.read("g.pgn");
    assert!(
        pgn.contains("[Variant \"Chess960\"]") && pgn.contains("\n7... ") && !pgn.contains("adjudication"),
        "{pgn}"
    );
    assert_eq!(counts(&sandbox.json("stats g.pgn --strict")), counts(&result));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let sandbox = sandbox();
    sandbox.write("bad.epd", "4k3/8/8/8/8/8/8/R3K3 w - -\n4k3/8/8/8/8/8/8/R3K9 w - -\n");
    sandbox.write("empty.epd", "");
    sandbox.fails("match a", 2, &["two players"]);
    sandbox.fails("match a b --nodes 5 --depth 5", 2, &["--depth"]);
    sandbox.fails("match a b --tc fast", 2, &["8+0.08"]);
    sandbox.fails("match a b b --sprt 0,5", 2, &["two players"]);
    sandbox.fails("match a b --sprt 5,0", 2, &["below"]);
    sandbox.fails("match a b --sprt 0,5 --alpha 1", 2, &["alpha"]);
    sandbox.fails("match a,rfp_margn=5 b", 1, &["rfp_margn", "rfp_margin"]);
    sandbox.fails("match a,rfp_margin=99999 b", 1, &["rfp_margin", "99999"]);
    sandbox.fails("match a,Hash=0 b", 1, &["Hash", "range"]);
    sandbox.fails("match a b --book bad.epd", 1, &["bad.epd, line 2", "--skip-bad"]);
    sandbox.fails("match a b --book empty.epd", 1, &["empty.epd"]);
    sandbox.fails("match a b --book absent.epd", 1, &["absent.epd"]);
    sandbox.fails("match a b --pgn no/such/folder.pgn", 1, &["cannot write"]);
    assert!(!sandbox.path("runs").exists());
    assert_eq!(sandbox.json("match a b --book bad.epd --skip-bad --nodes 20")["games"], 2);
}

#[test]
fn a_resume_keeps_its_own_players_and_refuses_others() {
    let sandbox = sandbox();
    let unbroken = sandbox.json("match a b --nodes 100 --games 8 --seed 3 --pgn whole.pgn");
    sandbox.write("g.pgn", "; an earlier note");
    sandbox.ok("match a b --nodes 100 --games 4 --seed 3 --pgn g.pgn");
    ParamSet::builtin().save(&sandbox.path("b")).unwrap();
    let resume = "--resume runs/match-0002 --games 8";
    sandbox.fails(&format!("match a b {resume}"), 1, &["player b", "rfp_margin has changed"]);
    sandbox.fails(&format!("match {resume} --nodes 200"), 1, &["limit was 100 nodes, and is now 200 nodes"]);
    sandbox.fails(&format!("match {resume} --seed 4"), 1, &["seed"]);

    let settings = sandbox.read("runs/match-0002/settings.json");
    sandbox.write(
        "runs/match-0002/settings.json",
        settings.replace("\"engine_source\": \"", "\"engine_source\": \"0"),
    );
    sandbox.fails(&format!("match {resume}"), 1, &["engine code in this `tune` differs"]);
    sandbox.write("runs/match-0002/settings.json", settings);

    let so_far = sandbox.read("g.pgn");
    sandbox.write("g.pgn", "something else");
    sandbox.fails(&format!("match {resume}"), 1, &["g.pgn no longer starts with"]);
    sandbox.write("g.pgn", so_far);
    assert_eq!(counts(&sandbox.json(&format!("match {resume}"))), counts(&unbroken));
    let resumed = sandbox.read("g.pgn");
    assert_eq!(
        games(resumed.strip_prefix("; an earlier note\n").unwrap()),
        games(&sandbox.read("whole.pgn"))
    );
}

#[test]
fn killed_at_random_moments_and_resumed_it_ends_as_if_unbroken() {
    let sandbox = sandbox();
    let line = "match a b --nodes 300 --games 160 --seed 5";
    let mut stream = seeds::stream(1, 0);
    let mut command = sandbox.command(&format!("{line} --pgn broken.pgn --threads 1"));
    for kill in 0..5 {
        let mut tune = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while !sandbox.path("runs/match-0001/settings.json").exists() {
            assert_eq!(tune.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(2));
        }
        std::thread::sleep(Duration::from_millis(stream.random_range(0..900)));
        tune.kill().unwrap();
        tune.wait().unwrap();
        command = sandbox.command(&format!("match --resume runs/match-0001 --threads {}", 1 + kill % 2));
    }
    let resumed = sandbox.json("match --resume runs/match-0001");
    let unbroken = sandbox.json(&format!("{line} --pgn whole.pgn"));
    assert_eq!(counts(&resumed), counts(&unbroken));
    assert_eq!(games(&sandbox.read("broken.pgn")), games(&sandbox.read("whole.pgn")));
    assert_eq!(counts(&sandbox.json("stats broken.pgn --strict")), counts(&unbroken));
}

const STUB_ENGINE: &str = r#"
fn main() {
    for line in std::io::stdin().lines().map_while(Result::ok) {
        match line.split(' ').next() {
            Some("uci") => println!("uciok"),
            Some("isready") => println!("readyok"),
            Some("go") => println!("bestmove COMMITTED"),
            Some("quit") => return,
            _ => {}
        }
    }
}"#;

#[test]
fn a_revision_is_built_once_aside_from_the_work_tree_and_copied_into_the_run() {
    let sandbox = sandbox();
    let git = |line: &str| {
        let mut git = Command::new("git");
        git.args("-c user.name=t -c user.email=t@example.com -c commit.gpgsign=false".split(' '))
            .args(line.split(' '));
        Output::of(git.current_dir(sandbox.path(""))).with_status(0).stdout
    };
    sandbox.fails("match a git:HEAD", 1, &["inside a checkout"]);
    sandbox.write("Cargo.toml", "[workspace]\nmembers = ['engine']\nresolver = '3'\n");
    let manifest = "[package]\nname = 'temper-engine'\nedition = '2024'\n[[bin]]\nname = 'temper'\npath = '../main.rs'\n";
    sandbox.write("engine/Cargo.toml", manifest);
    sandbox.write("main.rs", STUB_ENGINE);
    git("init -q");
    git("add .");
    git("commit -qm first");
    sandbox.write("main.rs", "work in progress");
    let status = git("status --porcelain");

    sandbox.fails("match a git:nonsense", 1, &["no revision \"nonsense\""]);
    let line = "match a git:HEAD --games 2 --nodes 20 --json";
    assert_eq!(
        sandbox.ok(line).says(&["building HEAD", "illegal move \"committed\""]).json()["wins"],
        json!(2)
    );
    assert!(!sandbox.ok(line).stderr.contains("building"));
    assert_eq!((git("status --porcelain"), sandbox.read("main.rs").as_str()), (status, "work in progress"));

    std::fs::remove_dir_all(sandbox.path(".git/.tune")).unwrap();
    assert_eq!(sandbox.json("match --resume runs/match-0001 --games 4")["wins"], 4);
    git("commit -qam broken");
    sandbox.fails(line, 1, &["the build failed", "work in progress"]);
}
