//! A network for another engine: the code that is written in each language, and an engine's own layout.

use std::fs;

use serde_json::Value;

use crate::outside_games::{edit, example};
use crate::support::{Sandbox, repo};

fn with_program(file: &str, config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(file, fs::read(repo("tune/tests/cli/boards").join(file)).unwrap());
    sandbox.write("tune.toml", config);
    sandbox
}

/// One short training.
fn train(sandbox: &Sandbox, flags: &str) -> Value {
    let data = repo("data/quiet.epd");
    sandbox.json(&format!("nnue --data {} --sample 0.2 --epochs 0 --finish-epochs 1 {flags}", data.display()))
}

/// The run has compared the trainer with its file, and the built engine with that file. Both gaps come to under 1.
fn assert_engine_agrees_with_trainer(run: &Value) {
    assert!(run["validation"]["export"]["largest_difference"].as_f64().unwrap() < 0.1, "{run}");
    assert_eq!(run["proof"], "the engine's evals are within 0 of ours in 10,000 positions");
}

/// Each program keeps a mailbox and bitboards. The call is guessed with one of them, and then changed to the other.
fn try_language(sandbox: &Sandbox, file: &str) {
    let (original, setup) = (sandbox.read(file), sandbox.json("init --network")["network_setup"].clone());
    let lines = setup["call"]
        .as_array()
        .unwrap()
        .iter()
        .map(|hook| hook["add"].as_str().unwrap().trim().lines().count());
    assert!(lines.sum::<usize>() <= 6, "{setup}");
    assert_eq!(sandbox.read(file), original);
    assert!(sandbox.read(setup["code"].as_str().unwrap()).contains("under any licence"));

    let has_mailbox = sandbox.read("tune.toml").contains("squares");
    let [found, other] = if has_mailbox { ["squares", "bitboards"] } else { ["bitboards", "squares"] };
    edit(sandbox, "tune.toml", found, other);
    let mended = sandbox.json("init --network")["network_setup"].clone();
    for setup in [&setup, &mended] {
        assert_eq!(setup["proof"], serde_json::json!({ "positions": 10_000, "largest_difference": 0.0 }));
    }
    assert!(mended["notes"][0].as_str().unwrap().contains("earlier code is kept"), "{mended}");
    assert_engine_agrees_with_trainer(&train(sandbox, "--width 128 --force"));
    assert!(sandbox.read(file).contains(other) && sandbox.read(file) != original);
}

#[test]
#[ignore = "needs a C++ compiler"]
fn the_code_for_cpp_agrees_with_the_trainer() {
    let config = "build = 'c++ -O2 -std=c++20 -Wall -Wextra -Werror -o mine eval.cpp'\neval = 'mine'\n";
    try_language(&with_program("eval.cpp", config), "eval.cpp");
}

#[test]
fn the_code_for_rust_agrees_with_the_trainer() {
    let config =
        "build = 'rustc --edition 2021 -C opt-level=1 -o mine eval.rs'\neval = 'mine'\neval_side = 'white'\n";
    try_language(&with_program("eval.rs", config), "eval.rs");
}

#[test]
#[ignore = "needs Go"]
fn the_code_for_go_agrees_with_the_trainer() {
    let sandbox = with_program("eval.go", "build = 'go build -o mine .'\neval = 'mine'\n");
    sandbox.write("go.mod", "module mine\n\ngo 1.13\n");
    try_language(&sandbox, "eval.go");
}

#[test]
#[ignore = "needs Java"]
fn the_code_for_java_agrees_with_the_trainer() {
    let config =
        "build = 'javac -encoding UTF-8 -d classes *.java'\neval = 'java -cp classes counter.Eval'\n";
    try_language(&with_program("Eval.java", config), "Eval.java");
}

#[test]
#[ignore = "needs the .NET SDK"]
fn the_code_for_c_sharp_agrees_with_the_trainer() {
    let build = "dotnet build -c Release -o out --disable-build-servers -p:RunAnalyzers=false";
    let sandbox = with_program(
        "Eval.cs",
        &format!("build = '{build}'\neval = 'dotnet out/mine.dll'\neval_side = 'white'\n"),
    );
    let settings = "<OutputType>Exe</OutputType><TargetFramework>net$(NETCoreAppMaximumVersion)</TargetFramework><UseAppHost>false</UseAppHost>";
    sandbox.write(
        "mine.csproj",
        format!("<Project Sdk='Microsoft.NET.Sdk'><PropertyGroup>{settings}</PropertyGroup></Project>"),
    );
    try_language(&sandbox, "Eval.cs");
}

#[test]
#[ignore = "needs Node.js"]
fn the_code_for_javascript_agrees_with_the_trainer() {
    try_language(&with_program("eval.mjs", "eval = 'node eval.mjs'\n"), "eval.mjs");
}

