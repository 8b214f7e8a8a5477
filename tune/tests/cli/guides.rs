//! The commands of the guides, as they stand there but with small budgets.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Output, QUICK_BUILDS, Sandbox, files_below, repo};

/// So few games would accept nothing, and the later steps need a result, so the writes are forced.
const SMALL_BUDGETS: [(&str, &str); 8] = [
    (
        "tune auto --time 10m --teacher temper",
        // On a busy machine the builds alone may use up a small budget. A run may spend all that it gets,
        // so the budget rises in small steps.
        "tune auto --time 12s --teacher temper --movetime 2 --skip-games --force
         for time in 18 27 40 60 90 135 200 300; do
             git diff --quiet eval.c || break
             tune auto --resume runs/auto-0001 --time ${time}s
         done",
    ),
    ("--tc 1+0.01 --sprt", "--nodes 200 --sprt"),
    (
        "tune texel --data data/",
        "tune texel --force --widen 0 --only material tempo --teacher self,@nodes=30 --nodes 50 --confirm-games 10 --data data/",
    ),
    ("tune texel --data quiet", "tune texel --force --positions 3000 --confirm-games 10 --data quiet"),
    ("tune spsa --iterations", "tune spsa --nodes 500 --only 'history_*' --pairs 8 --seed 1 --iterations"),
    // A few hundred nodes may not take Ember past its first ply, where the margin does nothing.
    ("tune spsa --only FUT", "tune spsa --depth 2 --only FUT"),
    ("tune spsa --only Margin", "tune spsa --depth 2 --only Margin"),
    ("tune spsa ", "tune spsa --force --schedule classic "),
];
const SMALL_NUMBERS: [(&str, &str); 3] =
    [("--iterations 2000", "--iterations 20"), ("--games 1000", "--games 40"), ("--games 100", "--games 2")];

/// Runs them in one shell, in a copy of the checkout.
fn follow(guide: &str) -> (Sandbox, Output) {
    let sandbox = Sandbox::new();
    let folders = ["params", "engine", "tune", "data", "tools"];
    let files = folders
        .iter()
        .flat_map(|it| files_below(&repo(it)).into_iter().map(move |file| Path::new(it).join(file)));
    for file in files.chain(["Cargo.toml", "Cargo.lock", ".gitignore"].map(Into::into)) {
        let file = file.to_str().unwrap();
        sandbox.write(&format!("temper/{file}"), fs::read(repo(file)).unwrap());
    }
    // Dependencies are kept from one run of the tests to the next.
    let target = concat!(env!("CARGO_TARGET_TMPDIR"), "/guides");
    fs::create_dir_all(target).unwrap();
    std::os::unix::fs::symlink(target, sandbox.path("temper/target")).unwrap();

    let page = fs::read_to_string(repo(&format!("docs/guides/{guide}.md"))).unwrap();
    let mut script: String =
        page.split("```sh\n").skip(1).map(|block| block.split_once("```").unwrap().0).collect();
    SMALL_BUDGETS
        .iter()
        .chain(&SMALL_NUMBERS)
        .for_each(|(usual, small)| script = script.replace(usual, small));
    let tools = Path::new(env!("CARGO_BIN_EXE_tune")).parent().unwrap().display();
    let mut shell = Command::new("sh");
    shell.args(["-exc", &format!("git init -q && git add .\n{script}")]).current_dir(sandbox.path("temper"));
    shell.env("PATH", format!("{tools}:{}", std::env::var("PATH").unwrap())).env_remove("CARGO_TARGET_DIR");
    let output = Output::of(shell.envs(QUICK_BUILDS)).with_status(0);
    (sandbox, output)
}

#[test]
fn the_guide_to_tuning_temper_can_be_followed() {
    let (sandbox, output) = follow("temper");
    assert_eq!(output.stdout.matches("Next: rebuild the engine").count(), 2, "{}", output.stdout);
    output.prints(&["params/eval.json", "params/search.json", "Games: 2"]);
    assert_eq!(
        sandbox.read("temper/params/eval.json"),
        fs::read_to_string(repo("params/eval.json")).unwrap()
    );
}

#[test]
fn the_guide_to_tuning_your_own_engine_can_be_followed() {
    let (sandbox, output) = follow("your-engine");
    output.prints(&["eval.c:Material", "Next: rebuild the engine", "diff --git a/eval.c", "Games: 2"]);
    assert_eq!(sandbox.read("ember/eval.c"), sandbox.read("temper/tools/example-engine/eval.c"));
}

#[test]
fn the_guide_to_tunables_and_patches_can_be_followed() {
    let (sandbox, output) = follow("daily-work");
    output.prints(&[
        "== working tree: undecided",
        "== deeper: undecided",
        "== reworded: identical",
        "Bench: ",
    ]);
    assert!(sandbox.read("ember/tune.toml").contains("\"ember.h:Margin\" = [40, 300, 15]"));
}

#[test]
fn the_guide_to_a_first_network_can_be_followed() {
    let (sandbox, output) = follow("network");
    output.prints(&[
        "Teacher: temper",
        "from the hand-written eval to network",
        "tune_weights.h",
        "Games: 2",
    ]);
    assert_eq!(sandbox.read("ember/eval.c"), sandbox.read("temper/tools/example-engine/eval.c"));
}
