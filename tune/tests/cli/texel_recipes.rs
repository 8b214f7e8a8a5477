//! `tune texel` with a teacher, a race and a confirming match.

use serde_json::Value;
use temper_params::{EvalChoice, ParamSet};

use crate::support::{Sandbox, repo};
use crate::texel::{rook, spoilt};

const RACE: &str = "texel --data few.epd --only material* --widen 2 --nodes 200 --confirm-games 200 --seed 1";

fn with_few_positions() -> Sandbox {
    let sandbox = spoilt();
    sandbox.write("few.epd", sandbox.read("quiet.epd").split_inclusive('\n').step_by(5).collect::<String>());
    sandbox
}

fn games_played(result: &Value) -> bool {
    !result["confirm"].is_null() || result["race"] != Value::Array(Vec::new())
}

#[test]
fn the_default_races_candidates_and_writes_the_winner_after_it_beats_the_old_weights() {
    let sandbox = with_few_positions();
    let result = sandbox.json(RACE);
    assert!(result["written"] == true && rook(&sandbox, "params") > 300);
    assert!(result["elo"].as_f64().unwrap() > 0.0 && result["elo"] == result["confirm"]["elo"]);
    assert!(result["positions"] == 1200 && result["widened_positions"].as_u64().unwrap() > 2000);
    let race = result["race"].as_array().unwrap();
    let last = race.last().unwrap();
    assert!(
        race.len() >= 2
            && result["recipe"] == last[if last["won"] == true { "challenger" } else { "holder" }]
    );
    let estimates = result["estimates"].as_array().unwrap();
    let reported = estimates.iter().find(|estimate| estimate["name"] == "material[3].eg").unwrap();
    assert_eq!(reported["new"], f64::from(rook(&sandbox, "params")));

    let text = sandbox.ok("texel --resume runs/texel-0001 --threads 1").stdout;
    let last_lines = text.split_once("The new weights are ").unwrap().1;
    for phrase in
        ["Next: rebuild", &format!("{:+.1} ±", result["elo"].as_f64().unwrap()), "Accepted: ", "Wrote "]
    {
        assert!(last_lines.contains(phrase), "no {phrase:?} in {last_lines}");
    }
}

#[test]
fn a_fit_that_lowers_the_loss_and_loses_games_is_not_written() {
    let sandbox = with_few_positions();
    ParamSet::builtin().save(&sandbox.path("params")).unwrap();
    // Labels from an engine that takes a queen for nothing.
    let mut blind = ParamSet::builtin();
    blind.choice = EvalChoice::of(None);
    ["material[4].mg", "material[4].eg"].iter().for_each(|name| blind.set(name, 0).unwrap());
    blind.save(&sandbox.path("blind")).unwrap();
    let fit = format!("{RACE} --teacher blind --ridge 0.01");
    let output = sandbox.ok(&fit);
    for phrase in ["the teacher was blind", "Rejected: ", "Nothing was written"] {
        assert!(output.stdout.contains(phrase), "no {phrase:?} in {}", output.stdout);
    }
    assert!(ParamSet::builtin().changes_to(&ParamSet::load(&sandbox.path("params")).unwrap()).is_empty());
    let forced = sandbox.json(&format!("{fit} --force"));
    let loss = |key: &str| forced["validation_loss"][key].as_f64().unwrap();
    assert!(forced["written"] == true && !games_played(&forced) && loss("rounded") < loss("before"));
}

