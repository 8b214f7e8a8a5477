//! `tune texel` on our own eval.

use std::process::Command;

use serde_json::Value;
use temper_params::{Eval, ParamSet};

use crate::support::{Output, Sandbox, repo};

/// Few weights and few positions keep these fits quick, and scores keep them free of noise.
const FIT: &str = "texel --data quiet.epd --result-weight 0 --only material* mobility_rook* tempo*";

/// Some of the shipped positions, and weights that take a rook for a pawn.
pub fn spoilt() -> Sandbox {
    let sandbox = Sandbox::new();
    let all = std::fs::read_to_string(repo("data/quiet.epd")).unwrap();
    sandbox.write("quiet.epd", all.split_inclusive('\n').take(6000).collect::<String>());
    let mut set = ParamSet::builtin();
    for name in ["material[3].mg", "material[3].eg"] {
        set.set(name, 100).unwrap();
    }
    set.save(&sandbox.path("params")).unwrap();
    sandbox
}

pub fn rook(sandbox: &Sandbox, dir: &str) -> i32 {
    ParamSet::load(&sandbox.path(dir)).unwrap().get("material[3].eg").unwrap()
}

fn falls(losses: &Value) -> bool {
    losses["after"].as_f64().unwrap() < losses["before"].as_f64().unwrap()
}

#[test]
fn a_fit_repairs_a_weight_writes_only_what_it_was_asked_to_and_can_be_undone() {
    let sandbox = spoilt();
    let before = sandbox.read("params/eval.json");
    let result = sandbox.json(&format!("{FIT} --skip-games --freeze material[0]*"));
    assert!(result["written"] == true && falls(&result["train_loss"]) && falls(&result["validation_loss"]));
    assert!(
        result["positions"] == 6000 && result["seconds"]["fit"].is_f64() && rook(&sandbox, "params") > 300
    );
    let changes = sandbox.json("params diff runs/texel-0001");
    for name in changes["changes"].as_array().unwrap().iter().map(|change| change["name"].as_str().unwrap()) {
        let was_asked = ["material", "mobility_rook", "tempo"].iter().any(|term| name.starts_with(term));
        assert!(was_asked && !name.starts_with("material[0]"), "{name}");
    }
    sandbox.ok("params restore runs/texel-0001");
    assert_eq!(sandbox.read("params/eval.json"), before);
}

#[test]
fn the_guard_withholds_a_fit_that_does_not_hold_on_unseen_games() {
    let sandbox = spoilt();
    ParamSet::builtin().save(&sandbox.path("params")).unwrap();
    let before = sandbox.read("params/eval.json");
    sandbox.write("few.epd", sandbox.read("quiet.epd").split_inclusive('\n').take(500).collect::<String>());
    let fit =
        "texel --data few.epd --validation-data quiet.epd --only pst_* --ridge 0.01 --epochs 20 --skip-games";
    sandbox.ok(fit).prints(&["Nothing was written", "held-out", "tune params apply"]);
    assert_eq!(sandbox.read("params/eval.json"), before);
    sandbox.ok(&format!("{fit} --force")).says(&["because of --force"]);
    assert_ne!(sandbox.read("params/eval.json"), before);
    sandbox.ok(&format!("{FIT} --validation 0 --no-write --skip-games")).says(&["no guard"]);
}

#[test]
fn in_an_empty_folder_it_starts_from_the_built_in_values_and_creates_params() {
    let sandbox = spoilt();
    std::fs::remove_dir_all(sandbox.path("params")).unwrap();
    sandbox.ok(&format!("{FIT} --ridge 1 --force")).says(&["built-in"]);
    let created = ParamSet::load(&sandbox.path("params")).unwrap();
    assert!(!ParamSet::builtin().changes_to(&created).is_empty());
    assert_eq!(created.choice.eval(), Eval::Hand, "it plays what was fitted");
}

#[test]
fn verify_writes_back_only_after_the_games_have_spoken() {
    let sandbox = spoilt();
    let capped = sandbox.ok(&format!("{FIT} --verify=0,100 --verify-games 2 --nodes 200 --seed 1"));
    assert!(capped.prints(&["tune params apply"]).stdout.contains("Undecided"));
    assert_eq!(rook(&sandbox, "params"), 100);
    let passed = sandbox.json("texel --resume runs/texel-0001 --verify=0,100 --verify-games 2000");
    assert_eq!((&passed["verify"]["verdict"], &passed["written"]), (&"accepted".into(), &true.into()));
    assert_eq!(rook(&sandbox, "params"), rook(&sandbox, "runs/texel-0001/new"));
    sandbox.fails(&format!("{FIT} --skip-games --nodes 200"), 2, &["plays no games"]);
}

