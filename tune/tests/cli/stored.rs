//! Files that an earlier release stored, which must open for ever. The scripts in `../stored` say how they were made.

use std::fs::{self, File};

use serde_json::{Value, json};
use temper_engine::internal::Tunable;
use temper_engine::internal::board::Position;
use temper_engine::internal::eval::evaluate_white;
use temper_params::ParamSet;

use crate::matches::games;
use crate::support::{Sandbox, repo};

const OUTSIDE: &str = "--book book.epd --nodes 2500 --seed 1";

fn first_release() -> Sandbox {
    unpacked("release-0.1")
}

fn unpacked(release: &str) -> Sandbox {
    let (project, archive) = (Sandbox::new(), repo(&format!("tune/tests/stored/{release}.tar.zst")));
    let mut archive = tar::Archive::new(zstd::Decoder::new(File::open(archive).unwrap()).unwrap());
    archive.unpack(project.path("")).unwrap();
    project
}

fn report(project: &Sandbox, run: &str) -> Value {
    serde_json::from_str(&project.read(format!("runs/{run}/report.json"))).unwrap()
}

/// Scripts rely on the keys, also in nested objects.
#[track_caller]
fn assert_has_keys_of(new: &Value, old: &Value) {
    for (key, value) in old.as_object().into_iter().flatten().filter(|(key, _)| *key != "version") {
        assert_has_keys_of(new.get(key).unwrap_or_else(|| panic!("no {key} in {new}")), value);
    }
}

#[test]
fn a_match_goes_on_and_adds_to_its_pgn() {
    let project = first_release();
    let old = report(&project, "match-0001");
    let resumed = project.json("match --resume runs/match-0001 --games 8");
    assert_has_keys_of(&resumed, &old);
    assert_eq!(resumed["pentanomial"], json!([0, 0, 4, 0, 0]));
    assert_eq!(games(&project.read("games.pgn")).len(), 8);
    // Both players shuffle alike, so each pair is one game twice.
    assert_eq!(project.json("stats games.pgn --strict")["distinct_games"], 4);
}

#[test]
fn the_runs_are_listed_as_finished_unless_their_report_falls_short() {
    let project = first_release();
    let settings = project.read("runs/match-0001/settings.json");
    let stopped = || {
        let runs = project.json("runs")["runs"].as_array().unwrap().clone();
        assert_eq!(runs.len(), 9);
        let resumes =
            runs.iter().filter(|run| run["state"] != "finished").map(|run| run["resume"].as_str().unwrap());
        let mut names: Vec<_> =
            resumes.map(|command| command.rsplit('/').next().unwrap().to_owned()).collect();
        names.sort();
        names
    };
    assert_eq!(stopped(), ["texel-0003"]);
    project.write("runs/match-0001/settings.json", settings.replace("\"games\": 4", "\"games\": 6"));
    assert_eq!(stopped(), ["match-0001", "texel-0003"]);
}

#[test]
fn an_spsa_run_goes_on() {
    let project = first_release();
    let old = report(&project, "spsa-0001");
    let resumed = project.json("spsa --resume runs/spsa-0001 --iterations 4");
    assert_has_keys_of(&resumed, &old);
    assert_eq!([&resumed["iterations"], &resumed["games"]], [4, 8]);
    assert_eq!(project.read("runs/spsa-0001/result.txt"), project.read("spsa.txt"));
}

#[test]
fn a_generation_goes_on_as_if_unbroken() {
    let project = first_release();
    let (old, first_lines) = (report(&project, "generate-0001"), project.read("generated.epd"));
    assert_has_keys_of(&project.json("data generate --resume runs/generate-0001 --positions 30"), &old);
    // It plays as the stored engine does, and also passes the trial of its scores that a new run begins with.
    let engine = repo("tune/tests/cli/spsa_engine.sh").display().to_string();
    project.ok(&format!(
        "data generate --engine {engine} --random-plies 0 --positions 30 --out whole.epd {OUTSIDE}"
    ));
    assert!(project.read("generated.epd").starts_with(&first_lines));
    // The first release wrote the clocks as in a FEN.
    let [resumed, whole] = ["generated", "whole"].map(|name| {
        project.ok(&format!("data convert {name}.epd --out {name}-again.epd"));
        project.read(format!("{name}-again.epd"))
    });
    assert!(resumed == whole && whole.lines().count() > first_lines.lines().count(), "{resumed}\n{whole}");
}

#[test]
fn a_training_gives_its_network_again_and_goes_on_from_its_prepared_data() {
    let project = first_release();
    let network = || fs::read(project.path("runs/nnue-0001/network.nnue")).unwrap();
    let (old, exported) = (report(&project, "nnue-0001"), network());
    let again = project.ok("nnue --resume runs/nnue-0001 --json");
    assert_has_keys_of(&again.says(&["Using the prepared data set"]).json(), &old);
    assert!(network() == exported);
    let longer = project.json("nnue --resume runs/nnue-0001 --epochs 2");
    assert_eq!(
        (&longer["stages"][0], longer["stages"][1]["stage"].as_str()),
        (&old["stages"][0], Some("epoch 2"))
    );
}

