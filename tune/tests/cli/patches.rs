//! `tune test`, on branches of the example engine.

use std::fs;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::outside_games::{edit, example, git};
use crate::support::{Output, Sandbox, wait_until};

const SPOILT: &str = "S(30, 30), S(30, 30), S(50, 50)";
const QUICK: &str = "--nodes 150 --sprt 0,100 --seed 1 --threads 2";

/// Its main branch undervalues the pieces.
pub fn repository(config: &str) -> Sandbox {
    let sandbox = example(Some(config));
    edit(&sandbox, "eval.c", "S(300, 300), S(300, 300), S(500, 500)", SPOILT);
    for line in ["init -q -b main", "add .", "commit -qm First"] {
        git(&sandbox, line);
    }
    sandbox
}

fn branch(sandbox: &Sandbox, name: &str, message: &str, [file, old, new]: [&str; 3]) {
    git(sandbox, &format!("switch -qc {name} main"));
    edit(sandbox, file, old, new);
    git(sandbox, &format!("commit -qam {message}"));
    git(sandbox, "switch -q main");
}

pub fn with_gain(sandbox: Sandbox) -> Sandbox {
    branch(&sandbox, "gain", "Gain", ["eval.c", SPOILT, "S(300, 300), S(300, 300), S(500, 500)"]);
    sandbox
}

fn column(summary: &Value, key: &str) -> Value {
    summary["tests"].as_array().unwrap().iter().map(|test| test[key].clone()).collect()
}