#[test]
fn the_same_positions_in_other_spellings_give_the_same_fit() {
    let sandbox = spoilt();
    let fit = |file: &str| {
        let result = sandbox.json(&format!(
            "texel --data {file} --only material* --validation 0 --ridge 1 --no-write --skip-games"
        ));
        let values = result["estimates"].as_array().unwrap().iter().map(|estimate| estimate["new"].clone());
        (format!("{:.9}", result["train_loss"]["after"].as_f64().unwrap()), values.collect::<Vec<_>>())
    };
    let (epd, expected) = (sandbox.read("quiet.epd"), fit("quiet.epd"));
    for template in [
        "FEN c2 \"RESULT\";",
        "FEN [NUMBER]",
        "FEN [RESULT]",
        "[NUMBER] FEN",
        "FEN [NUMBER] 12",
        "FEN | 12 | NUMBER",
        "FEN;RESULT",
        "FEN |WORD",
        "FEN; pgn=NUMBER",
        "FEN,NUMBER",
        "FEN\tRESULT",
    ] {
        let respell = |line: &str| {
            let (fen, rest) = line.split_once(" c9 \"").unwrap();
            let result = rest.split('"').next().unwrap();
            let at = ["0-1", "1/2-1/2", "1-0"].iter().position(|known| *known == result).unwrap();
            let line = template.replace("NUMBER", ["0.0", "0.5", "1.0"][at]).replace("RESULT", result);
            line.replace("WORD", ["Black", "Draw", "White"][at]).replace("FEN", fen) + "\n"
        };
        sandbox.write("respelt", epd.lines().map(respell).collect::<String>());
        assert_eq!(fit("respelt"), expected, "{template}");
    }
}

#[test]
fn bad_input_is_named_and_leaves_no_run() {
    let sandbox = spoilt();
    sandbox.write("empty.epd", "");
    sandbox.write("bad.epd", "4k3/8/8/8/8/8/4P3/4K3 b - - c9 \"2-0\";\n");
    sandbox.fails("texel --data missing.epd", 1, &["missing.epd"]);
    sandbox.fails("texel --data empty.epd", 1, &["empty.epd is empty"]);
    sandbox.fails("texel --data bad.epd", 1, &["bad.epd, line 1", "2-0"]);
    sandbox.fails("texel --data quiet.epd --only materail*", 1, &["materail*"]);
    sandbox.write("params/eval.json", "{ \"version\": 1,");
    sandbox.fails(FIT, 1, &["eval.json"]);
    assert!(!sandbox.path("runs").exists());
}

#[test]
#[ignore = "needs chromium"]
fn a_browser_draws_every_part_of_the_report() {
    /// The report has no script of its own. This one lists what the browser gave a size.
    const PROBE: &str = "<script>
        const drawn = [...document.querySelectorAll('svg, figure')].filter(it => it.getBoundingClientRect().height > 40);
        const captions = drawn.map(it => it.closest('figure')?.innerText ?? it.textContent);
        const overflows = document.documentElement.scrollWidth > window.innerWidth;
        const fetched = performance.getEntriesByType('resource').length;
        document.body.textContent = JSON.stringify({ text: captions.join('|'), overflows, fetched });
        </script>";
    let sandbox = spoilt();
    sandbox.ok(&format!("{FIT} --skip-games"));
    let page = sandbox.write("page.html", sandbox.read("runs/texel-0001/report.html") + PROBE);
    let mut chromium = Command::new("chromium");
    let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --window-size=1200,900 --dump-dom";
    chromium
        .args(quiet.split_whitespace())
        .arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
    // Chromium refuses to sandbox itself as root.
    if std::os::unix::fs::MetadataExt::uid(&page.metadata().unwrap()) == 0 {
        chromium.arg("--no-sandbox");
    }
    let dom = Output::of(chromium.arg(format!("file://{}", page.display()))).with_status(0).stdout;
    let body = dom.split_once("<body>").unwrap().1.split_once("</body>").unwrap().0;
    let seen: Value = serde_json::from_str(body).unwrap();
    assert_eq!((&seen["overflows"], &seen["fetched"]), (&false.into(), &0.into()));
    for part in ["Loss by pass", "Calibration", "pst_knight, mg", "material[3].eg", "quiet.epd, line"] {
        assert!(seen["text"].as_str().unwrap().contains(part), "{part} is not drawn");
    }
}
