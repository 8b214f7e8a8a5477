//! `tune texel` on evals that are probed in their source.

use std::collections::HashMap;
use std::fs::{self, File};
use std::process::Command;

use serde_json::Value;

use crate::support::{Output, Sandbox, repo};

const SCALE: f64 = 200.0;
const FIT: &str = "texel --data labels.txt --scale 200 --ridge 0 --validation 0 --threads 2 --skip-games";
const RUN: &str = "runs/texel-0001";
const C: &str = "build = 'cc -o eval eval.c'\neval = './eval'\nweights = ['eval.c:*']";

/// A project with one of the planted evals, and positions that are labelled by it.
fn planted(file: &str, config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(file, fs::read(repo("tune/tests/cli/planted").join(file)).unwrap());
    sandbox.write("tune.toml", config);
    let epd = fs::read_to_string(repo("data/quiet.epd")).unwrap();
    let fen = |line: &str| line.split(' ').take(4).collect::<Vec<_>>().join(" ") + " 0 1";
    let fens: Vec<_> = epd.lines().filter(|line| !line.starts_with('#')).step_by(12).map(fen).collect();
    let command = |key| {
        config.lines().find_map(|line| line.strip_prefix(key)).map_or("true", |it| it.trim_matches('\''))
    };
    let mut shell = Command::new("sh");
    shell
        .arg("-c")
        .arg(format!("{} && {}", command("build = "), command("eval = ")))
        .current_dir(sandbox.path(""));
    let evals =
        Output::of(shell.stdin(File::open(sandbox.write("fens.txt", fens.join("\n") + "\n")).unwrap()));
    let label = |(fen, eval): (&String, f64)| {
        let white = if fen.contains(" w ") || config.contains("'white'") { eval } else { -eval };
        format!("{fen} [{:.7}]\n", 1.0 / (1.0 + (-white / SCALE).exp()))
    };
    let evals = evals.with_status(0).stdout;
    let labels: String =
        fens.iter().zip(evals.lines().filter_map(|line| line.parse().ok())).map(label).collect();
    sandbox.write("labels.txt", labels);
    sandbox
}

fn edit(sandbox: &Sandbox, file: &str, edits: &[(&str, &str)]) -> String {
    let mut text = sandbox.read(file);
    for (old, new) in edits {
        assert!(text.contains(old), "no {old} in {text}");
        text = text.replace(old, new);
    }
    sandbox.write(file, &text);
    text
}

fn values(sandbox: &Sandbox) -> HashMap<String, f64> {
    let shown = sandbox.json("params show");
    shown["params"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, it)| (name.clone(), it["value"].as_f64().unwrap()))
        .collect()
}

/// Spoils the source by `edits`, fits it, and checks the values, the text around them and the undo.
#[track_caller]
fn assert_found(sandbox: &Sandbox, file: &str, edits: &[(&str, &str)], flags: &str) -> Value {
    let truth = values(sandbox);
    let spoiled = edit(sandbox, file, edits);
    let run = sandbox.json(&format!("{FIT} {flags}"));
    assert_eq!(run["written"], true);
    for (name, value) in values(sandbox) {
        // The labels hold the eval's own rounding, which the model lacks.
        let tolerance = if truth[&name].fract() == 0.0 { 1.0 } else { 0.01 };
        assert!((value - truth[&name]).abs() <= tolerance, "{name} is {value}, not {}", truth[&name]);
    }
    let without_numbers = |text: &str| text.replace(|c: char| c.is_ascii_digit() || " -_".contains(c), "");
    assert_eq!(without_numbers(&sandbox.read(file)), without_numbers(&spoiled));
    sandbox.ok(&format!("params restore {RUN}"));
    assert_eq!(sandbox.read(file), spoiled);
    run["probing"].clone()
}

#[test]
fn weights_planted_in_c_are_found_with_a_squared_term_among_them() {
    let sandbox = planted("eval.c", C);
    let edits = [
        ("S( 80, 120), S(310, 290)", "S(100, 100), S(300, 300)"),
        ("90, 40, 15", "20, 10, 0"),
        ("O 12", "O 0"),
        ("14, 9, 20", "10, 16, 10"),
        ("\n", "\r\n"),
    ];
    let probing = assert_found(&sandbox, "eval.c", &edits, "");
    assert_eq!(probing["non_linear"], serde_json::json!(["Invader[0]", "Invader[1]", "Invader[2]"]));
    assert!(probing["builds"].as_u64() < probing["passes"].as_u64(), "{probing}");
    // The eval as it is and at each fit is built again; the probes are not.
    let again = sandbox.json(FIT)["probing"].clone();
    assert!(2 * again["passes"].as_u64().unwrap() < probing["passes"].as_u64().unwrap(), "{again}");
}

