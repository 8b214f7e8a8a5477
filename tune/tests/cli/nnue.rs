//! `tune nnue`, and the choice of eval that it changes.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::Value;
use temper_engine::internal::board::Position;
use temper_engine::internal::nnue::Accumulators;
use temper_params::network::Network;
use temper_params::{Eval, EvalChoice, ParamSet};

use crate::support::{Output, Sandbox, repo, wait_until};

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

fn training_setting(sandbox: &Sandbox, result: &Value, key: &str) -> f64 {
    let file = format!("{}/settings.json", result["run"].as_str().unwrap());
    let settings: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
    settings["settings"]["training"][key].as_f64().unwrap()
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
    assert!(fit.says(&["will not be in play"]).stdout.trim_end().ends_with("`tune params use hand`."));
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
fn a_bad_network_is_refused_and_skip_games_promotes_a_sound_one() {
    let sandbox = self::sandbox(true);
    let untrained = sandbox.json(&format!("{TINY} --epochs 0 --finish-epochs 1 --rate 0 {GAMES}"));
    assert!(untrained["promoted"] == false && untrained["verify"].is_null());
    assert!(failed(&untrained).contains(&"validation") && failed(&untrained).contains(&"buckets"));
    let timid = sandbox.json(&format!(
        "{TINY} --epochs 1 --rate 0.02 --weight-decay 1 --scale 20 --result-weight 1 --skip-games"
    ));
    assert!(timid["promoted"] == false && failed(&timid).contains(&"spread"), "{timid}");
    assert_eq!(in_play(&sandbox), None);

    let sandbox = self::sandbox(false);
    let sound = sandbox.json(&format!("{TINY} --epochs 0 --finish-epochs 1 --skip-games --no-promote"));
    assert!(sound["promoted"] == false && failed(&sound).is_empty());
    assert_eq!(in_play(&sandbox), None);
    assert_eq!(sandbox.json(&format!("{TINY} --epochs 0 --finish-epochs 1 --skip-games"))["promoted"], true);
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
fn the_usual_rate_falls_with_what_the_start_has_learnt() {
    let sandbox = sandbox(true);
    let train = |flags: &str| {
        let result = sandbox.json(&format!("{TINY} --epochs 0 --finish-epochs 1 --skip-games {flags}"));
        let learnt_from = Network::from_bytes(&network(&result)).unwrap().learnt_from.unwrap();
        let rate = training_setting(&sandbox, &result, "rate");
        (result["positions"].as_f64().unwrap(), learnt_from as f64, rate)
    };
    let is_near = |rate: f64, wanted: f64| (rate / wanted - 1.0).abs() < 1e-5;
    let (known, learnt_from, rate) = train("--sample 0.3");
    assert!(learnt_from == known && is_near(rate, 0.001));
    for start in ["runs/nnue-0001", "runs/nnue-0001/network.nnue"] {
        let (new, learnt_from, rate) = train(&format!("--sample 0.1 --start {start}"));
        assert!(learnt_from == known && is_near(rate, 0.001 * new / (new + known)), "{rate}");
    }
    assert!(is_near(train("--sample 0.1 --start runs/nnue-0001 --rate 0.001").2, 0.001));
}

#[test]
fn a_well_trained_start_is_only_refined_unless_the_flags_say_otherwise() {
    let sandbox = sandbox(true);
    let first = sandbox.json(&format!("{TINY} --epochs 0 --finish-epochs 1 --no-write --skip-games"));
    let recipe = |known: u64, flags: &str| {
        let start = Network { learnt_from: Some(known), ..Network::from_bytes(&network(&first)).unwrap() };
        sandbox.write("start.nnue", start.to_bytes());
        let line =
            format!("nnue --data quiet.epd --sample 0.1 --start start.nnue --no-write --skip-games {flags}");
        let result = sandbox.json(&line);
        let number = |key: &str| training_setting(&sandbox, &result, key) as f32;
        let new = result["positions"].as_f64().unwrap() as f32;
        let percent_of_rate = (100.0 * number("rate") / (0.001 * new / (new + known as f32))).round();
        [number("epochs"), number("batch"), number("weight_decay"), percent_of_rate]
    };
    assert_eq!(recipe(1_000_000, ""), [4.0, 2048.0, 0.01, 100.0]);
    assert_eq!(recipe(50_000_000, ""), [0.0, 8192.0, 0.2, 25.0]);
    assert_eq!(recipe(50_000_000, "--epochs 1 --batch 512 --weight-decay 0"), [1.0, 512.0, 0.0, 25.0]);
}

#[test]
fn training_starts_from_a_file_or_a_run_and_leaves_a_frozen_layer_alone() {
    let sandbox = sandbox(true);
    let once = "--sample 0.3 --epochs 0 --finish-epochs 1 --skip-games";
    let read = |result: &Value| Network::from_bytes(&network(result)).unwrap();
    let first = read(&sandbox.json(&format!("{TINY} {once}")));
    for start in ["runs/nnue-0001", "runs/nnue-0001/network.nnue"] {
        let next =
            read(&sandbox.json(&format!("{TINY} {once} --start {start} --freeze hidden:1 --rate 0.02")));
        assert!(next.hidden_weights == first.hidden_weights && next.output_weights != first.output_weights);
    }
    let from_first = "nnue --data quiet.epd --start runs/nnue-0001";
    assert_eq!(read(&sandbox.json(&format!("{from_first} --width 64 {once}"))).shape.width, 64);
    sandbox.fails(&format!("{from_first} --output-buckets 4"), 1, &["32×2", "another shape"]);
    sandbox.fails("nnue --data quiet.epd --start current", 1, &["has no network"]);
    sandbox.fails("nnue --data quiet.epd --width 100", 2, &["multiple of 32"]);
    sandbox.fails("nnue --data quiet.epd --validation 0", 1, &["no game was held out"]);
}

#[test]
fn on_a_ladder_both_evals_meet_every_opponent_and_a_better_score_is_no_veto() {
    let sandbox = sandbox(false);
    let levels = [20, 200].map(|nodes| format!("{},@nodes={nodes}", repo("params").display())).join(" ");
    let ladder = format!("{GAMES} --opponent {levels} --opponent-games 10");
    let result = sandbox.json(&format!("{TINY} --epochs 1 --finish-epochs 1 {ladder}"));
    let points = |row: &Value| ["new", "old"].map(|side| row[side].as_f64().unwrap());
    let [new, old] = points(&result["ladder"]["total"]);
    assert!(new > old && result["promoted"] == true, "{result}");
    let rows = result["ladder"]["opponents"].as_array().unwrap();
    assert!(rows.len() == 2 && rows.iter().all(|row| row["games"] == 10), "{rows:?}");
    assert_eq!(sandbox.json("nnue --resume runs/nnue-0001")["ladder"], result["ladder"]);
    assert!(!sandbox.path("runs/nnue-0001/ladder/new-1").exists(), "the games were played again");
}

#[test]
fn halfka_goes_through_its_stages_on_any_threads_and_plays() {
    let sandbox = sandbox(true);
    let train = "nnue --data quiet.epd --sample 0.1 --architecture halfka --threats --width 64 --batch 256 --rate 0.003 \
                 --threat-epochs 1 --finish-epochs 1 --bucket-weighting --calibrate-output --skip-games";
    let whole = sandbox.json(&format!("{train} --epochs 1 --threads 1"));
    let stages: Vec<_> = whole["stages"].as_array().unwrap().iter().map(|stage| &stage["stage"]).collect();
    assert_eq!(stages, ["piece-square 1", "stacks 1", "epoch 1", "threats 1", "finish 1"]);
    let loss = |stage: usize| whole["stages"][stage]["train_loss"].as_f64().unwrap();
    assert!(
        loss(4) < loss(0) && whole["calibration"].is_f64() && !failed(&whole).contains(&"export"),
        "{whole}"
    );
    sandbox.ok(&format!("{train} --epochs 0 --threads 2"));
    assert!(network(&sandbox.json("nnue --resume runs/nnue-0002 --epochs 1")) == network(&whole));
    assert_eq!(sandbox.json("match runs/nnue-0001/new runs/nnue-0001/old --games 2 --nodes 50")["games"], 2);
    sandbox.fails(
        "params export --format bullet --from runs/nnue-0001 --out x.bin",
        1,
        &["--architecture simple"],
    );
    for (flags, phrase) in [
        ("--threats --architecture simple", "not for --architecture simple"),
        ("--threats --width 32", "at least 64"),
        ("--threats --threat-epochs 1", "lacks"),
        ("--architecture halfka --output-buckets 2", "sets these buckets"),
        ("--architecture simple --king-buckets 2", "sets these buckets"),
        ("--architecture halfka --width 2048", "up to 1024"),
        ("--stack-epochs 1", "lacks"),
    ] {
        sandbox.fails(&format!("nnue --data quiet.epd {flags}"), 2, &[phrase]);
    }
}

#[test]
fn a_simple_network_goes_to_the_c_reader_of_the_docs_and_comes_back() {
    let sandbox = sandbox(true);
    let docs = fs::read_to_string(repo("docs/networks.md")).unwrap();
    sandbox.write("reader.c", docs.split("```c\n").nth(1).unwrap().split("```").next().unwrap());
    let fen = |line: &str| line.split(' ').take(4).collect::<Vec<_>>().join(" ") + "\n";
    let fens: String = sandbox.read("quiet.epd").lines().step_by(50).map(fen).collect();
    let assert_read_alike = |file: &str, width: usize, buckets: usize| {
        let flags = format!("-Wall -Wextra -Werror -std=c99 -DH={width} -DB={buckets} reader.c -o reader");
        Output::of(Command::new("cc").args(flags.split(' ')).current_dir(sandbox.path(""))).with_status(0);
        let input = fs::File::open(sandbox.write("fens", &fens)).unwrap();
        let read = Output::of(Command::new(sandbox.path("reader")).arg(sandbox.path(file)).stdin(input));
        let mut engine = Accumulators::new(Network::from_bytes(&in_play(&sandbox).unwrap()).unwrap().into());
        let eval = |fen| format!("{}\n", engine.evaluate(&Position::from_fen(fen).unwrap(), 0));
        assert!(read.with_status(0).stdout == fens.lines().map(eval).collect::<String>(), "{file}");
    };
    for (buckets, flag) in [(1, ""), (5, "--output-buckets 5")] {
        let train =
            "nnue --data quiet.epd --architecture simple --width 32 --sample 0.2 --batch 64 --epochs 0";
        let trained = sandbox.json(&format!("{train} {flag} --skip-games"));
        sandbox.ok(&format!(
            "params export --format bullet --from {} --out net.bin",
            trained["run"].as_str().unwrap()
        ));
        assert_eq!(sandbox.json("params import net.bin")["written"], true);
        let weights = Network { learnt_from: None, ..Network::from_bytes(&network(&trained)).unwrap() };
        assert!(in_play(&sandbox) == Some(weights.to_bytes()));
        assert_read_alike("net.bin", 32, buckets);
    }

    // As bullet saves one: 16 units, and its name as the padding.
    let weights = (0..771 * 16 + 1).flat_map(|at: i32| ((at * at % 101 - 50) as i16).to_le_bytes());
    let file: Vec<u8> = weights.chain(b"bullet".iter().copied().cycle().take(30)).collect();
    sandbox.write("quantised.bin", &file);
    let imported = sandbox.ok("params import quantised.bin --json");
    let imported = imported.says(&["Nothing was written", "do not follow the material"]).json();
    sandbox.ok(&format!("params apply {}", imported["run"].as_str().unwrap()));
    assert_read_alike("quantised.bin", 16, 1);
    sandbox.write("cut.bin", &file[..file.len() - 100]);
    sandbox.fails("params import cut.bin", 1, &["cut.bin", "its length"]);
    sandbox.fails("params export --format bullet", 2, &["--out"]);
}

#[test]
fn a_training_whose_first_checkpoint_fails_can_be_resumed() {
    let sandbox = sandbox(true);
    // The checkpoint has three floats for each weight, so it is the one file of the run that passes this limit.
    let train = "nnue --data quiet.epd --width 256 --sample 0.05 --epochs 0 --finish-epochs 1 --skip-games --no-write";
    let limited = format!("trap '' XFSZ; ulimit -f 2000; exec \"$0\" {train}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &limited, env!("CARGO_BIN_EXE_tune")]).current_dir(sandbox.path(""));
    Output::of(&mut shell).with_status(1).says(&["checkpoint.bin"]);
    assert!(network(&sandbox.json("nnue --resume runs/nnue-0001")) == network(&sandbox.json(train)));
}
