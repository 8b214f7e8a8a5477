//! `tune data generate`

use crate::support::Sandbox;

const QUICK: &str = "data generate --nodes 200 --seed 7";

#[test]
fn a_seed_gives_the_same_file_on_any_threads_resumed_or_not() {
    let sandbox = Sandbox::new();
    let whole = sandbox.json(&format!("{QUICK} --positions 900 --out whole.epd --threads 3"));
    let part = sandbox.json(&format!("{QUICK} --positions 400 --out part.epd --threads 1"));
    let run = part["run"].as_str().unwrap();
    assert_eq!(sandbox.read("part.epd").lines().count(), 400);
    // As after kill -9: more was written than the checkpoint knows of.
    let stored = format!("{run}/positions.epd");
    sandbox.write(&stored, sandbox.read(&stored) + "half a li");
    let resumed = sandbox.json(&format!("data generate --resume {run} --positions 900"));
    assert_eq!(sandbox.read("part.epd"), sandbox.read("whole.epd"));
    assert_eq!([&resumed["games"], &resumed["positions"]], [&whole["games"], &whole["positions"]]);
    assert!(sandbox.read(format!("{run}/report.html")).contains("<svg"));

    let found = sandbox.json("data check whole.epd --strict");
    assert_eq!(["kept", "with_score", "with_game", "not_quiet"].map(|key| &found[key]), [900, 900, 900, 0]);
    assert_eq!(found["warnings"], serde_json::json!([]));
    sandbox.ok("data generate --nodes 200 --seed 8 --positions 900 --out other.epd");
    assert_ne!(sandbox.read("other.epd"), sandbox.read("whole.epd"));
    sandbox.fails(&format!("data generate --resume {run} --nodes 300"), 2, &["cannot resume", "limit"]);
}

#[test]
fn each_kind_of_start_has_its_own_castling() {
    let sandbox = Sandbox::new();
    for (start, has_chess960) in [("chess324", false), ("chess960", true), ("dfrc", true)] {
        sandbox.ok(&format!("{QUICK} --start {start} --random-plies 0 --positions 200 --out {start}.txt"));
        assert_eq!(sandbox.json(&format!("data check {start}.txt"))["chess960"] != 0, has_chess960);
        let text = sandbox.read(format!("{start}.txt"));
        assert!(text.contains("/pppppppp/8/8/") && !text.starts_with("rnbqkbnr/"), "{text}");
    }
}

#[test]
fn a_small_book_gives_no_duplicate_games() {
    let sandbox = Sandbox::new();
    let start = "r3k3/pppp4/8/8/8/8/PPPP4/R3K3 w - - hmvc 0; fmvn 1;";
    sandbox.write("book.epd", start);
    let made = sandbox.json(&format!("{QUICK} --book book.epd --positions 600 --out a.epd"));
    let text = sandbox.read("a.epd");
    let games: std::collections::HashSet<_> =
        text.lines().map(|line| line.split_once(" id ").unwrap().1).collect();
    assert!(text.starts_with(start) && games.len() > 3 && made["games"].as_u64() >= Some(games.len() as u64));
    assert!(sandbox.json("data check a.epd")["duplicates"].as_u64() < Some(120));
    sandbox.fails(
        &format!("{QUICK} --book book.epd --random-plies 0 --out b.epd"),
        1,
        &["duplicates", "--random-plies"],
    );
    sandbox.fails(&format!("{QUICK} --book book.epd --out book.epd"), 1, &["also an input"]);
    sandbox.fails(&format!("{QUICK} --out no/folder.epd"), 1, &["cannot write"]);
    assert!(!sandbox.path("b.epd").exists());
}

#[test]
fn a_stopped_run_leaves_valid_output_and_resumes_exactly() {
    use std::fs;
    use std::process::{Command, Stdio};
    use std::time::Duration;

    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&format!("{QUICK} --positions 100000000 --out stopped.bf"));
    let child = command.stderr(Stdio::piped()).spawn().unwrap();
    let stored = sandbox.path("runs/generate-0001/positions.bf");
    for _ in (0..6000).take_while(|_| !stored.metadata().is_ok_and(|file| file.len() > 0)) {
        std::thread::sleep(Duration::from_millis(10));
    }
    Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap();
    let stopped = child.wait_with_output().unwrap();
    assert_eq!(stopped.status.code(), Some(130));
    assert!(String::from_utf8_lossy(&stopped.stderr).contains("tune data generate --resume"));

    let positions = sandbox.json("data check stopped.bf --strict")["kept"].as_u64().unwrap() + 100;
    sandbox.ok(&format!("data generate --resume runs/generate-0001 --positions {positions}"));
    sandbox.ok(&format!("{QUICK} --positions {positions} --out whole.bf"));
    assert!(fs::read(sandbox.path("stopped.bf")).unwrap() == fs::read(sandbox.path("whole.bf")).unwrap());
}

