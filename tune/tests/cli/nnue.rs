//! `tune nnue`, and the choice of eval that it changes.

use std::fs;
use std::process::Stdio;

use serde_json::Value;
use temper_params::{Eval, EvalChoice, ParamSet};

use crate::support::{Sandbox, repo, wait_until};

const TINY: &str = "nnue --data quiet.epd --width 32 --output-buckets 2 --batch 256 --validation 0.2";
const GAMES: &str = "--nodes 200 --verify=0,100 --verify-games 200";

/// The shipped positions, and a hand-written eval in play that is `strong` or prizes the wrong things.
fn sandbox(strong: bool) -> Sandbox {
    let (sandbox, mut set) = (Sandbox::new(), ParamSet::builtin());
    fs::copy(repo("data/quiet.epd"), sandbox.path("quiet.epd")).unwrap();
    set.choice = EvalChoice::of(None);
    set.save(&sandbox.path("params")).unwrap();
    if !strong {
        let values = "[-100, -100, -100, -100, -100]";
        let entry =
            format!(r#""material": {{"mg": {values}, "eg": {values}}}, "tempo": {{"mg": 150, "eg": 150}}"#);
        sandbox.write("params/eval.json", format!(r#"{{"version": 1, "params": {{{entry}}}}}"#));
    }
    sandbox
}

fn in_play(sandbox: &Sandbox) -> Option<Vec<u8>> {
    ParamSet::load(&sandbox.path("params"))
        .unwrap()
        .choice
        .network_in_play()
        .map(|network| network.to_bytes())
}

fn network(result: &Value) -> Vec<u8> {
    fs::read(result["network"].as_str().unwrap()).unwrap()
}

fn failed(result: &Value) -> Vec<&str> {
    let checks = result["checks"].as_array().unwrap().iter();
    checks.filter(|check| check["passed"] == false).map(|check| check["name"].as_str().unwrap()).collect()
}

#[test]
fn a_network_that_wins_is_promoted_and_can_be_restored() {
    let sandbox = sandbox(false);
    let result = sandbox.json(&format!("{TINY} --epochs 1 --finish-epochs 1 {GAMES}"));
    assert!(result["promoted"] == true && result["verify"]["verdict"] == "accepted", "{result}");
    assert_eq!(in_play(&sandbox), Some(network(&result)));
    assert!(result["validation"]["export"]["largest_difference"].as_f64().unwrap() < 1.1);
    assert!(sandbox.read("runs/nnue-0001/report.html").contains("</svg>"));

    let fit = sandbox.ok("texel --data quiet.epd --only material* --scale 174 --skip-games");
    fit.says(&["tune params use hand"]);
    assert_eq!(ParamSet::load(&sandbox.path("runs/texel-0001/new")).unwrap().choice.eval(), Eval::Hand);
    assert!(in_play(&sandbox).is_some());
    for (command, plays) in [("use hand", false), ("use network", true), ("restore runs/nnue-0001", false)] {
        assert_eq!(sandbox.json(&format!("params {command}"))["written"], true);
        assert_eq!(in_play(&sandbox), plays.then(|| network(&result)));
    }
    sandbox.ok("params apply runs/nnue-0001");
    assert_eq!(in_play(&sandbox), Some(network(&result)));
}

#[test]
fn the_gate_refuses_a_bad_network_and_one_without_games() {
    let sandbox = self::sandbox(true);
    let untrained = sandbox.json(&format!("{TINY} --epochs 0 --finish-epochs 1 --rate 0 {GAMES}"));
    assert!(untrained["promoted"] == false && untrained["verify"].is_null());
    assert!(failed(&untrained).contains(&"validation") && failed(&untrained).contains(&"buckets"));
    let timid = sandbox.json(&format!(
        "{TINY} --epochs 1 --rate 0.02 --weight-decay 1 --scale 20 --result-weight 1 --skip-games --force"
    ));
    assert!(timid["promoted"] == false && failed(&timid).contains(&"spread"), "{timid}");
    assert_eq!(in_play(&sandbox), None);

    let sandbox = self::sandbox(false);
    let sound = sandbox.json(&format!("{TINY} --epochs 0 --finish-epochs 1 --skip-games"));
    assert!(sound["promoted"] == false && failed(&sound).is_empty());
    let strong = format!("{},@nodes=2000", repo("params").display());
    let beaten = sandbox.json(&format!("nnue --resume runs/nnue-0001 {GAMES} --opponent {strong}"));
    assert!(beaten["promoted"] == false && failed(&beaten) == ["opponent"], "{beaten}");
    assert_eq!(in_play(&sandbox), None);
    assert_eq!(sandbox.json("nnue --resume runs/nnue-0001 --promote-without-games")["promoted"], true);
}

#[test]
fn threads_resuming_and_a_raised_budget_change_no_weight() {
    let sandbox = sandbox(true);
    let train = "nnue --data quiet.epd --sample 0.3 --width 64 --king-buckets 2 --teach 9000 --huber 0.1 \
                 --rate-decay 0.9 --freeze hidden:1 --skip-games";
    let whole = sandbox.json(&format!("{train} --epochs 4 --threads 1"));
    let half = sandbox.ok(&format!("{train} --epochs 2 --threads 2 --json"));
    assert_ne!(network(&half.says(&["Using the prepared data set"]).json()), network(&whole));
    fs::remove_dir_all(sandbox.path("runs/prepared")).unwrap();
    assert_eq!(network(&sandbox.json("nnue --resume runs/nnue-0002 --epochs 4")), network(&whole));
    sandbox.fails("nnue --resume runs/nnue-0002 --epochs 3", 2, &["can only be raised"]);
    sandbox.fails("nnue --resume runs/nnue-0002 --rate 0.1", 2, &["--rate"]);

    let mut killed = sandbox.command(&format!("{train} --epochs 4")).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the run has begun", || sandbox.path("runs/nnue-0003/settings.json").exists());
    killed.kill().and_then(|()| killed.wait()).unwrap();
    assert_eq!(network(&sandbox.json("nnue --resume runs/nnue-0003")), network(&whole));
}

#[test]
fn training_starts_from_a_file_or_a_run_and_leaves_a_frozen_layer_alone() {
    let sandbox = sandbox(true);
    let once = "--sample 0.3 --epochs 0 --finish-epochs 1 --skip-games";
    let read = |result: &Value| temper_params::network::Network::from_bytes(&network(result)).unwrap();
    let first = read(&sandbox.json(&format!("{TINY} {once}")));
    for start in ["runs/nnue-0001", "runs/nnue-0001/network.nnue"] {
        let next =
            read(&sandbox.json(&format!("{TINY} {once} --start {start} --freeze hidden:1 --rate 0.02")));
        assert!(next.hidden_weights == first.hidden_weights && next.output_weights != first.output_weights);
    }
    sandbox.fails("nnue --data quiet.epd --start runs/nnue-0001 --width 64", 1, &["32×2", "another shape"]);
    sandbox.fails("nnue --data quiet.epd --start current", 1, &["has no network"]);
    sandbox.fails("nnue --data quiet.epd --width 100", 2, &["multiple of 32"]);
    sandbox.fails("nnue --data quiet.epd --validation 0", 1, &["no game was held out"]);
}
