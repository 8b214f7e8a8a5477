//! `tune spsa` on our own engine.

use std::process::{Child, Stdio};

use serde_json::{Value, json};
use temper_params::{Eval, ParamSet};

use crate::support::{Sandbox, wait_until};

const RUN: &str = "runs/spsa-0001";
const QUICK: &str = "spsa --nodes 60 --pairs 1 --in-flight 4 --seed 1";

/// An engine that gives its queen away, and settings with room to learn better.
fn spoilt() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut set = ParamSet::builtin();
    set.choice = set.choice.switched_to(Eval::Hand);
    for name in ["material[4].mg", "material[4].eg"] {
        set.set(name, 0).unwrap();
    }
    set.save(&sandbox.path("params")).unwrap();
    sandbox.write("queen.txt", "material[4].mg,0,-200,1400,200,0.02\nmaterial[4].eg,0,-200,1400,200,0.02\n");
    sandbox
}

fn on_disk(sandbox: &Sandbox, dir: &str) -> ParamSet {
    ParamSet::load(&sandbox.path(dir)).unwrap()
}

/// Starts a run, and waits for a checkpoint with a few iterations in it.
fn started(sandbox: &Sandbox, line: &str) -> Child {
    let child = sandbox.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("a checkpoint has come", || iterations_saved(sandbox) > 0);
    child
}

fn iterations_saved(sandbox: &Sandbox) -> u64 {
    let Ok(text) = std::fs::read_to_string(sandbox.path(RUN).join("checkpoint.json")) else { return 0 };
    serde_json::from_str::<Value>(&text).unwrap()["state"]["optimizer"]["done"].as_u64().unwrap()
}

#[test]
fn a_spoilt_weight_is_repaired_written_back_and_reported() {
    let sandbox = spoilt();
    let output = sandbox.ok(&format!("{QUICK} --config queen.txt --games 400 --verify=0,100 --json"));
    output.says(&["200 iterations of 2 games at 60 nodes: 400 games on", "Time: about", "The smallest gain"]);
    let summary = output.json();
    assert_eq!([&summary["iterations"], &summary["games"]], [200, 400]);
    assert_eq!((&summary["verify"]["verdict"], &summary["written"]), (&json!("accepted"), &json!(true)));
    let (old, new) = (on_disk(&sandbox, "runs/spsa-0001/old"), on_disk(&sandbox, "params"));
    assert_eq!(new, on_disk(&sandbox, "runs/spsa-0001/new"));
    assert_eq!(old.changes_to(&new).len(), 2);
    assert_eq!(summary["values"]["material[4].mg"], new.get("material[4].mg").unwrap());
    assert!(new.get("material[4].mg") > Some(200), "{summary}");

    let page = sandbox.read("runs/spsa-0001/report.html");
    assert_eq!((page.matches("<svg").count(), page.matches("<polygon").count()), (2, 2));
    assert!(page.contains(&format!("scored {:+.1} ", summary["elo"].as_f64().unwrap())));
    assert!(page.contains(&format!("Elo in {} games at 60 nodes", summary["verify"]["games"])));
    assert!(sandbox.read("runs/spsa-0001/report.json").contains("\"limit\": \"60 nodes\""));
}

#[test]
fn killed_and_resumed_on_any_thread_count_it_ends_like_an_unbroken_run() {
    let line = format!("{QUICK} --config queen.txt --iterations 100 --skip-games");
    let unbroken = spoilt().json(&format!("{line} --threads 2"));
    assert_ne!(unbroken["parameters"][0]["found"], 0.0);
    for (before, after) in [(1, 1), (2, 1), (1, 2)] {
        let sandbox = spoilt();
        let mut child = started(&sandbox, &format!("{line} --threads {before}"));
        child.kill().unwrap();
        child.wait().unwrap();
        let resumed = sandbox.json(&format!("spsa --resume {RUN} --threads {after}"));
        for key in ["games", "values", "parameters"] {
            assert_eq!(resumed[key], unbroken[key]);
        }
    }
}

#[test]
fn sigterm_saves_and_leaves_the_parameters_alone() {
    let sandbox = spoilt();
    let before = on_disk(&sandbox, "params");
    let mut child = started(&sandbox, &format!("{QUICK} --config queen.txt --iterations 1000000"));
    sandbox.fails(&format!("spsa --resume {RUN}"), 1, &["in use"]);
    crate::support::signal("TERM", child.id());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(sandbox.read("runs/spsa-0001/report.html").contains("unfinished"));
    assert_eq!(on_disk(&sandbox, "params"), before);
}

