//! Opens the run folders of earlier releases, by rewriting what they stored into today's form.

use serde_json::{Value, json};

/// The limits that version 1 played its tests under when none was typed. They give way to the gate's clock.
const OLD_DEFAULT_NODES: [u64; 3] = [2000, 2500, 5000];

/// `file` is the whole of `settings.json`. One that is damaged is left for the reader to refuse.
pub fn upgrade_settings(file: &mut Value) {
    let (command, is_first_version) = (file["command"].clone(), file["version"] == 1);
    let Some(settings) = file.get_mut("settings").filter(|it| it.is_object() && is_first_version) else {
        return;
    };
    match command.as_str().unwrap_or_default() {
        "texel" => upgrade_fit(settings),
        "spsa" => upgrade_spsa(settings),
        "nnue" => upgrade_training(settings),
        "auto" => upgrade_auto(settings),
        _ => {}
    }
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