fn start(sandbox: &Sandbox, line: &str) -> Child {
    sandbox.command(line).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn each_of_five_branches_gets_its_verdict_and_the_repository_stays_as_it_was() {
    let sandbox = with_gain(repository(""));
    branch(&sandbox, "broken", "Broken", ["eval.c", "int evaluate(", "int evaluate(("]);
    branch(&sandbox, "loss", "Loss", ["eval.c", "S(900, 900)", "S(-900, -900)"]);
    branch(&sandbox, "comment", "Comment", ["eval.c", "Pawn to queen.", "From the pawn to the queen."]);
    branch(&sandbox, "wrong", "Wrong -m Bench:~1", ["search.c", "MARGIN 120", "MARGIN 100"]);
    let fork = git(&sandbox, "rev-parse main");
    edit(&sandbox, "search.c", "CAPTURES 4", "CAPTURES 3");
    git(&sandbox, "commit -qam Later");
    let state = || ["status --short", "for-each-ref", "stash list"].map(|line| git(&sandbox, line));
    let before = state();

    let summary = sandbox.json(&format!("test broken gain loss comment wrong {QUICK}"));
    assert_eq!(
        column(&summary, "verdict"),
        json!(["failed", "accepted", "rejected", "identical", "wrong bench"])
    );
    assert_eq!(column(&summary, "base"), json!(vec![fork.trim(); 5]));
    let [broken, gain, loss, comment, wrong] = &summary["tests"].as_array().unwrap()[..] else { panic!() };
    assert!(broken["error"].as_str().unwrap().contains("the build failed"));
    assert!(
        wrong["error"]
            .as_str()
            .unwrap()
            .contains(&format!("`Bench: 1`, but its bench counts {}", wrong["bench"]))
    );
    assert_eq!([&gain["stages"][1]["limit"], &loss["stages"][1]], [&json!("750 nodes"), &Value::Null]);
    assert!(gain["wins"].as_u64() > gain["losses"].as_u64() && gain["llr"].as_f64() > Some(2.9));
    assert!(
        comment["games"] == 0
            && comment["bench"] == comment["base_bench"]
            && comment["speed"]["error"].is_f64()
    );
    assert_eq!(state(), before);

    let block = format!("SPRT (normalized): accepted\n\nBench: {}\n", gain["bench"]);
    sandbox.ok("test --resume runs/test-0001").prints(&[
        "== gain: accepted",
        &block,
        "No functional change.",
    ]);
    assert!(sandbox.read("runs/test-0001/report.html").contains("LLR"));
    git(&sandbox, "switch -q gain");
    git(&sandbox, &format!("commit -q --amend -m Gain -m Bench:~{}", gain["bench"]));
    assert_eq!(sandbox.json(&format!("test HEAD {QUICK} --games 2"))["tests"][0]["verdict"], "undecided");
    assert_eq!(sandbox.json("test --resume runs/test-0002 --games 200")["tests"][0]["verdict"], "accepted");
}

#[test]
fn a_kill_loses_no_game_that_has_ended() {
    let (sandbox, elsewhere) = (repository(""), Sandbox::new());
    // One line for each game that the new side begins.
    let log = elsewhere.write("begun", "");
    let logged = format!(
        "if (!strncmp(line, \"go nodes 150\", 12) && is_fresh) is_fresh = 0, system(\"echo >>{}\");\n\
         is_fresh |= !strncmp(line, \"ucinewgame\", 10);\nfflush(stdout);",
        log.display()
    );
    edit(&sandbox, "main.c", "fflush(stdout);", &logged);
    edit(&sandbox, "main.c", "Board board = {0};", "Board board = {0};\nint is_fresh = 0;");
    // This changes the bench, so no time goes to asking whether the sides are identical.
    edit(&sandbox, "search.c", "CAPTURES 4", "CAPTURES 3");
    let line = "test --nodes 150 --games 12 --seed 1 --threads 1 --json";
    let begun = || elsewhere.read("begun").len();
    let whole = Output::of(&mut sandbox.command(line)).with_status(0).json();
    assert_eq!(begun(), 12);

    let mut running = start(&sandbox, &format!("{line} --wait 300"));
    let ended = || sandbox.path("runs/test-0002/tests/1/short/uncounted/4.json").exists();
    wait_until("half of the third pair has ended", ended);
    running.kill().and_then(|()| running.wait()).unwrap();
    let unfinished = begun() - 12 - 5;
    // The working tree is the test's own copy by now.
    git(&sandbox, "checkout -q .");
    let resumed = sandbox.json("test --resume runs/test-0002");
    assert_eq!(column(&resumed, "pentanomial"), column(&whole, "pentanomial"));
    assert_eq!((begun(), &resumed["tests"][0]["games"]), (24 + unfinished, &json!(12)));
}

#[test]
fn a_second_command_joins_the_queue_with_its_own_preset() {
    let sandbox = with_gain(repository("[test.quick]\nsprt = [-3, 1]\ntc = '0.2+0.002'\ngames = 2"));
    let hold = Sandbox::new();
    let wait = format!("'until [ -e {} ]; do sleep 0.05; done; make", hold.path("go").display());
    edit(&sandbox, "tune.toml", "'make", &wait);
    let running = start(&sandbox, "test --json");
    wait_until("the queue runs", || sandbox.path("runs/test-0001/status.json").exists());
    let joined = sandbox.json("test gain --preset quick");
    assert_eq!(column(&joined, "verdict"), json!([null, null]));
    wait_until("the page shows both", || sandbox.read("runs/test-0001/report.html").contains("gain"));
    hold.write("go", "");
    let summary = Output::awaited(running).with_status(0).json();
    assert_eq!(column(&summary, "name"), json!(["working tree", "gain"]));
    assert_eq!(column(&summary, "verdict"), json!(["identical", "undecided"]));
    assert_eq!(
        (&summary["tests"][1]["sprt"]["elo0"], &summary["tests"][1]["games"]),
        (&json!(-3.0), &json!(2))
    );
    assert!(!sandbox.path("runs/test-0002").exists());
}

#[test]
fn a_test_that_cannot_be_is_refused_before_any_build() {
    let sandbox = repository("[test.odd]\ntc = 'fast'");
    sandbox.fails("test absent", 1, &["no revision \"absent\""]);
    sandbox.fails("test main", 1, &["no earlier commit", "--base"]);
    sandbox.fails("test --preset gian", 1, &["gain, odd, simplification"]);
    sandbox.fails("test --preset odd", 1, &["[test.odd] in tune.toml", "\"fast\""]);
    fs::remove_dir_all(sandbox.path(".git")).unwrap();
    sandbox.fails("test", 1, &["inside a checkout"]);
    assert!(!sandbox.path("runs").exists() && !sandbox.path(".tune").exists());
}
