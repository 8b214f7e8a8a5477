use std::fs;
use std::path::Path;

use temper_params::{Change, Error, Eval, EvalChoice, ParamSet};
use tempfile::TempDir;

fn folder() -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    ParamSet::builtin().save(dir.path()).unwrap();
    dir
}

fn read(dir: &Path) -> String {
    ["eval.json", "search.json"].map(|file| fs::read_to_string(dir.join(file)).unwrap()).concat()
}

fn write_params(dir: &Path, file: &str, params: &str) {
    fs::write(dir.join(file), format!("{{ \"version\": 1,\n\"params\": {{\n{params} }} }}")).unwrap();
}

fn change(name: &str, new: i32) -> Change {
    Change { name: name.into(), old: ParamSet::builtin().get(name).unwrap(), new }
}

fn write_back(dir: &Path, changes: &[Change], force: bool) -> Result<(), Error> {
    let (mut old, mut new) = (ParamSet::builtin(), ParamSet::builtin());
    for change in changes {
        old.set(&change.name, change.old)?;
        new.set(&change.name, change.new)?;
    }
    temper_params::write_back(dir, &old, &new, force)
}

#[test]
fn write_back_changes_only_values_and_can_be_undone() {
    let dir = folder();
    let before = read(dir.path());
    let changes =
        [change("pst_knight[0].mg", -321), change("pst_knight[9].mg", 7), change("rfp_margin", 199)];
    write_back(dir.path(), &changes, false).unwrap();
    let after = read(dir.path());
    let differing: Vec<_> = before.lines().zip(after.lines()).filter(|(old, new)| old != new).collect();
    assert_eq!(differing.len(), 3);
    assert!(differing[..2].iter().all(|(old, new)| old.len() == new.len()), "a board keeps its columns");
    assert_eq!(ParamSet::builtin().changes_to(&ParamSet::load(dir.path()).unwrap()), changes);

    let undo = changes.map(|Change { name, old, new }| Change { name, old: new, new: old });
    write_back(dir.path(), &undo, false).unwrap();
    assert_eq!(read(dir.path()), before);
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 4 + usize::from(cfg!(not(unix))));
}

