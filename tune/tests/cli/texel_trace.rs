//! `tune texel` on another engine's eval.

use std::process::Command;

use crate::support::{Output, Sandbox, repo, shared_data};

/// The one block of `language` in the manual's page on traces.
fn example(language: &str) -> String {
    let page = std::fs::read_to_string(repo("docs/traces.md")).unwrap();
    page.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0.to_owned()
}

/// Traces the manual's eval, with results that follow other weights than its own.
fn traced() -> Sandbox {
    const MAIN: &str = "fn main() {
        print_header();
        for n in 0..4000 {
            let (counts, phase) = (Counts { material: [n % 5 - 2, n % 3 - 1], isolated: n % 7 - 3 }, n % 23 + 1);
            let truth = 120 * counts.material[0] + 350 * counts.material[1] - 20 * counts.isolated;
            print_position(1.0 / (1.0 + (-truth as f64 / 200.0).exp()), n as u64 / 10, &counts, phase, eval(&counts, phase));
        }
    }";
    let sandbox = Sandbox::new();
    sandbox.write("mine.rs", example("rust") + MAIN);
    Output::of(Command::new("rustc").arg("mine.rs").current_dir(sandbox.path(""))).with_status(0);
    sandbox.write("my.trace", Output::of(&mut Command::new(sandbox.path("mine"))).with_status(0).stdout);
    sandbox
}

#[test]
fn the_manuals_example_is_traced_fitted_and_exported() {
    let sandbox = traced();
    assert_eq!(sandbox.json("data check my.trace")["kept"], 4000);
    assert_eq!(sandbox.json("texel --trace my.trace --scale 200 --out weights.json")["written"], true);
    let source = sandbox.ok("params export --format rust --from weights.json").stdout;
    assert!(
        source.contains("MATERIAL_EG: [i32; 2] = [120, 350];") && source.contains("ISOLATED_MG: i32 = -20;"),
        "{source}"
    );
    let again = sandbox.json("texel --trace my.trace --scale 200 --start weights.json");
    assert!(again["train_loss"]["before"].as_f64().unwrap() < 1e-10);
    assert!(again["elo"].is_null() && !sandbox.path("params").exists());
    let text = sandbox.ok("texel --trace my.trace").stdout;
    assert!(text.contains("weights are untested") && text.trim_end().ends_with("--sprt 0,10`."), "{text}");

    sandbox.write("short.trace", sandbox.read("my.trace").replace(" isolated:3", ""));
    sandbox.fails("texel --trace short.trace", 1, &["short.trace, line", "missing from the trace"]);
    sandbox.fails("texel --data my.trace", 1, &["--trace"]);
    sandbox.fails("texel --trace my.trace --verify", 2, &["tune match"]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_reference_trace_reaches_its_known_loss_in_ten_passes() {
    let trace = shared_data("positions/other-engine.trace.zst");
    let result = Sandbox::new().json(&format!(
        "texel --trace {} --from-zero --scale 190.476 --validation 0 --ridge 0",
        trace.display()
    ));
    let loss = |key: &str| result["train_loss"][key].as_f64().unwrap();
    assert!(
        (loss("before") - 0.1183238).abs() < 1e-6 && (loss("after") - 0.0790574).abs() < 1e-6,
        "{}",
        result["train_loss"]
    );
    assert!(result["passes"].as_u64().unwrap() <= 10, "{}", result["passes"]);
}