#[test]
fn weights_planted_in_rust_are_found_and_a_threshold_is_left_out() {
    let config =
        "build = 'rustc -o eval eval.rs'\neval = './eval'\neval_side = 'white'\nweights = ['eval.rs:*']";
    let edits =
        [("95, 305", "70, 400"), ("-95, -305", "-70, -400"), ("35i32", "0i32"), ("[20, -25]", "[0, 0]")];
    let probing = assert_found(&planted("eval.rs", config), "eval.rs", &edits, "");
    assert_eq!(
        (&probing["thresholds"], &probing["mirrored"]),
        (&serde_json::json!(["THRESHOLD"]), &5.into())
    );
}

#[test]
fn weights_planted_in_python_are_found_and_a_board_takes_few_passes() {
    let sandbox = planted(
        "eval.py",
        "eval = 'python3 eval.py'\nweights = ['eval.py:value', 'eval.py:king', 'eval.py:advance']",
    );
    let edits = [
        ("105", "80"),
        ("0.75", "0.25"),
        ("20,  30,  10,   0,   0,  10,  30,  20", " 0,   0,   5,   0,   0,   5,   0,   0"),
    ];
    // Only differences between a king's squares count, so the far ranks are held.
    let probing =
        assert_found(&sandbox, "eval.py", &edits, "--freeze king[2?] king[3?] king[4?] king[5?] king[6?]");
    assert!(probing["passes"].as_u64() < Some(20) && probing["mirrored"] == 8, "{probing}");
}

#[test]
fn an_eval_that_cannot_play_is_not_written_unless_that_is_asked_for() {
    let sandbox = planted("eval.c", C);
    let spoiled = edit(&sandbox, "eval.c", &[("TEMPO 12", "TEMPO 90")]);
    let output = sandbox.ok(&format!("{} --only TEMPO", FIT.replace("--skip-games", "")));
    output.prints(&["untested", "Nothing was written", "names no `engine`", "tune params apply"]);
    assert_eq!(sandbox.read("eval.c"), spoiled);
}

#[test]
fn a_fit_stops_short_of_where_the_engine_overflows() {
    let sandbox = planted("eval.py", "eval = 'python3 eval.py'\nweights = ['eval.py:value']");
    edit(&sandbox, "eval.py", &[("105", "21"), ("for fen", "value.update(p=value['p'] % 90)\nfor fen")]);
    let output = sandbox.ok(&format!("{FIT} --json"));
    output.says(&["only a part of the step"]);
    assert_eq!(output.json()["probing"]["shortened"], true);
    assert_eq!(values(&sandbox)["value[p]"], (21.0 + 105.0) / 2.0);
}

#[test]
fn a_weight_is_kept_from_wrapping_around_in_a_type_that_its_file_does_not_show() {
    let sandbox = planted("eval.py", "eval = 'python3 eval.py'\nweights = ['eval.py:value']");
    let wrapped = "value.update(n=(value['n'] + 128) % 256 - 128)\nfor fen";
    edit(&sandbox, "eval.py", &[("290", "40"), ("for fen", wrapped)]);
    sandbox.ok(FIT).says(&["value[n] wraps around outside -128 to 127"]);
    assert_eq!(values(&sandbox)["value[n]"], 127.0);
}

#[test]
fn an_edit_made_meanwhile_is_merged_by_name_or_withholds_the_write() {
    let sandbox = planted("eval.c", C);
    edit(&sandbox, "eval.c", &[("TEMPO 12", "TEMPO 40"), ("{0, 90,", "{0, 20,")]);
    sandbox.ok(&format!("{FIT} --no-write --only TEMPO PawnRank[1]"));
    assert_eq!(sandbox.json(&format!("params diff {RUN}"))["changes"].as_array().unwrap().len(), 2);
    let edited = edit(
        &sandbox,
        "eval.c",
        &[("#include <stdio.h>", "// Moved.\n#include <stdio.h>"), ("O 40", "O 41"), ("950", "951")],
    );
    sandbox.fails(
        &format!("params apply {RUN}"),
        1,
        &["eval.c, line 11: TEMPO was edited meanwhile", "--force"],
    );
    assert_eq!(sandbox.read("eval.c"), edited);
    let edited = edit(&sandbox, "eval.c", &[("O 41", "O 40")]);
    sandbox.ok(&format!("params apply {RUN}"));
    assert_eq!(sandbox.read("eval.c"), edited.replace("O 40", "O 12").replace("{0, 20,", "{0, 90,"));
    sandbox.ok(&format!("params restore {RUN}"));
    assert_eq!(sandbox.read("eval.c"), edited);
}