#[test]
fn fits_resume_whether_they_had_ended_or_not() {
    let project = first_release();
    for run in ["texel-0001", "texel-0002"] {
        let old = report(&project, run);
        let again = project.json(&format!("texel --resume runs/{run} --skip-games"));
        assert_has_keys_of(&again, &old);
        assert_eq!([&again["positions"], &again["weights"]], [&old["positions"], &old["weights"]]);
    }
    let loss = &project.json("texel --resume runs/texel-0003 --epochs 1 --skip-games")["train_loss"];
    assert!(loss["after"].as_f64() < loss["before"].as_f64(), "{loss}");
}

#[test]
fn every_result_can_be_applied_undone_and_played() {
    let project = first_release();
    project.ok("params restore runs/import-0001");
    let load = |dir: &str| ParamSet::load(&project.path(dir)).unwrap();
    for run in ["import-0001", "spsa-0002", "texel-0001", "nnue-0001"].map(|run| format!("runs/{run}")) {
        for (action, expected) in [("apply", "new"), ("restore", "old")] {
            assert_eq!(project.json(&format!("params {action} {run}"))["written"], true, "{run}");
            assert!(load("params") == load(&format!("{run}/{expected}")), "{action} {run}");
        }
        assert_eq!(project.json(&format!("match {run}/new {run}/old --games 2 --nodes 20"))["games"], 2);
    }
}

#[test]
fn positions_and_fitted_weights_read_as_they_were_written() {
    let project = first_release();
    for (file, positions) in
        [("quiet.epd", 300), ("quiet.bf", 300), ("generated.epd", 10), ("lead.trace", 80)]
    {
        assert_eq!(project.json(&format!("data check {file} --strict"))["kept"], positions, "{file}");
    }
    // A lead scores 3 in 4, which is 200 ln 3 at a scale of 200.
    for from in ["weights.json", "runs/texel-0002"] {
        assert!(project.ok(&format!("params export --format csv --from {from}")).stdout.contains("lead,220"));
    }
}

/// The example engine's folder of the second release, as a project of its own.
fn second_release_of_another_engine() -> Sandbox {
    let (whole, project) = (unpacked("second-release"), Sandbox::new());
    for entry in fs::read_dir(whole.path("ember")).unwrap().map(Result::unwrap) {
        fs::rename(entry.path(), project.path(entry.file_name())).unwrap();
    }
    fs::rename(whole.path("quiet.epd"), project.path("quiet.epd")).unwrap();
    project
}

#[test]
fn the_second_releases_weights_give_the_evals_that_its_engine_gave() {
    // As its `eval` command printed them for the bench positions.
    let expected = [
        15, -86, 26, -139, 58, 258, -26, -78, -167, 153, 88, 104, 61, 181, -4, -139, -40, -13, -150, -47,
        -63, -41, -261, 109, 14, -27, 215, -104, 88, 90, 80, 239, 25, 48, 116, 7, 157, -282, 35, 26,
    ];
    let weights = Tunable::new(&ParamSet::load(&unpacked("second-release").path("params")).unwrap());
    let fens = fs::read_to_string(repo("engine/src/uci/bench.fen")).unwrap();
    let evals = fens.lines().map(|fen| evaluate_white(&Position::from_fen(fen).unwrap(), &weights));
    assert_eq!(evals.collect::<Vec<_>>(), expected);
}

#[test]
fn the_second_releases_runs_on_temper_resume_and_undo() {
    let project = unpacked("second-release");
    assert!(project.json("runs")["runs"].as_array().unwrap().iter().all(|run| run["state"] == "finished"));
    for command in ["nnue", "auto"] {
        let run = format!("{command}-0001");
        let old = report(&project, &run);
        assert_has_keys_of(&project.json(&format!("{command} --resume runs/{run}")), &old);
    }
    let in_use = || ParamSet::load(&project.path("params")).unwrap();
    let before = in_use();
    for run in ["spsa-0001", "nnue-0001", "auto-0001"] {
        project.ok(&format!("params apply runs/{run} --force"));
        assert_eq!(project.json(&format!("params apply runs/{run}"))["written"], false, "{run}");
        project.ok(&format!("params restore runs/{run}"));
    }
    assert_eq!(in_use().get("lmr_base"), Some(111));
    assert_eq!(in_use().exact_changes_to(&before), []);
}

#[test]
fn the_second_releases_runs_on_another_engine_resume_and_undo() {
    let project = second_release_of_another_engine();
    project.ok("params restore runs/texel-0001");
    assert!(project.read("eval.c").contains("S(20, 20), S(20, 20), S(20, 20)"));
    let old = report(&project, "spsa-0001");
    let resumed = project.json("spsa --resume runs/spsa-0001 --iterations 13");
    assert_has_keys_of(&resumed, &old);
    assert_eq!(resumed["iterations"], 13);
    let rounds = |report: &Value| report["rounds"].as_array().unwrap().len();
    let old = report(&project, "auto-0001");
    assert!(rounds(&project.json("auto --resume runs/auto-0001 --time 26s")) >= rounds(&old));
    let played = project.json("match runs/texel-0001/new runs/texel-0001/old --games 2 --nodes 50");
    assert_eq!(played["games"], 2);
}

/// Its games so far were played by another search.
#[test]
fn the_second_releases_spsa_on_temper_asks_for_the_tune_that_started_it() {
    let project = unpacked("second-release");
    let more = report(&project, "spsa-0001")["iterations"].as_u64().unwrap() + 1;
    let line = format!("spsa --resume runs/spsa-0001 --iterations {more} --skip-games --no-write");
    project.fails(&line, 1, &["resume with the `tune` that started it"]);
}
