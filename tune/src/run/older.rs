//! Opens the run folders of earlier releases, by rewriting what they stored into today's form.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::relocation::DEPTH_IN_PROJECT;
use super::status::{Headline, RunState, Status};
use crate::io::progress::Reading;

/// The limits that version 1 played its tests under when none was typed. They give way to the gate's clock.
const OLD_DEFAULT_NODES: [u64; 3] = [2000, 2500, 5000];

/// `file` is the whole of `settings.json`. One that is damaged is left for the reader to refuse.
pub fn upgrade_settings(file: &mut Value) {
    let (command, lacks_gate) = (file["command"].clone(), file["version"] == 1);
    let Some(settings) = file.get_mut("settings").filter(|it| it.is_object()) else { return };
    match command.as_str().filter(|_| lacks_gate).unwrap_or_default() {
        "texel" => upgrade_fit(settings),
        "spsa" => upgrade_spsa(settings),
        "nnue" => upgrade_training(settings),
        "auto" => upgrade_auto(settings),
        _ => {}
    }
    if settings.get("subject").is_none() && ["texel", "spsa", "nnue"].iter().any(|it| command == *it) {
        add_subject(settings);
    }
}

/// Each method once named the engine in a way of its own.
fn add_subject(settings: &mut Value) {
    let find = |pointers: &[&str]| {
        pointers.iter().find_map(|it| settings.pointer(it).filter(|it| !it.is_null()).cloned())
    };
    let home = find(&["/home", "/eval/own/home"]).map(|home| json!({ "temper": home }));
    let project =
        find(&["/project", "/eval/source/project", "/eval/trace/project"]).map(|it| json!({ "outside": it }));
    let (trace, positions) = (find(&["/eval/trace"]), find(&["/eval/source/positions"]));
    settings["subject"] = home.or(project).or(trace.is_none().then(|| "named".into())).into();
    (settings["trace"], settings["positions"]) = (trace.into(), positions.into());
}

/// Where a run of the first release was, whose settings do not say. Its report does. Without one, its parameter folder
/// is a hint, which counts if a namesake of that folder lies beside the runs now.
pub fn former_place(file: &Value, report: &Value, is: &Path) -> Option<PathBuf> {
    report["run"].as_str().map(PathBuf::from).or_else(|| {
        let home = Path::new(file.pointer("/settings/subject/temper/dir")?.as_str()?);
        let project = is.ancestors().nth(DEPTH_IN_PROJECT)?;
        let was = home.parent()?.join(is.strip_prefix(project).ok()?);
        temper_params::holds_a_set(&project.join(home.file_name()?)).then_some(was)
    })
}

/// A match of the first release wrote games before it counted them, so they are played again. A kill leaves half a game
/// at their end, which tells them from another match's games. They move into the `run`.
pub fn remove_uncounted_games(run: &Path, settings: &Value, checkpoint: &Value) -> io::Result<()> {
    let mark = &checkpoint["state"]["pgn"];
    let counted = settings["pgn"].as_str().zip(mark["bytes"].as_u64()).filter(|_| mark["sha256"].is_string());
    let Some((pgn, counted)) = counted.filter(|(pgn, _)| Path::new(pgn).exists()) else { return Ok(()) };
    let (mut pgn, mut tail) = (File::options().read(true).write(true).open(pgn)?, Vec::new());
    pgn.seek(SeekFrom::Start(counted)).and_then(|_| pgn.read_to_end(&mut tail))?;
    if !tail.is_empty() && !tail.ends_with(b"\n\n") {
        File::options().append(true).create(true).open(run.join("uncounted.pgn"))?.write_all(&tail)?;
        pgn.set_len(counted)?;
    }
    Ok(())
}

fn upgrade_fit(settings: &mut Value) {
    // Only with Temper's eval is a fit without a confirming match known to have had `--skip-games`.
    let was_skipped = settings.get("confirm") == Some(&Value::Null) && !settings["eval"]["own"].is_null();
    settings["gate"] = gate(settings, was_skipped && settings["trial"].is_null());
    let confirm = &settings["confirm"];
    if settings["races"] == true && confirm["conditions"].is_object() {
        let mut race = confirm.clone();
        race["max_games"] = (2 * (confirm["max_games"].as_u64().unwrap_or(0) * 3).div_ceil(20)).into();
        race["conditions"]["book"] = Value::Null;
        if let Some(nodes) = confirm["conditions"]["limit"]["nodes"].as_u64() {
            race["conditions"]["limit"]["nodes"] = nodes.div_ceil(2).into();
        }
        settings["race"] = race;
    }
}