#[test]
fn the_binary_formats_hold_the_same_games_as_epd() {
    let sandbox = Sandbox::new();
    let generate = |flags: &str| sandbox.json(&format!("{QUICK} --start dfrc {flags}"));
    let as_text = |file: &str| {
        sandbox.ok(&format!("data convert {file} --out - --format bullet --tactical skip")).stdout
    };
    generate("--positions 600 --out a.epd");
    generate("--positions 600 --out a.marlin");
    assert!(as_text("a.marlin") == as_text("a.epd"));

    let whole = generate("--positions 600 --out whole.viri");
    let part = generate("--positions 250 --out part.viri");
    assert_eq!(sandbox.json("data check part.viri --strict")["kept"], 250);
    sandbox.ok(&format!("data generate --resume {} --positions 600", part["run"].as_str().unwrap()));
    let bytes = |file| std::fs::read(sandbox.path(file)).unwrap();
    assert!(bytes("part.viri") == bytes("whole.viri"));
    assert_eq!(bytes("whole.viri").len() as u64, 4 * 600 + 36 * whole["games"].as_u64().unwrap());
    let quiet = as_text("whole.viri");
    assert!(!quiet.is_empty() && as_text("a.epd").starts_with(&quiet));
}

#[test]
fn a_players_tablebase_scores_never_become_labels() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(crate::support::repo("tune/tests/cli/fake_engine.sh"), sandbox.path("fake"))
        .unwrap();
    sandbox.write("start.epd", "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -");
    // It gives White's moves a tablebase win, and Black's a score of 0.
    let player = "./fake,@arg=tablebase";
    sandbox.ok(&format!(
        "{QUICK} --engine {player} --book start.epd --random-plies 0 --positions 4 --out a.epd"
    ));
    let text = sandbox.read("a.epd");
    assert_eq!(
        text.lines().filter(|line| line.contains(" b KQkq ") && line.contains(" ce 0;")).count(),
        4,
        "{text}"
    );
    let relabel = format!("data convert start.epd --relabel {player} --out b.epd");
    sandbox.fails(&relabel, 1, &["no position a score in centipawns"]);
}

#[test]
fn a_random_move_is_left_out_and_the_backward_pass_stops_at_it() {
    let sandbox = Sandbox::new();
    let generate = |flags: &str| sandbox.json(&format!("{QUICK} --explore 0.3 {flags}"));
    let whole = generate("--positions 900 --out whole.viri --threads 3");
    let part = generate("--positions 300 --out part.viri --threads 1");
    let resume = format!("data generate --resume {} --positions 900", part["run"].as_str().unwrap());
    sandbox.fails(&format!("{resume} --explore 0.1"), 2, &["cannot resume", "--explore"]);
    sandbox.ok(&resume);
    let bytes = |file| std::fs::read(sandbox.path(file)).unwrap();
    assert!(bytes("part.viri") == bytes("whole.viri"));
    let stretches = (bytes("whole.viri").len() as u64 - 4 * 900) / 36;
    assert!(stretches > 2 * whole["games"].as_u64().unwrap());

    let lines = |flags: &str| -> Vec<String> {
        sandbox.ok(&format!("data convert whole.viri --out lines.epd {flags}"));
        sandbox.read("lines.epd").lines().map(str::to_owned).collect()
    };
    let (raw, passed) = (lines(""), lines("--backward 0.8"));
    let black_moves = |line: &str| line.contains(" b ");
    // One random move between two positions leaves the same side to move.
    let before_random: Vec<_> = (1..raw.len())
        .filter(|&at| black_moves(&raw[at - 1]) == black_moves(&raw[at]))
        .map(|at| at - 1)
        .collect();
    assert!(before_random.len() > 10 && before_random.iter().all(|&at| raw[at] == passed[at]));
    assert!(raw.iter().zip(&passed).filter(|(raw, passed)| raw != passed).count() > raw.len() / 2);
    sandbox
        .ok("data convert lines.epd --backward 0.8 --out again.epd")
        .says(&["leaves its scores as they are"]);

    let [quiet, unhanging] = ["skip", "skip-hanging"].map(|action| lines(&format!("--tactical {action}")));
    assert!(quiet.len() < unhanging.len() && unhanging.len() < raw.len());
    assert!(quiet.iter().all(|line| unhanging.contains(line)));
}