#[test]
fn a_resume_may_raise_the_budget_and_change_nothing_else() {
    let sandbox = spoilt();
    let first =
        sandbox.json(&format!("{QUICK} --config queen.txt --schedule classic --iterations 15 --force"));
    for (flags, what) in [
        ("--pairs 3", "--pairs was 1, and is now 3"),
        ("--nodes 70", "60 nodes"),
        ("--only tempo", "--only"),
        ("--schedule auto", "--schedule"),
        ("--iterations 5", "only be raised"),
    ] {
        sandbox.fails(&format!("spsa --resume {RUN} {flags}"), 1, &["cannot resume", what]);
    }
    let second = sandbox.json(&format!("spsa --resume {RUN} --iterations 30 --skip-games"));
    assert_eq!([&first["written"], &second["written"]], [true; 2]);
    assert_ne!(first["values"], second["values"]);
    assert_eq!(on_disk(&sandbox, "params"), on_disk(&sandbox, "runs/spsa-0001/new"));
    sandbox.ok(&format!("params restore {RUN}"));
    assert_eq!(on_disk(&sandbox, "params").get("material[4].mg"), Some(0));
}

#[test]
fn guards_withhold_the_write_without_failing() {
    let sandbox = spoilt();
    let before = on_disk(&sandbox, "params");
    let line = format!("{QUICK} --config queen.txt --schedule classic --iterations 10");
    let output = sandbox.ok(&format!("{line} --no-write --skip-games"));
    output.prints(&["tune params apply", "are untested"]);
    sandbox.ok(&format!("{line} --verify --verify-games 4")).prints(&["Undecided", "--verify-games 8"]);
    assert_eq!(on_disk(&sandbox, "params"), before);
    assert_eq!(sandbox.json("spsa --resume runs/spsa-0002 --force")["written"], true);
    assert_ne!(on_disk(&sandbox, "params"), before);
}

#[test]
fn time_management_is_left_out_at_fixed_nodes() {
    let summary = Sandbox::new()
        .json("spsa --only time_* rfp_margin tempo --nodes 300 --iterations 1 --seed 1 --skip-games");
    let tuned: Vec<_> = summary["values"].as_object().unwrap().keys().collect();
    assert_eq!(tuned, ["tempo.mg", "tempo.eg", "rfp_margin"]);
    assert!(summary["left_out"].as_array().unwrap().contains(&json!("time_soft")));
}

#[test]
fn a_budget_in_hours_ends_by_itself() {
    let summary = spoilt().json(&format!("{QUICK} --config queen.txt --hours 0.00005 --skip-games"));
    assert_eq!(summary["finished"], true);
    assert_eq!(summary["games"], 2 * summary["iterations"].as_u64().unwrap());
}

#[test]
fn mistakes_are_refused_before_a_run_begins() {
    let sandbox = spoilt();
    sandbox.write("two.epd", "4k3/pppp4/8/8/8/8/PPPP4/3QK3 w - -\n3qk3/pppp4/8/8/8/8/PPPP4/4K3 w - -\n");
    sandbox.write("wide.txt", "rfp_margin,70,-5000,5000,9,0.002\n");
    for (flags, status, cause) in [
        ("--only rfp_margn", 1, "the nearest name is rfp_margin"),
        ("--config wide.txt", 1, "outside its range"),
        ("--config absent.txt", 1, "absent.txt"),
        ("--config queen.txt --book two.epd --iterations 100", 1, "duplicate games"),
        ("--config queen.txt --games 1", 1, "one iteration"),
        ("--iterations 0", 2, "--iterations"),
        ("--hours 1 --games 10", 2, "cannot be used with"),
        ("--resume params", 1, "not a run folder"),
    ] {
        sandbox.fails(&format!("{QUICK} {flags}"), status, &[cause]);
    }
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn on_a_clock_time_is_tuned_and_what_acts_only_deeper_is_left_out() {
    let summary = Sandbox::new().json(
        "spsa --only time_soft rfp_margin nmp_verify_depth --tc 0.07+0.001 --iterations 1 --skip-games",
    );
    assert_eq!(
        summary["values"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["rfp_margin", "time_soft"]
    );
    let usual = Sandbox::new().json("spsa --only time_soft --iterations 1 --skip-games");
    assert_eq!((&usual["limit"], &usual["games"]), (&json!("0.1+0.001 s"), &json!(4)));
}