fn upgrade_spsa(settings: &mut Value) {
    let mut conditions = settings["games"].clone();
    if conditions.is_object() {
        conditions["limit"] = settings["target"]["player"]["limit"].clone();
    }
    let played = json!({ "conditions": conditions, "seed": settings["seed"], "test": settings["verify"] });
    let was_skipped = settings["confirm"] == false && settings["verify"].is_null();
    settings["gate"] = gate(&json!({ "write": settings["write"], "trial": played }), was_skipped);
    // Nothing is written for a player of `--engine`, which need not be able to play on a clock.
    if settings["home"].is_null() && settings["project"].is_null() {
        settings["gate"]["test"]["limit"] = settings["target"]["player"]["limit"].clone();
    }
}

fn upgrade_training(settings: &mut Value) {
    let promotion = &settings["promotion"];
    let mut gate = gate(promotion, promotion["without_games"] == true);
    gate["ladder"] = match &promotion["opponent"] {
        Value::Null => promotion["ladder"].clone(),
        opponent => json!({ "opponents": [opponent], "games": 200 }),
    };
    // `--force` used to be no leave to promote without games.
    if promotion["trial"].is_null() && promotion["without_games"] != true {
        gate["force"] = false.into();
    }
    settings["gate"] = gate;
}

fn upgrade_auto(settings: &mut Value) {
    let played = json!({ "conditions": settings["games"], "seed": settings["seed"] });
    let mut gate = gate(&json!({ "write": settings["write"], "confirm": played }), false);
    gate["test"]["limit"] = settings["clock"].clone();
    settings["gate"] = gate;
}

/// From an object with `write`, and with the SPRT as `trial` or the confirming match as `confirm`.
fn gate(old: &Value, skip_games: bool) -> Value {
    let played = if old["trial"].is_null() { &old["confirm"] } else { &old["trial"] };
    let (conditions, sprt) = (&played["conditions"], &played["test"]["sprt"]);
    let was_default = conditions["limit"]["nodes"].as_u64().is_some_and(|it| OLD_DEFAULT_NODES.contains(&it));
    let mut test = json!({
        "limit": if was_default && sprt.is_null() { &Value::Null } else { &conditions["limit"] },
        "book": conditions["book"],
        "rules": conditions["rules"],
        "seed": played["seed"],
        "max_games": played.get("max_games").unwrap_or(&played["test"]["max_games"]),
        "bounds": sprt,
    });
    test.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
    let [no_write, force] = ["no_write", "force"].map(|key| old["write"][key] == true);
    json!({ "no_write": no_write, "force": force, "skip_games": skip_games, "test": test })
}

/// For a run of the first release, which kept no status, or one whose status is lost.
pub fn status(stored: &Value, report: &Value, modified: Option<SystemTime>) -> Status {
    let (kind, settings) = (stored["command"].as_str().unwrap_or_default(), &stored["settings"]);
    let (unit, total) = match kind {
        "generate" => ("positions", settings["positions"].as_u64()),
        "match" => {
            let opponents = report["opponents"].as_array().map_or(1, Vec::len) as u64;
            (
                "games",
                Some(settings["games"].as_u64().map_or(u64::MAX, |games| games.saturating_mul(opponents))),
            )
        }
        _ => ("games", None),
    };
    let done = report[unit].as_u64().filter(|_| total.is_some() || kind == "spsa");
    let is_decided = report["verdict"].as_str().is_some_and(|verdict| verdict != "undecided");
    let is_finished = !report.is_null() && report["finished"] != false && (is_decided || done >= total);
    let total = total.filter(|&total| total < u64::MAX);
    Status {
        kind: kind.to_owned(),
        command: if kind == "generate" { "data generate" } else { kind }.to_owned(),
        state: if is_finished { RunState::Finished } else { RunState::Stopped },
        progress: done.map(|done| Reading { done, total, unit: unit.to_owned(), ..Reading::default() }),
        headline: Headline::of(report, is_finished),
        updated: modified
            .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
            .map_or(0, |it| it.as_secs() as i64),
        ..Status::default()
    }
}
