//! `tune auto`. What a budget holds depends on the machine, so each test raises it until the run has come far enough.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use temper_params::{EvalChoice, ParamSet};

use crate::outside_games::{edit, example};
use crate::support::{Output, Sandbox, files_below, wait_until};

const RUN: &str = "runs/auto-0001";

struct Sittings<'a> {
    project: &'a Sandbox,
    flags: &'a str,
    seconds: u64,
}

impl<'a> Sittings<'a> {
    fn new(project: &'a Sandbox, flags: &'a str) -> Self {
        Self { project, flags, seconds: 4 }
    }

    fn line(&self) -> String {
        match self.project.path(RUN).exists() {
            true => format!("auto --resume {RUN} --time {}s", self.seconds),
            false => format!("auto --time {}s --seed 1 {}", self.seconds, self.flags),
        }
    }

    fn raise(&mut self) {
        assert!(self.seconds < 200, "{}", self.project.read(format!("{RUN}/report.json")));
        self.seconds += self.seconds / 2;
    }

    fn kill_at(&mut self, file: &str) {
        let file = self.project.path(RUN).join(file);
        while !file.exists() {
            let mut command = self.project.command(&self.line());
            let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            wait_until("the step has begun", || file.exists() || child.try_wait().unwrap().is_some());
            child.kill().unwrap();
            let ended = Output::awaited(child);
            if ended.status.is_some() {
                ended.with_status(0);
                self.raise();
            }
        }
    }

    fn finish_when(&mut self, is_enough: impl Fn(&Value) -> bool) -> Value {
        loop {
            let result = self.project.json(&self.line());
            let rounds = result["rounds"].as_array().unwrap();
            assert!(rounds.iter().all(|round| round["error"].is_null()), "{result}");
            if rounds.iter().any(&is_enough) {
                return result;
            }
            self.raise();
        }
    }
}

/// `good` plays the hand-written eval. In `params` the pieces are worth next to nothing, and little else may move.
fn spoilt_temper() -> Sandbox {
    let (project, mut set) = (Sandbox::new(), ParamSet::builtin());
    set.choice = EvalChoice::of(None);
    for folder in ["good", "params"] {
        set.save(&project.path(folder)).unwrap();
    }
    for file in ["params/eval.json", "params/search.json"] {
        let mut json: Value = serde_json::from_str(&project.read(file)).unwrap();
        for (name, entry) in json["params"].as_object_mut().unwrap() {
            entry["tune"] = ["material", "rfp_margin"].contains(&name.as_str()).into();
            if name == "material" {
                ["mg", "eg"].iter().for_each(|half| entry[half] = vec![100, 30, 30, 30, 30].into());
            }
        }
        project.write(file, json.to_string());
    }
    project
}

/// When each finished step wrote its result.
fn finished_steps(project: &Sandbox) -> BTreeMap<PathBuf, std::time::SystemTime> {
    let steps = fs::read_dir(project.path(RUN).join("steps")).unwrap().map(|step| step.unwrap().path());
    let is_finished = |step: &PathBuf| {
        let status = fs::read_to_string(step.join("status.json")).unwrap_or_default();
        serde_json::from_str::<Value>(&status).is_ok_and(|status| status["state"] == "finished")
    };
    let written = |step: &PathBuf| step.join("report.json").metadata().unwrap().modified().unwrap();
    steps.filter(is_finished).map(|step| (step.clone(), written(&step))).collect()
}

/// The gate has little time, so it may end undecided. Adopts the result whatever its verdict.
fn adopt(project: &Sandbox, result: &Value) {
    assert_eq!(result["written"], result["confirm"]["verdict"] == "accepted", "{result}");
    project.ok(&format!("params apply {RUN}"));
}

#[test]
fn three_kills_repeat_no_finished_step_and_one_restore_undoes_every_round() {
    let project = spoilt_temper();
    let start = ParamSet::load(&project.path("params")).unwrap();
    let mut sittings = Sittings::new(&project, "--stages texel --teacher good,@nodes=20 --no-write");
    let mut finished = BTreeMap::new();
    for step in ["01-data", "01-texel", "02-data"] {
        sittings.kill_at(&format!("steps/{step}/settings.json"));
        finished = finished_steps(&project).into_iter().chain(finished).collect();
    }
    let result = sittings.finish_when(|round| round["kept"] == true);
    let in_the_end = finished_steps(&project);
    assert!(finished.len() >= 2 && finished.iter().all(|(step, written)| in_the_end[step] == *written));
    assert!(result["confirm"]["games"].as_u64() >= Some(2) && result["written"] == false, "{result}");
    assert_eq!(ParamSet::load(&project.path("params")).unwrap(), start);
    let page = project.read(format!("{RUN}/report.html"));
    assert!(page.contains("Elo over the start") && page.contains("new positions at"));

    project.ok(&format!("params apply {RUN}"));
    let best = ParamSet::load(&project.path(RUN).join("best")).unwrap();
    assert!(best != start && ParamSet::load(&project.path("params")).unwrap() == best);
    project.ok(&format!("params restore {RUN}"));
    assert_eq!(ParamSet::load(&project.path("params")).unwrap(), start);
}

