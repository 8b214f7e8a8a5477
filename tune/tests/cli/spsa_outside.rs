//! `tune spsa --engine`, mostly with `spsa_engine.sh`.

use serde_json::json;

use crate::support::{Sandbox, repo};

const TUNE: &str =
    "spsa --engine ./shuffler --book book.epd --iterations 4 --nodes 2500 --pairs 1 --seed 1 --threads 1";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(repo("tune/tests/cli/spsa_engine.sh"), sandbox.path("shuffler")).unwrap();
    let line = |pawns| format!("rnbqkbnr/{pawns}/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -\n");
    sandbox.write("book.epd", ["1ppppppp", "p1pppppp", "pp1ppppp", "pppppppp"].map(line).concat());
    sandbox
}

fn values_sent(sandbox: &Sandbox, option: &str) -> Vec<f64> {
    let (log, prefix) = (sandbox.read("options.log"), format!("{option} value "));
    log.lines().filter_map(|line| line.strip_prefix(&prefix)?.parse().ok()).collect()
}

#[test]
fn the_result_has_the_format_that_went_in() {
    // Every game is drawn, so nothing moves.
    for (config, result) in [
        ("Rfp Margin,80,20,180,9,0.002\nUnused,7,0,10,1,0.002\nFactor,0.5,0.0,2.0,0.1,0.002\n", "result.txt"),
        ("Rfp Margin, int, 80, 20, 180, 9, 0.002\nFactor, float, 0.5, 0.0, 2.0, 0.1, 0.002\n", "result.txt"),
        (
            "{\n    \"Rfp Margin\": {\"value\": 80, \"min_value\": 20, \"max_value\": 180, \"step\": 9},\n    \
             \"Factor\": {\"value\": 0.5, \"min_value\": 0.0, \"max_value\": 2.0, \"step\": 0.1}\n}\n",
            "result.json",
        ),
    ] {
        let sandbox = sandbox();
        sandbox.write("settings", config);
        let summary = sandbox.json(&format!("{TUNE} --config settings"));
        assert_eq!(summary["values"], json!({"Rfp Margin": 80, "Factor": 0.5}));
        assert_eq!((&summary["games"], &summary["written"]), (&json!(8), &json!(false)));
        assert_eq!(sandbox.read(format!("runs/spsa-0001/{result}")), config);
        assert!(values_sent(&sandbox, "Rfp Margin").iter().all(|value| (20.0..=180.0).contains(value)));
        assert!(values_sent(&sandbox, "Factor").iter().any(|value| (0.01..0.49).contains(value)));
        assert!(!sandbox.path("params").exists());
    }
}

#[test]
fn spin_options_give_their_own_ranges_and_idle_ones_are_left_out() {
    let sandbox = sandbox();
    let output = sandbox.ok(&format!("{TUNE} --only * --json"));
    output.says(&["Hash is set-up", "seldom or never change a search at 2,500 nodes: Unused"]);
    assert_eq!(output.json()["values"], json!({"Rfp Margin": 75, "RfpDepth": 3}));
    assert!(
        sandbox.read("runs/spsa-0001/result.txt").starts_with("Rfp Margin, int, 75, 0, 200, 10, 0.002\n")
    );
    let played =
        sandbox.json("match runs/spsa-0001/new runs/spsa-0001/old,RfpDepth=1 --book book.epd --games 2");
    assert_eq!((&played["draws"], values_sent(&sandbox, "RfpDepth").contains(&1.0)), (&json!(2), true));
    sandbox.fails(TUNE, 2, &["--config", "--only"]);
    sandbox.fails(&format!("{TUNE} --only RfpDeph"), 1, &["the nearest name is RfpDepth"]);
    sandbox.fails(&format!("{TUNE} --only Unused"), 1, &["nothing is left to tune"]);
}

#[test]
fn a_config_that_does_not_fit_the_engine_is_refused_before_any_game() {
    let sandbox = sandbox();
    for (line, cause) in [
        ("RfpDeph, int, 3, 1, 8, 1, 0.002", "the nearest is \"RfpDepth\""),
        ("RfpDepth, int, 3, 1, 9, 1, 0.002", "wider than the engine's"),
        ("RfpDepth, float, 3, 1, 8, 1, 0.002", "only integers"),
        ("Ponder, int, 0, 0, 1, 1, 0.002", "does not take a number"),
    ] {
        sandbox.write("settings", format!("# margins\n{line}\n"));
        sandbox.fails(&format!("{TUNE} --config settings"), 1, &["settings, line 2", cause]);
    }
    sandbox.write("settings", "RfpDepth, 3\n");
    sandbox.fails(&format!("{TUNE} --config settings"), 1, &["no ranges"]);
    sandbox.fails("spsa --engine ./absent --only *", 1, &["./absent"]);
    sandbox.fails("spsa --engine false --only *", 1, &["false", "status"]);
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn an_integer_with_a_tiny_probe_gets_a_notice() {
    let sandbox = sandbox();
    sandbox.write("settings", "RfpDepth,3,1,8,0.2,0.002\n");
    let output = sandbox.ok(&format!("{TUNE} --config settings --schedule classic"));
    output.says(&["RfpDepth is an integer with a probe size of 0.2"]);
    assert!(values_sent(&sandbox, "RfpDepth").iter().any(|depth| [2.0, 4.0].contains(depth)));
}

#[test]
fn many_forfeits_stop_the_run() {
    let sandbox = sandbox();
    sandbox.write("crash", "");
    let line = TUNE.replace("--iterations 4", "--iterations 16");
    sandbox.fails(&format!("{line} --only Rfp?Margin"), 1, &["too many forfeits", "is saved in"]);
}

#[test]
fn a_resume_with_another_engine_or_config_is_refused() {
    let sandbox = sandbox();
    sandbox.write("settings", "RfpDepth,3,1,8,1,0.002\n");
    sandbox.ok(&format!("{TUNE} --config settings"));
    sandbox.ok(&format!("{TUNE} --config settings --resume runs/spsa-0001"));
    sandbox.write("other", "#!/bin/sh\n");
    sandbox.fails("spsa --resume runs/spsa-0001 --engine ./other", 1, &["other differs"]);
    sandbox.write("settings", "RfpDepth,4,1,8,1,0.002\n");
    sandbox.fails("spsa --resume runs/spsa-0001", 1, &["settings has changed"]);
}

#[test]
#[ignore = "needs Debian's toga2 and glaurung"]
fn engines_from_debian_are_tuned_or_refused_for_their_limit() {
    let sandbox = Sandbox::new();
    sandbox.fails(
        "spsa --engine /usr/games/toga2 --only Material --nodes 5000",
        1,
        &["does not obey", "--tc"],
    );
    let summary = sandbox
        .json("spsa --engine /usr/games/glaurung --only Mobility* --depth 1 --games 8 --seed 1 --skip-games");
    assert_eq!((summary["values"].as_object().unwrap().len(), &summary["forfeits"]), (2, &json!(0)));
}