#[test]
fn the_call_and_the_network_are_one_write_that_keeps_edits_and_can_be_undone() {
    let sandbox = example(Some("weights = ['eval.c:Material']\n"));
    sandbox.write("eval.c", sandbox.read("eval.c").replace('\n', "\r\n"));
    sandbox.ok("init --network").prints(&["NETWORK_ADD_ARRAY(network, board->squares);"]);
    let files = || ["eval.c", "tune_weights.h"].map(|file| sandbox.read(file));
    let [source, blank] = files();
    assert_engine_agrees_with_trainer(&train(&sandbox, "--teacher temper --skip-games --no-write"));
    assert_eq!(files(), [source.clone(), blank.clone()]);

    let edited = |text: &str| text.replace("S(900, 900)", "S(950, 950)");
    sandbox.write("eval.c", edited(&source));
    sandbox.ok("params apply runs/nnue-0001").prints(&["from the hand-written eval to network"]);
    let [called, weights] = files();
    assert!(
        called.contains("S(950, 950)")
            && called.contains("if (TUNE_NETWORK_READY) {\r\n")
            && weights != blank
    );
    sandbox.fails("auto --time 1m --stages texel", 1, &["plays with its network"]);

    sandbox.write("tune_weights.h", weights.replace("// The weights end.", "1, // The weights end."));
    sandbox.fails("params restore runs/nnue-0001", 1, &["tune_weights.h was replaced meanwhile"]);
    sandbox.fails("nnue --data none.epd", 1, &["tune_weights.h", "damaged"]);
    sandbox.ok("params restore runs/nnue-0001 --force");
    assert_eq!(files(), [edited(&source), blank]);
}

#[test]
fn a_run_that_trains_on_after_its_gate_plays_a_new_match() {
    let sandbox = example(Some(""));
    sandbox.ok("init --network");
    let first = train(&sandbox, "--teacher temper --force --verify --verify-games 2 --depth 1");
    let second = sandbox.json("nnue --resume runs/nnue-0001 --epochs 1");
    assert_ne!(first["candidate"], second["candidate"]);
    assert!(["verify-1", "verify"].iter().all(|it| sandbox.path("runs/nnue-0001").join(it).is_dir()));
}

#[test]
fn a_numbering_that_has_changed_is_named_before_any_training() {
    let sandbox = example(Some(""));
    sandbox.ok("init --network");
    let pieces = "NETWORK_ADD_ARRAY(network, board->squares);";
    let config = sandbox.read("tune.toml");
    for (word, cause) in [
        ("board->squares[i ^ 0x70]", "flipped from top to bottom"),
        ("-board->squares[i]", "colours are swapped"),
    ] {
        let passed = format!("for (int i = 0; i < 128; i++) network_add(network, (NetworkWord)({word}));");
        sandbox.write("tune.toml", config.replace(pieces, &passed));
        sandbox.fails("auto --time 1m", 1, &["does not evaluate as the trainer does", cause]);
    }
}

#[test]
fn python_is_told_at_once_that_a_network_would_not_pay() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.py", "print('uciok')\n");
    sandbox.fails("init --network", 1, &["would not pay in plain Python"]);
    assert!(!sandbox.path("tune.toml").exists());
}

#[test]
fn an_engines_own_layout_is_trained_from_nothing_and_trained_on() {
    let by_pieces: Vec<_> = (2..=32).map(|pieces| u8::from(pieces > 12)).collect();
    let by_king: Vec<_> = (0..32).map(|square| u8::from(square >= 4)).collect();
    let config = format!(
        "build = 'cc -O2 -o mine own.c'\neval = 'mine'\n[network]\nfile = 'net.bin'\nwidth = 48\nmirror = 'kingside'\n\
         king_buckets = {by_king:?}\noutput_buckets = 2\nbucket_by_pieces = {by_pieces:?}\nactivation = 'crelu'\nscale = 600\n\
         quantisation = [127, 128]\ninput_order = 'by_role'\nfirst_square = 'a8'\nheader_bytes = 4\n"
    );
    let sandbox = with_program("own.c", &config);
    sandbox.fails("init --network", 1, &["the evals agree with `output_order = \"by_unit\"`"]);
    sandbox.write("tune.toml", config + "output_order = 'by_unit'\n");
    sandbox.ok("init --network").prints(&["within 1 of ours"]);

    let network = || fs::read(sandbox.path("net.bin")).unwrap();
    let error = |run: &Value, eval: &str| run["validation"][eval].as_f64().unwrap();
    let first = train(&sandbox, "--skip-games");
    assert_eq!(first["written"], true, "{first}");
    assert!(error(&first, "candidate") < 0.9 * error(&first, "zero"), "{first}");
    let trained = [b"MINE", &network()[4..]].concat();
    sandbox.write("net.bin", &trained);

    let second = train(&sandbox, "--rate 0.001 --force");
    assert!(error(&second, "current") <= error(&first, "candidate") * 1.001, "{second}");
    assert!(network() != trained && network().starts_with(b"MINE") && network().len() == trained.len());
    sandbox.ok("params restore runs/nnue-0002");
    assert!(network() == trained);
}