#[test]
fn a_flag_of_the_fit_asks_for_one_plain_fit_on_the_given_labels() {
    let sandbox = with_few_positions();
    let fit =
        |flags: &str| sandbox.json(&format!("texel --data few.epd --only material* --no-write {flags}"));
    let plain = fit("--skip-games");
    assert!(!games_played(&plain) && plain["elo"].is_null() && plain["recipe"] == "plain");
    for flag in ["--result-weight 1", "--loss squared", "--optimizer newton"] {
        let result = fit(&format!("{flag} --nodes 100 --confirm-games 2"));
        assert_eq!((&result["estimates"], &result["teacher"]), (&plain["estimates"], &Value::Null), "{flag}");
    }
    let unguarded = fit("--validation 0 --ridge 1 --nodes 100 --confirm-games 2");
    assert!(unguarded["recipe"] == "plain" && unguarded["confirm"]["games"] == 2);
    let untaught = fit("--teacher none --nodes 100 --confirm-games 2");
    assert!(untaught["recipe"].as_str().unwrap().starts_with("played") && untaught["widened_positions"] == 0);
    assert!(!sandbox.path("runs/labels").exists());
}

#[test]
fn a_teacher_labels_bare_positions_once() {
    let sandbox = with_few_positions();
    let bare = sandbox
        .read("few.epd")
        .lines()
        .map(|line| format!("{}\n", line.split(" c9").next().unwrap()))
        .collect::<String>();
    sandbox.write("bare.epd", bare);
    let fit = "texel --data bare.epd --only material* --widen 2 --skip-games --no-write";
    let first = sandbox.json(&format!("{fit} --threads 3"));
    assert!(first["recipe"] == "widened" && rook(&sandbox, "runs/texel-0001/new") > 300);
    assert!(first["teacher"].as_str().unwrap().contains("network"), "{}", first["teacher"]);

    let cached = || {
        std::fs::read_dir(sandbox.path("runs/labels"))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect::<Vec<_>>()
    };
    let [file] = &cached()[..] else { panic!("one step makes one file") };
    let (written, bytes) = (file.metadata().unwrap().modified().unwrap(), std::fs::read(file).unwrap());
    assert_eq!(sandbox.json(fit)["estimates"], first["estimates"]);
    assert_eq!(file.metadata().unwrap().modified().unwrap(), written);
    let mut damaged = bytes.clone();
    damaged[bytes.len() / 2] ^= 1;
    std::fs::write(file, damaged).unwrap();
    sandbox.ok(&format!("{fit} --threads 1"));
    assert_eq!(std::fs::read(file).unwrap(), bytes, "the same labels, on any number of threads");
    sandbox.ok(&format!("{fit} --teacher self,@nodes=50"));
    assert_eq!(cached().len(), 2);

    sandbox.fails("texel --data bare.epd --teacher none", 1, &["bare.epd", "label"]);
    sandbox.fails(&format!("{fit} --teacher none"), 2, &["--widen needs a teacher"]);
    sandbox.fails(&format!("{fit} --teacher self,Hash=4"), 2, &["only a limit"]);
    sandbox.fails(&format!("{fit} --teacher ./missing"), 1, &["missing"]);
}

#[test]
fn what_is_said_to_stay_is_not_written() {
    let sandbox = spoilt();
    let all = std::fs::read_to_string(repo("data/quiet.epd")).unwrap();
    sandbox.write("two-games.epd", all.split_inclusive('\n').take(120).collect::<String>());
    let before = sandbox.read("params/eval.json");
    let stays = sandbox
        .json("texel --data two-games.epd --only material* pst_knight* --from-zero --validation 0 --force");
    assert!(stays["ridge"].is_null() && stays["written"] == false);
    let ablated =
        sandbox.json("texel --data quiet.epd --only material* tempo* --ridge 1 --ablate tempo --force");
    assert!(ablated["written"] == false && rook(&sandbox, "runs/texel-0002/new") > 300);
    assert_eq!(sandbox.read("params/eval.json"), before);
}

#[test]
fn a_set_teaches_with_its_hand_written_eval_if_its_network_is_weaker() {
    let sandbox = with_few_positions();
    ParamSet::builtin().save(&sandbox.path("params")).unwrap();
    sandbox.ok("nnue --data few.epd --width 32 --epochs 1 --skip-games --force");
    let result =
        sandbox.json("texel --data few.epd --only tempo* --widen 0 --teacher self,@nodes=100 --skip-games");
    assert!(result["teacher"].as_str().unwrap().contains("hand-written"), "{}", result["teacher"]);
}