#[test]
fn other_edits_survive_and_the_same_edit_stops_the_write() {
    let dir = folder();
    write_back(dir.path(), &[change("tempo.mg", 501)], false).unwrap();
    write_back(dir.path(), &[change("tempo.eg", 502)], false).unwrap();
    let before = read(dir.path());
    assert!(before.contains("501") && before.contains("502"));
    let clashing = [change("rfp_margin", 199), change("tempo.mg", 503)];
    assert!(
        matches!(write_back(dir.path(), &clashing, false), Err(Error::Edited { names, .. }) if names == ["tempo.mg"])
    );
    assert_eq!(read(dir.path()), before);
    write_back(dir.path(), &clashing, true).unwrap();
    assert_eq!(ParamSet::load(dir.path()).unwrap().get("tempo.mg"), Some(503));

    write_params(dir.path(), "search.json", r#""rfp_margin": {"value": 25, "min": 20, "max": 30}"#);
    let narrowed = read(dir.path());
    let refused = write_back(dir.path(), &[change("tempo.mg", 504), change("rfp_margin", 199)], true);
    assert!(matches!(refused, Err(Error::OutOfRange { .. })));
    assert_eq!(read(dir.path()), narrowed);
}

#[test]
fn writers_at_the_same_time_lose_nothing() {
    let dir = folder();
    std::thread::scope(|scope| {
        for square in 0..8 {
            let dir = dir.path();
            scope.spawn(move || {
                write_back(dir, &[change(&format!("pst_rook[{square}].eg"), 900)], false).unwrap()
            });
        }
    });
    assert_eq!(ParamSet::builtin().changes_to(&ParamSet::load(dir.path()).unwrap()).len(), 8);
}

#[test]
fn an_older_set_opens_and_keeps_its_unknown_keys() {
    let dir = folder();
    write_params(dir.path(), "eval.json", r#""retired": [1], "tempo": { "mg": 5, "eg": 6 }"#);
    write_params(dir.path(), "search.json", "");
    let set = ParamSet::load(dir.path()).unwrap();
    assert_eq!((set.get("tempo.eg"), set.get("material[4].mg")), (Some(6), Some(0)));
    assert_eq!(set.get("rfp_margin"), ParamSet::builtin().get("rfp_margin"));
    assert_eq!(set.notices().len(), 3);
    assert_eq!(serde_json::from_str::<ParamSet>(&serde_json::to_string(&set).unwrap()).unwrap(), set);

    write_back(
        dir.path(),
        &[change("rfp_margin", 199), Change { old: 0, ..change("bishop_pair.mg", 9) }],
        false,
    )
    .unwrap();
    let text = read(dir.path());
    assert!(text.contains(r#""retired": [1]"#) && !text.contains("material"));
    assert_eq!(set.changes_to(&ParamSet::load(dir.path()).unwrap()).len(), 2);
}

#[test]
fn a_bad_file_is_refused_with_its_line_key_and_cause() {
    for (file, params, expected) in [
        (
            "eval.json",
            r#""tempo": {"mg": 1, "eg": 2}, "tempo": {"mg": 1, "eg": 2}"#,
            r#"the key "tempo" twice"#,
        ),
        ("eval.json", r#""tempo": {"mg": 1.5, "eg": 2}"#, "tempo.mg is 1.5"),
        ("eval.json", r#""tempo": {"mg": "1", "eg": 2}"#, "a whole number"),
        ("eval.json", r#""tempo": {"mg": 1}"#, r#"tempo has no "eg""#),
        ("eval.json", r#""tempo": {"mg": 1, "eg": 2, "tuned": false}"#, r#"unknown field "tuned""#),
        ("eval.json", r#""material": {"mg": [1, 2], "eg": [1, 2]}"#, "5 numbers"),
        ("eval.json", r#""material": {"mg": [1, 2], "eg": [1]}"#, "differs in shape"),
        ("eval.json", r#""tempo": {"mg": 1, "eg": 2},"#, "not JSON"),
        ("search.json", r#""rfp_margin": {"value": 5, "min": 20, "max": 30}"#, "expected 20 to 30"),
        ("search.json", r#""rfp_margin": {"value": 25, "min": 30, "max": 20}"#, "above max"),
    ] {
        let dir = folder();
        write_params(dir.path(), file, params);
        let message = ParamSet::load(dir.path()).unwrap_err().to_string();
        assert!(message.contains(&format!("{file}, line 3: ")) && message.contains(expected), "{message}");
    }
    let dir = folder();
    fs::write(dir.path().join("eval.json"), r#"{"version": 2, "params": {}}"#).unwrap();
    assert!(ParamSet::load(dir.path()).unwrap_err().to_string().contains("newer Temper"));
}

#[test]
fn a_file_saved_on_windows_reads_the_same_and_keeps_its_encoding() {
    let dir = folder();
    let path = dir.path().join("search.json");
    let text = format!("\u{feff}{}", fs::read_to_string(&path).unwrap().replace('\n', "\r\n"));
    let latin_1 = [b"{\"by\": \"Ren\xe9\", ", &text.as_bytes()["\u{feff}{".len()..]].concat();
    for bytes in
        [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect(), latin_1]
    {
        fs::write(&path, &bytes).unwrap();
        assert_eq!(ParamSet::load(dir.path()).unwrap(), ParamSet::builtin());
        write_back(dir.path(), &[change("rfp_margin", 199)], false).unwrap();
        assert_eq!(ParamSet::load(dir.path()).unwrap().get("rfp_margin"), Some(199));
        assert_eq!(fs::read(&path).unwrap()[..40], bytes[..40]);
    }
}

#[test]
fn the_set_says_which_eval_plays() {
    let dir = folder();
    let load = || ParamSet::load(dir.path());
    let say =
        |eval: &str| fs::write(dir.path().join("set.json"), format!(r#"{{"version": 1, "eval": "{eval}"}}"#));
    say("network").unwrap();
    let with_network = load().unwrap();
    let sent: ParamSet = serde_json::from_str(&serde_json::to_string(&with_network).unwrap()).unwrap();
    assert!(sent == with_network && sent.choice.eval() == Eval::Network);

    let mut other = (**with_network.choice.network().unwrap()).clone();
    other.output_biases[0] += 1;
    let (mut hand, mut trained) = (with_network.clone(), with_network.clone());
    (hand.choice, trained.choice) = (EvalChoice::of(None), EvalChoice::of(Some(other.into())));
    let promote = |old| temper_params::write_back(dir.path(), old, &trained, false);
    assert!(matches!(promote(&hand), Err(Error::Edited { .. })));
    promote(&with_network).unwrap();
    assert!(load().unwrap() == trained && trained != with_network);

    fs::remove_file(dir.path().join("network.nnue")).unwrap();
    assert!(load().unwrap_err().to_string().contains("network.nnue"));
    say("neural").unwrap();
    assert!(load().unwrap_err().to_string().contains("set.json, line 1"));
    fs::remove_file(dir.path().join("set.json")).unwrap();
    assert_eq!(load().unwrap().choice.eval(), Eval::Hand);
}

#[test]
fn a_write_that_was_killed_is_all_or_nothing() {
    let (after, changes) = (folder(), [change("tempo.mg", 501), change("rfp_margin", 199)]);
    write_back(after.path(), &changes, false).unwrap();
    // Each case lists where the new files lay when the writer died.
    for (places, expected) in [
        ([".staged/eval.json", ".staged/search.json"], &[][..]),
        ([".committed/eval.json", ".committed/search.json"], &changes),
        (["eval.json", ".committed/search.json"], &changes),
    ] {
        let dir = folder();
        for place in places.map(|place| dir.path().join(place)) {
            fs::create_dir_all(place.parent().unwrap()).unwrap();
            fs::copy(after.path().join(place.file_name().unwrap()), place).unwrap();
        }
        assert_eq!(ParamSet::builtin().changes_to(&ParamSet::load(dir.path()).unwrap()), expected);
        write_back(dir.path(), &changes, false).unwrap();
        assert_eq!(read(dir.path()), read(after.path()));
        assert!(!dir.path().join(".staged").exists() && !dir.path().join(".committed").exists());
    }
}

fn playing(eval: Eval, mut set: ParamSet) -> ParamSet {
    set.choice = set.choice.switched_to(eval);
    set
}

#[test]
fn a_search_value_is_written_for_the_eval_that_was_tuned_whichever_plays() {
    let dir = folder();
    let entry = r#""rfp_margin": {"value": 30, "network": 40, "min": 20, "max": 90}"#;
    write_params(dir.path(), "search.json", entry);
    let load = || ParamSet::load(dir.path()).unwrap();
    let (hand, network) = (playing(Eval::Hand, load()), playing(Eval::Network, load()));
    assert_eq!([hand.get("rfp_margin"), network.get("rfp_margin")], [Some(30), Some(40)]);
    assert_eq!(hand.changes_to(&network), [], "a switch of the eval changes no value");

    for (old, value, written) in [(&hand, 31, ["31", "40"]), (&network, 41, ["31", "41"])] {
        let mut new = old.clone();
        new.set("rfp_margin", value).unwrap();
        assert_eq!(
            old.changes_to(&new).iter().map(|it| it.name.as_str()).collect::<Vec<_>>(),
            ["rfp_margin"]
        );
        temper_params::write_back(dir.path(), old, &new, false).unwrap();
        assert!(read(dir.path()).contains(&entry.replace("30", written[0]).replace("40", written[1])));
    }
    assert_eq!(hand.changes_to(&playing(Eval::Hand, load()))[1].name, "rfp_margin.network");

    write_params(dir.path(), "search.json", &entry.replace("40", "91"));
    let refusal = ParamSet::load(dir.path()).unwrap_err().to_string();
    assert!(refusal.contains("line 3") && refusal.contains("rfp_margin.network"), "{refusal}");
}

#[test]
fn a_search_entry_has_a_network_value_only_while_that_differs() {
    let dir = folder();
    let load = |eval| playing(eval, ParamSet::load(dir.path()).unwrap());
    let write = |eval, value| {
        let mut new = load(eval);
        new.set("rfp_margin", value).unwrap();
        temper_params::write_back(dir.path(), &load(eval), &new, false).unwrap();
        read(dir.path())
    };
    write_params(dir.path(), "search.json", r#""rfp_margin": {"value": 30, "min": 20, "max": 90}"#);
    assert!(write(Eval::Hand, 35).contains(r#"{"value": 35, "min""#));
    assert_eq!(load(Eval::Network).get("rfp_margin"), Some(35));
    assert!(write(Eval::Network, 50).contains(r#"{"value": 35, "network": 50, "min""#));
    assert!(write(Eval::Network, 35).contains(r#"{"value": 35, "min""#));

    write_params(
        dir.path(),
        "search.json",
        r#""rfp_margin": {"network": 40, "value": 30, "min": 20, "max": 90}"#,
    );
    assert!(write(Eval::Hand, 40).contains(r#"{ "value": 40, "min""#));
}

#[test]
fn the_shipped_set_plays_the_hand_written_eval_and_repeats_no_value_for_the_network() {
    assert_eq!(ParamSet::builtin().choice.eval(), Eval::Hand);
    let search: serde_json::Value = serde_json::from_str(include_str!("../search.json")).unwrap();
    for (name, entry) in search["params"].as_object().unwrap() {
        assert_ne!(entry["network"], entry["value"], "{name}");
    }
}
