//! From write-back to a rebuilt engine, which is built the way that OpenBench builds it.

use std::process::Command;

use temper_params::ParamSet;
use temper_params::network::Network;

use crate::support::{Output, QUICK_BUILDS, Sandbox, repo};

fn make(sandbox: &Sandbox, variables: &[&str]) -> Output {
    unoptimised(sandbox, Command::new("make").args(["-j", "EXE=built"]).args(variables))
}

/// Dependencies are kept from one run of the tests to the next.
fn unoptimised(sandbox: &Sandbox, build: &mut Command) -> Output {
    build.current_dir(sandbox.path("")).envs(QUICK_BUILDS);
    Output::of(build.env("CARGO_TARGET_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/rebuild")))
}

fn engine(sandbox: &Sandbox, commands: &[&str]) -> String {
    Output::of(Command::new(sandbox.path("built")).args(commands)).with_status(0).stdout
}

/// The count in the last line of a short bench, which must read `N nodes M nps`.
fn bench(sandbox: &Sandbox, setup: &str) -> u64 {
    let output = engine(sandbox, &[setup, "bench 3", "quit"]);
    let words: Vec<_> = output.lines().last().unwrap().split(' ').collect();
    assert!(matches!(words[..], [_, "nodes", speed, "nps"] if speed.parse::<u64>().is_ok()), "{words:?}");
    words[0].parse().unwrap()
}

/// The shipped set must play the hand-written eval, and no other value may override a search entry's.
fn assert_that_each_kind_of_change_reaches_a_plain_build(sandbox: &Sandbox) {
    let rebuilt_bench = || {
        let mut cargo = Command::new("cargo");
        cargo.args([
            "run",
            "--release",
            "--locked",
            "--quiet",
            "--bin",
            "temper",
            "--package",
            "temper-engine",
        ]);
        let output = unoptimised(sandbox, cargo.args(["--", "bench 6", "quit"])).with_status(0).stdout;
        output.lines().last().unwrap().split(' ').next().unwrap().to_owned()
    };
    let mut benches = vec![rebuilt_bench()];
    sandbox
        .ok(&format!("texel --data {} --only mobility* --ridge 1 --force", repo("data/quiet.epd").display()));
    benches.push(rebuilt_bench());
    sandbox.write("spsa.txt", "lmr_base,111,0,260,60,0.1\nhope_base,65,0,160,30,0.1\n");
    sandbox.ok("spsa --config spsa.txt --schedule classic --iterations 12 --nodes 500 --seed 1 --force");
    benches.push(rebuilt_bench());
    let mut search: serde_json::Value = serde_json::from_str(&sandbox.read("params/search.json")).unwrap();
    search["params"]["rfp_margin"]["value"] = 180.into();
    sandbox.write("params/search.json", search.to_string());
    benches.push(rebuilt_bench());
    assert!(benches.windows(2).all(|pair| pair[0] != pair[1]), "{benches:?}");
}

#[test]
fn a_rebuilt_engine_plays_what_was_written_back_and_meets_openbenchs_contract() {
    let sandbox = Sandbox::new();
    let sources = ["Cargo.toml", "Cargo.lock", "Makefile", "params", "engine", "tune"].map(repo);
    Output::of(Command::new("cp").arg("-R").args(sources).arg(sandbox.path(""))).with_status(0);
    assert_that_each_kind_of_change_reaches_a_plain_build(&sandbox);
    make(&sandbox, &[]).with_status(0);
    let before = bench(&sandbox, "ucinewgame");

    sandbox.write("values.txt", "rfp_margin, 20\ntempo.mg, 77\n");
    assert_eq!(sandbox.json("params import values.txt")["written"], true);
    sandbox.ok("params use network");
    let at_run_time =
        bench(&sandbox, &format!("setoption name ParamsDir value {}", sandbox.path("params").display()));
    assert_eq!(bench(&sandbox, "ucinewgame"), before, "nothing changes until the rebuild");
    make(&sandbox, &[]).with_status(0);
    assert_eq!(bench(&sandbox, "ucinewgame"), at_run_time);
    assert_ne!(at_run_time, before);

    let options = engine(&sandbox, &["uci"]);
    let search: serde_json::Value = serde_json::from_str(&sandbox.read("params/search.json")).unwrap();
    for (name, entry) in search["params"].as_object().unwrap() {
        let [value, min, max] =
            [entry.get("network").unwrap_or(&entry["value"]), &entry["min"], &entry["max"]];
        let line = format!("option name {name} type spin default {value} min {min} max {max}\n");
        assert!(options.contains(&line), "no {line} in {options}");
    }
    for option in ["Hash type spin", "Threads type spin", "rfp_margin type spin default 20 "] {
        assert!(options.contains(&format!("option name {option}")), "{options}");
    }
    let duel = |option| format!("match ./built,{option} ./built --games 2 --nodes 50");
    assert_eq!(sandbox.json(&duel("rfp_margin=90"))["games"], 2);
    sandbox.run(&duel("rfp_margn=90")).with_status(1).says(&["rfp_margn", "rfp_margin"]);

    sandbox.write("book.epd", "4k3/pppppppp/8/8/8/8/PPPPPPPP/4K3 w - - 0 1\n");
    for book in ["None".to_owned(), sandbox.path("book.epd").display().to_string()] {
        let fens = |seed| engine(&sandbox, &[&format!("genfens 5 seed {seed} book {book} "), "quit"]);
        assert_eq!(fens(1).lines().filter(|line| line.starts_with("info string genfens ")).count(), 5);
        assert_eq!(fens(1), fens(1));
        assert_ne!(fens(1), fens(2));
    }

    let mut network = Network::clone(ParamSet::builtin().choice.network().unwrap());
    network.output_biases.fill(100_000);
    let path = sandbox.write("other.nnue", network.to_bytes());
    let loaded = bench(&sandbox, &format!("setoption name EvalFile value {}", path.display()));
    make(&sandbox, &["EVALFILE=other.nnue"]).with_status(0);
    assert_eq!(bench(&sandbox, "ucinewgame"), loaded);
    assert_ne!(loaded, at_run_time);

    let twice = sandbox.read("params/search.json").replace("\"rfp_base\"", "\"rfp_margin\"");
    sandbox.write("params/search.json", twice);
    make(&sandbox, &[]).with_status(2).says(&["search.json", "rfp_margin"]);
}