#[test]
fn a_fit_that_is_asked_for_tunes_the_hand_written_eval_and_leaves_the_network_in_play() {
    let project = spoilt_temper();
    project.ok("params use network");
    let start = ParamSet::load(&project.path("params")).unwrap();
    let mut sittings = Sittings::new(&project, "--stages texel --teacher good,@nodes=20 --no-write");
    sittings.finish_when(|round| round["kept"] == true);
    project.ok(&format!("params apply {RUN}"));
    let tuned = ParamSet::load(&project.path("params")).unwrap();
    assert!(tuned.get("material[4].eg") > start.get("material[4].eg") && tuned.choice == start.choice);
}

#[test]
fn a_round_that_is_planned_to_refine_the_network_trains_it_so() {
    let project = Sandbox::new();
    ParamSet::builtin().save(&project.path("params")).unwrap();
    let settings = "steps/01-nnue/settings.json";
    Sittings::new(&project, "--stages nnue").kill_at(settings);
    let settings: Value = serde_json::from_str(&project.read(format!("{RUN}/{settings}"))).unwrap();
    let training = ["epochs", "finish_epochs", "batch"].map(|key| &settings["settings"]["training"][key]);
    assert_eq!(training, [0, 2, 8192]);
}

#[test]
fn a_copy_goes_on_beside_itself_with_another_stage() {
    let (original, copy) = (spoilt_temper(), Sandbox::new());
    let mut sittings = Sittings::new(&original, "--stages spsa --nodes 50");
    let result = sittings.finish_when(|round| round["finished"] == true);
    assert_eq!(result["rounds"][0]["recipe"], "SPSA at 50 nodes");
    original.fails(&format!("auto --resume {RUN} --time 1s"), 2, &["can only be raised"]);
    original.fails(&format!("auto --resume {RUN} --teacher none"), 1, &["--teacher"]);

    let contents = || {
        let files = files_below(&original.path("")).into_iter();
        files.map(|file| (fs::read(original.path(&file)).unwrap(), file)).collect::<Vec<_>>()
    };
    let before = contents();
    Output::of(Command::new("cp").arg("-R").args([original.path("."), copy.path("")])).with_status(0);
    let mut sittings = Sittings { project: &copy, ..sittings };
    sittings.raise();
    copy.ok(&format!("{} --stages nnue", sittings.line()));
    let is_trained = |round: &Value| round["stage"] == "nnue" && round["finished"] == true;
    let result = sittings.finish_when(is_trained);
    assert!(contents() == before);
    for round in result["rounds"].as_array().unwrap().iter().filter(|round| is_trained(round)) {
        let names_a_check = round["detail"].as_str().is_some_and(|detail| detail.contains("did not pass"));
        assert_eq!(names_a_check, round["games"] == 0, "{round}");
    }
}

#[test]
fn another_engine_is_tuned_in_its_source() {
    let project = example(Some("weights = ['eval.c:Material']"));
    edit(&project, "eval.c", "S(300, 300), S(300, 300), S(500, 500)", "S(20, 20), S(20, 20), S(20, 20)");
    let (spoilt, mut teacher) = (project.read("eval.c"), ParamSet::builtin());
    teacher.choice = EvalChoice::of(None);
    teacher.save(&project.path("good")).unwrap();
    project.fails("auto --time 1m --stages nnue", 1, &["tune init --network"]);
    project.fails("auto --time 1m --stages spsa", 1, &["[search]"]);

    let mut sittings = Sittings::new(&project, "--teacher good,@nodes=20 --nodes 200 --movetime 2");
    adopt(&project, &sittings.finish_when(|round| round["kept"] == true));
    assert!(!project.read("eval.c").contains("S(20, 20), S(20, 20), S(20, 20)"));
    project.ok(&format!("params restore {RUN}"));
    assert_eq!(project.read("eval.c"), spoilt);
}

#[test]
fn the_last_clock_is_one_that_the_engine_can_move_on() {
    let project = example(Some("weights = ['eval.c:Material']"));
    let reserve = r#"if (clock && clock < 3000) return (void)puts("bestmove a1a1"); char text[6];"#;
    edit(&project, "main.c", "char text[6];\n    spell", &format!("{reserve} spell"));
    // The games are short if each move takes a millisecond.
    edit(&project, "main.c", "1 + clock / 30", "1");
    project.ok("auto --time 2s --nodes 50 --teacher none").says(&["games at 4+0.04 s"]);
    project.fails("auto --time 1h --tc 1+0.01", 1, &["forfeits on its first move at 1+0.01 s", "--tc"]);
}

#[test]
fn bad_flags_are_named_and_leave_no_run() {
    let project = Sandbox::new();
    for (flags, status, phrase) in [
        ("", 2, "--time"),
        ("--time 8", 2, "with its unit"),
        ("--time 400d", 2, "365d"),
        ("--time 1h --disk 0", 2, "from 0.1"),
        ("--time 1h --stages eval", 2, "texel, spsa, nnue"),
        ("--time 1h --book none.epd", 1, "none.epd"),
        ("--time 1h --teacher ./nobody", 1, "nobody"),
    ] {
        project.fails(&format!("auto {flags}"), status, &[phrase]);
    }
    assert!(files_below(&project.path("")).is_empty());
}