#[test]
fn a_result_that_was_written_before_the_budget_was_raised_is_no_ones_edit() {
    let sandbox = planted("eval.c", C);
    let spoiled = edit(&sandbox, "eval.c", &[("TEMPO 12", "TEMPO 90")]);
    sandbox.ok(&format!("{FIT} --only TEMPO --optimizer adam --epochs 3"));
    let first = values(&sandbox)["TEMPO"];
    sandbox.ok(&format!("texel --resume {RUN} --epochs 20"));
    assert!(values(&sandbox)["TEMPO"] < first && first < 90.0);
    sandbox.ok(&format!("params restore {RUN}"));
    assert_eq!(sandbox.read("eval.c"), spoiled);
}

#[test]
fn a_write_that_was_killed_between_two_files_is_completed() {
    let sandbox = Sandbox::new();
    sandbox.write("tune.toml", "weights = ['a.c:A', 'b.c:B']");
    sandbox.write("a.c", "int A = 2;");
    sandbox.write("b.c", "int B = 1;");
    let pending = r#"{"a.c": ["int A = 1;", "int A = 2;"], "b.c": ["int B = 1;", "int B = 2;"]}"#;
    sandbox.write(".tune/write/pending.json", pending);
    sandbox.ok("params show").says(&["now completed in b.c"]);
    assert_eq!(sandbox.read("b.c"), "int B = 2;");

    // The author takes back the part that was written.
    sandbox.write("a.c", "int A = 1;");
    sandbox.write("b.c", "int B = 1;");
    sandbox.write(".tune/write/pending.json", pending);
    assert_eq!(values(&sandbox), [("A".to_owned(), 1.0), ("B".to_owned(), 1.0)].into());
}

#[test]
fn a_bad_source_or_eval_is_named_and_changes_nothing() {
    let sandbox = planted("eval.c", &format!("{C}\neval_timeout = 1"));
    let (sound, labels) = (sandbox.read("eval.c"), sandbox.read("labels.txt"));
    let fen = labels.lines().nth(6).unwrap().split(" [").next().unwrap();
    let at_fen =
        |action: &str| format!("if (!strncmp(fen, \"{fen}\", {})) {action}; const char *c", fen.len());
    for (old, new, phrases) in [
        ("int main", "oops int main".into(), &["the build failed", "oops"][..]),
        ("const char *c", at_fen("__builtin_trap()"), &["crashed", fen]),
        ("const char *c", at_fen("for (;;) getchar()"), &["hung", fen]),
        ("const char *c", at_fen("return 0"), &["too few lines", fen]),
        ("const char *c", at_fen("puts(\"nan\")"), &["\"nan\", which is no eval", fen]),
        (
            "const char *c",
            "static int calls; flat += calls++; const char *c".into(),
            &["differs between calls", "the position: "],
        ),
        ("(c[1] == 'w' ? 1 : -1)", "1".into(), &["eval_side"]),
    ] {
        let broken = sound.replace(old, &new);
        sandbox.write("eval.c", &broken);
        sandbox.fails(FIT, 1, phrases);
        assert_eq!(sandbox.read("eval.c"), broken);
    }
    let config = sandbox.read("tune.toml");
    sandbox.write("tune.toml", config.replace("eval.c:*", "eval.c:TEMPO"));
    sandbox.write("eval.c", sound.replace("#define TEMPO 12", "#define TEMPO 12\n#define TEMPO 12"));
    sandbox.fails(FIT, 1, &["eval.c, line 11: TEMPO is defined twice, first in line 10", "TEMPO#2/2"]);
    sandbox.write("tune.toml", config);
    sandbox.write("eval.c", sound.replace("TEMPO 12", "TEMPO (3 * 4)"));
    sandbox.ok("params show").says(&["eval.c, line 10: TEMPO is an expression"]);
    for (weight, cause) in [
        ("eval.c:TEMPO", "is an expression"),
        ("eval.c:Materail", "nearest name is Material"),
        ("../x.c:A", "x.c"),
    ] {
        sandbox.write("tune.toml", format!("weights = ['{weight}']"));
        sandbox.fails("params show", 1, &[cause]);
    }
}

#[test]
fn one_weight_that_overflows_does_not_shorten_the_step_of_the_others() {
    let sandbox = planted("eval.c", C);
    let edits =
        [("TEMPO 12", "TEMPO -60"), ("90, 40, 15", "20, 10, 0"), ("+ TEMPO", "+ (TEMPO > 9 ? 900 : TEMPO)")];
    edit(&sandbox, "eval.c", &edits);
    sandbox.ok(&format!("{FIT} --only TEMPO PawnRank")).says(&["TEMPO", "short step"]);
    let found = values(&sandbox);
    assert!((found["PawnRank[1]"] - 90.0).abs() < 10.0 && found["TEMPO"] <= 9.0, "{found:?}");
}
