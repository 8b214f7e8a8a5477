//! `tune params`

use serde_json::json;
use temper_params::ParamSet;

use crate::support::Sandbox;

const RUN: &str = "runs/import-0001";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    ParamSet::builtin().save(&sandbox.path("params")).unwrap();
    edit(&sandbox, "rfp_margin", 70);
    edit(&sandbox, "razor_margin", 200);
    sandbox
}

fn value(sandbox: &Sandbox, name: &str) -> i32 {
    ParamSet::load(&sandbox.path("params")).unwrap().get(name).unwrap()
}

fn edit(sandbox: &Sandbox, name: &str, new: i32) {
    let mut set = ParamSet::load(&sandbox.path("params")).unwrap();
    set.set(name, new).unwrap();
    set.save(&sandbox.path("params")).unwrap();
}

#[test]
fn show_lists_what_is_on_disk_or_else_the_built_in_values() {
    let sandbox = sandbox();
    edit(&sandbox, "rfp_margin", 123);
    let shown = sandbox.json("params show rfp_marg?n");
    assert_eq!(shown["params"].as_object().unwrap().len(), 1);
    assert_eq!(shown["params"]["rfp_margin"]["value"], 123);
    assert_eq!(sandbox.ok("params show").stdout.lines().count(), 1 + ParamSet::builtin().elements().len());
    sandbox.fails("params show nothing*", 1, &["no parameter matches"]);
    Sandbox::new().ok("params show rfp_margin").says(&["built-in values"]);
}

#[test]
fn apply_and_restore_touch_only_the_values_of_the_run() {
    let sandbox = sandbox();
    sandbox.write("result.txt", "rfp_margin, 90.6\nrazor_margin, 200\n");
    sandbox
        .ok("params import result.txt --no-write")
        .says(&["line 1: rfp_margin is rounded from 90.6 to 91"]);
    let changes = json!([{"name": "rfp_margin", "old": 70, "new": 91}]);
    assert_eq!(sandbox.json(&format!("params diff {RUN}"))["changes"], changes);
    assert_eq!(sandbox.json(&format!("params diff params {RUN}"))["changes"], changes);

    edit(&sandbox, "razor_margin", 222);
    let before = sandbox.read("params/search.json");
    assert_eq!(
        sandbox.json(&format!("params apply {RUN}")),
        json!({"changes": changes, "eval": null, "written": true})
    );
    assert_eq!([value(&sandbox, "rfp_margin"), value(&sandbox, "razor_margin")], [91, 222]);
    assert_eq!(sandbox.json(&format!("params apply {RUN}"))["written"], false);
    sandbox.ok(&format!("params restore {RUN}"));
    assert_eq!(sandbox.read("params/search.json"), before);

    edit(&sandbox, "rfp_margin", 55);
    for action in ["apply", "restore"] {
        sandbox.fails(&format!("params {action} {RUN}"), 1, &["was edited", "rfp_margin", "--force"]);
    }
    assert_eq!(value(&sandbox, "rfp_margin"), 55);
    sandbox.ok(&format!("params apply {RUN} --force"));
    assert_eq!(value(&sandbox, "rfp_margin"), 91);
    sandbox.fails("params apply params", 1, &["not a run folder"]);
}

#[test]
fn what_is_exported_can_be_imported() {
    let sandbox = sandbox();
    for format in ["fishtest", "openbench", "weather-factory", "csv"] {
        sandbox.write("exported", sandbox.ok(&format!("params export --format {format}")).stdout);
        edit(&sandbox, "rfp_margin", 150);
        let changes = json!([{"name": "rfp_margin", "old": 150, "new": 70}]);
        assert_eq!(sandbox.json("params import exported")["changes"], changes, "{format}");
        assert_eq!(value(&sandbox, "rfp_margin"), 70);
    }
    let source =
        sandbox.ok(&format!("params export --format rust --from {RUN}/old --only rfp_margin")).stdout;
    assert!(source.contains("RFP_MARGIN: i32 = 150;") && !source.contains("RAZOR"), "{source}");
}

#[test]
fn a_whole_set_can_be_imported_and_that_undone() {
    let sandbox = sandbox();
    let before = ["eval", "search"].map(|file| sandbox.read(format!("params/{file}.json")));
    let imported = sandbox.json(&format!("params import {}", crate::support::repo("data/untuned").display()));
    let values = ["rfp_margin", "material[1].mg", "tempo.mg"].map(|name| value(&sandbox, name));
    assert_eq!(values, [150, 300, 0]);
    sandbox.ok(&format!("params restore {}", imported["run"].as_str().unwrap()));
    assert_eq!(["eval", "search"].map(|file| sandbox.read(format!("params/{file}.json"))), before);
}

#[test]
fn a_bad_import_changes_nothing() {
    let sandbox = sandbox();
    for (line, cause) in
        [("razor_margn, 100", "nearest name is razor_margin"), ("razor_margin, 99999", "outside")]
    {
        sandbox.write("result.txt", format!("rfp_margin, 90\n{line}\n"));
        sandbox.fails("params import result.txt", 1, &["result.txt, line 2", cause]);
    }
    assert_eq!(value(&sandbox, "rfp_margin"), 70);
}

#[test]
fn a_point_that_may_part_thousands_is_refused() {
    let sandbox = sandbox();
    edit(&sandbox, "material[4].mg", 1200);
    edit(&sandbox, "tempo.mg", 3);
    for (text, whole) in [("1.650", "1650"), ("1.000", "1000")] {
        sandbox.write("result.txt", format!("name,value\nmaterial[4].mg,{text}\n"));
        sandbox.fails("params import result.txt", 1, &["line 2", &format!("{text} may mean {whole}")]);
    }
    sandbox.write("result.txt", "tempo.mg, 1.650\nmaterial[4].mg, 1301.250\n");
    sandbox.ok("params import result.txt").says(&["tempo.mg is rounded from 1.65 to 2, and 1 more"]);
    assert_eq!([value(&sandbox, "tempo.mg"), value(&sandbox, "material[4].mg")], [2, 1301]);
}
