//! Files from users that release 0.1 misread. Other tests cover each kind with inputs of their own.

use serde_json::{Value, json};
use temper_params::ParamSet;

use crate::support::{Sandbox, repo};

fn case(name: &str) -> String {
    repo("../shared/cases").join(name).display().to_string()
}

/// The `ce` of each position that `tune data COMMAND` writes.
fn scores(command: &str, name: &str, flags: &str) -> Vec<Option<i32>> {
    let written = Sandbox::new().ok(&format!("data {command} {} --out - {flags}", case(name))).stdout;
    let score = |line: &str| Some(line.split_once(" ce ")?.1.split_once(';')?.0.parse().unwrap());
    written.lines().map(score).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn scores_have_their_side_and_unit() {
    for (name, first) in [("eval-in-centipawns.pgn", [30, -34]), ("comment-in-centipawns.pgn", [-27, 28])] {
        let found: Vec<_> = scores("extract", name, "--tactical keep").into_iter().flatten().collect();
        assert_eq!((found.len(), &found[..2]), (16, &first[..]), "{name}");
    }
    let decided = scores("extract", "tablebase-score.pgn", "--tactical keep");
    assert!(!decided.is_empty() && decided.iter().all(Option::is_none), "{decided:?}");
    assert_eq!(scores("convert", "internal-units.plain", "")[1], Some(100));
    assert_eq!(scores("convert", "internal-units.plain", "--score-unit 104")[1], Some(200));
    let bullet =
        Sandbox::new().ok(&format!("data convert {} --out - --format bullet", case("decimal-commas.csv")));
    let labels: Vec<_> = bullet.stdout.lines().map(|line| line.split_once(" | ").unwrap().1).collect();
    assert_eq!(labels, ["181 | 1.0", "24 | 0.5"]);
    let fit = Sandbox::new().json(&format!("texel --data {} --ridge 1 --force", case("unquiet-scores.csv")));
    assert_eq!(fit["positions"], 2192);
}

#[test]
#[ignore = "needs ../shared"]
fn binary_formats_and_archives_open() {
    let rows = [
        ("data check", "one.viri", "kept", 1),
        ("data check", "one.marlin", "kept", 4),
        ("stats", "openbench-games.pgn.tar", "games", 1),
        ("stats", "level1.pgn.bz2", "games", 1),
        ("stats", "long31.pgn.zst", "games", 1),
        ("stats", "padded.pgn.gz", "games", 1),
    ];
    for (command, name, key, right) in rows {
        assert_eq!(Sandbox::new().json(&format!("{command} {}", case(name)))[key], right, "{name}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn other_tuners_files_give_their_values() {
    for (name, right) in [
        ("weather-factory-state.json", 82),
        ("weather-factory-printed.txt", 83),
        ("openbench-digest.csv", 81),
    ] {
        let sandbox = Sandbox::new();
        sandbox.ok(&format!("params import {}", case(name)));
        assert_eq!(ParamSet::load(&sandbox.path("params")).unwrap().get("rfp_margin"), Some(right), "{name}");
    }
    let config = case("seven-columns.var");
    let run = Sandbox::new()
        .json(&format!("spsa --config {config} --iterations 1 --pairs 1 --nodes 50 --skip-games"));
    let range: Value = ["start", "min", "max"].map(|key| run["parameters"][0][key].as_f64()).to_vec().into();
    assert_eq!(range, json!([88.0, 30.0, 150.0]));
}
