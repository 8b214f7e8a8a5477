//! The gate, through `tune spsa`: one iteration from the starts of a config proposes just those starts.

use serde_json::{Value, json};
use temper_params::ParamSet;

use crate::support::Sandbox;

const RUN: &str = "runs/spsa-0001";
const PROPOSE: &str = "spsa --config new.txt --iterations 1 --seed 1";
const QUEEN: [&str; 2] = ["material[4].mg", "material[4].eg"];

/// The set in use has the `old` values, and `new.txt` proposes the `new`.
fn proposal(names: &[&str], old: i32, new: i32) -> Sandbox {
    let (sandbox, mut set) = (Sandbox::new(), ParamSet::builtin());
    names.iter().for_each(|name| set.set(name, old).unwrap());
    set.save(&sandbox.path("params")).unwrap();
    let line = |name: &&str| format!("{name},{new},{},{new},1,0.002\n", new - 10);
    sandbox.write("new.txt", names.iter().map(line).collect::<String>());
    sandbox
}

fn in_use(sandbox: &Sandbox, name: &str) -> i32 {
    ParamSet::load(&sandbox.path("params")).unwrap().get(name).unwrap()
}

/// Runs the command that the last line gives before `purpose`. That line follows the verdict and what was written.
fn follow(sandbox: &Sandbox, stdout: &str, purpose: &str) -> Value {
    let [next, written, verdict] = [0, 1, 2].map(|back| stdout.lines().nth_back(back).unwrap());
    assert!(
        next.starts_with("Next: ")
            && written.contains("written")
            && verdict.contains("the new values scored"),
        "{stdout}"
    );
    sandbox.json(next.split_once(&format!("` {purpose}")).unwrap().0.rsplit_once("`tune ").unwrap().1)
}

#[test]
fn by_default_it_plays_on_a_clock_and_writes_only_what_it_accepts() {
    let sandbox = proposal(&QUEEN, -300, 1100);
    let output = sandbox.ok(&format!("{PROPOSE} --confirm-games 2"));
    output.says(&[
        "Time: about",
        "at most 2 games at 0.2+0.002 s",
        "too small to show",
        "--confirm-games 1500",
    ]);
    output.prints(&["Undecided: ", "Nothing was written", "tune params apply"]);
    assert_eq!(in_use(&sandbox, QUEEN[0]), -300);

    assert_eq!(follow(&sandbox, &output.stdout, "plays on")["confirm"]["games"], 4);
    let accepted = sandbox.json(&format!("spsa --resume {RUN} --confirm-games 100"));
    assert_eq!(
        [&accepted["verdict"], &accepted["written"], &accepted["long"]],
        [&json!("accepted"), &json!(true), &json!(null)]
    );
    assert_eq!(in_use(&sandbox, QUEEN[0]), 1100);
}

#[test]
fn a_loss_is_rejected_and_can_be_adopted_all_the_same() {
    let sandbox = proposal(&QUEEN, 1100, -300);
    let output = sandbox.ok(&format!("{PROPOSE} --nodes 100 --confirm-games 200"));
    output.says(&["may not hold on a clock"]).prints(&["Rejected: ", "--verify"]);
    assert_eq!(in_use(&sandbox, QUEEN[0]), 1100);
    follow(&sandbox, &output.stdout, "adopts the values anyway");
    assert_eq!(in_use(&sandbox, QUEEN[0]), -300);
}

#[test]
fn more_games_continue_a_test_and_each_further_test_of_the_same_values_is_stricter() {
    let sandbox = proposal(&["tempo.mg"], 20, 21);
    let first = sandbox.json(&format!("{PROPOSE} --nodes 300 --confirm-games 40 --no-write"));
    let more = sandbox.json(&format!("spsa --resume {RUN} --confirm-games 60"));
    assert_eq!(more["confirm"]["sprt"], first["confirm"]["sprt"]);
    let alpha = |flags: &str| {
        let result = sandbox.json(&format!("spsa --resume {RUN} {flags}"));
        result["verify"]["sprt"]["alpha"].as_f64().unwrap()
    };
    let alphas = [
        first["confirm"]["sprt"]["alpha"].as_f64().unwrap(),
        alpha("--verify --verify-games 2"),
        alpha("--verify=0,20"),
        alpha("--verify=0,30"),
    ];
    assert!(alphas.is_sorted_by(|a, b| a > b) && alphas.iter().sum::<f64>() < 0.05, "{alphas:?}");
    assert_eq!(alpha("--verify-games 4"), alphas[3]);
}

#[test]
fn search_values_must_also_win_at_five_times_the_limit() {
    // With next to no time for a move, the old values lose at any clock.
    let sandbox = proposal(&["time_moves_left"], 50, 25);
    let spoilt = r#""time_moves_left": {"value": 30000, "min": 12, "max": 30000},
        "time_increment": {"value": 0, "min": 0, "max": 128}"#;
    sandbox.write("params/search.json", format!(r#"{{"version": 1, "params": {{ {spoilt} }} }}"#));
    let result = sandbox.ok(&format!("{PROPOSE} --tc 0.1+0.001 --confirm-games 60 --json"));
    let result = result.says(&["as many at 0.5+0.005 s"]).json();
    assert_eq!([&result["confirm"]["verdict"], &result["long"]["verdict"]], ["accepted"; 2], "{result}");
    assert_eq!((&result["long"]["limit"], &result["elo"]), (&json!("0.5+0.005 s"), &result["long"]["elo"]));
    assert_eq!(in_use(&sandbox, "time_moves_left"), 25);
}

#[test]
fn without_games_only_skip_games_or_force_writes() {
    for flag in ["--skip-games", "--force"] {
        let sandbox = proposal(&QUEEN, 1100, -300);
        let result = sandbox.json(&format!("{PROPOSE} --nodes 100 {flag}"));
        assert!(
            result["written"] == true && result["verdict"].is_null() && result["confirm"].is_null(),
            "{result}"
        );
    }
}
