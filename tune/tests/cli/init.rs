//! `tune init`, on engines that nobody has prepared for it.

use std::fs;

use serde_json::{Value, json};

use crate::outside_games::{edit, example};
use crate::support::{Output, Sandbox, files_below, repo};

const WEIGHTS: [&str; 7] =
    ["Material", "BishopPair", "DoubledPawn", "PawnAdvance", "Centre", "KnightTable", "KingFromEdge"];

/// The example engine, with no way to print its eval.
fn mute_example() -> Sandbox {
    let sandbox = example(None);
    edit(&sandbox, "Makefile", "-O2", "-O0");
    edit(&sandbox, "main.c", "\"evals\"", "\"other\"");
    sandbox
}

fn contents(sandbox: &Sandbox) -> Vec<(String, String)> {
    let files = files_below(&sandbox.path("")).into_iter();
    files.map(|file| (file.display().to_string(), sandbox.read(&file))).collect()
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|it| it.as_str().unwrap().split_once(':').unwrap().1).collect()
}

fn margin_range(found: &Value) -> Value {
    let mut constants = found["search"].as_array().unwrap().iter();
    constants.find(|it| it["name"] == "search.c:FUTILITY_MARGIN").expect("the margin is found")["range"]
        .clone()
}

#[test]
fn a_hook_is_worked_out_and_stays_out_of_the_authors_files() {
    let sandbox = mute_example();
    let before = contents(&sandbox);
    let found = sandbox.json("init --threads 2");
    assert_eq!(names(&found["weights"]), WEIGHTS);
    assert_eq!([&found["engine"], &found["eval"]], [&json!("ember"), &Value::Null]);
    assert_eq!(margin_range(&found), json!([60.0, 180.0]));
    let mut after = contents(&sandbox);
    after.retain(|file| file.0 != "tune.toml");
    assert_eq!(after, before);

    let (written, main) = (sandbox.read("tune.toml"), sandbox.read("main.c"));
    sandbox.fails("init", 1, &["exists"]);
    assert_eq!(sandbox.read("tune.toml"), written);
    sandbox.fails("params use hand", 2, &["only on Temper"]);
    let fit = format!(
        "texel --data {} --positions 2000 --only Material --ridge 0 --skip-games --force",
        repo("data/quiet.epd").display()
    );
    assert_eq!(sandbox.json(&fit)["written"], true);
    assert_eq!(sandbox.read("main.c"), main);

    sandbox.write("tune.toml", written.replace("evaluate(", "0 * evaluate("));
    sandbox.fails(&fit, 1, &["every position", "[[hook]]"]);
    sandbox.write("tune.toml", written.replace("after = ", "after = 'gone' # "));
    sandbox.fails(&fit, 1, &["main.c does not have", "set `after`"]);
}

#[test]
fn weights_are_found_however_they_are_written_and_the_rest_is_accounted_for() {
    let sandbox = Sandbox::new();
    sandbox.write("forms.c", fs::read(repo("tune/tests/cli/planted/forms.c")).unwrap());
    let found = sandbox.json("init --threads 2");
    let weights = [
        "Worth#2/2",
        "RankBonus",
        "terms.initiative",
        "on_file@return#1/3",
        "on_file@return#2/3",
        "evaluate@value",
    ];
    assert_eq!(names(&found["weights"]), weights);
    for (cause, name) in
        [("outcome", "STALEMATE"), ("scale", "FULL"), ("offset", "UsualRank"), ("idle", "Worth#1/2")]
    {
        assert!(names(&found["causes"][cause]["names"]).contains(&name), "{name} in {}", found["causes"]);
    }
    let left_out = found["causes"].as_object().unwrap().values().map(|it| it["numbers"].as_u64().unwrap());
    let source = sandbox.read("forms.c").replace("'0'", "");
    let words = source.split(|c: char| !c.is_alphanumeric());
    let numbers = words.filter(|it| it.starts_with(|c: char| c.is_ascii_digit())).count();
    assert_eq!(left_out.sum::<u64>() + found["numbers"].as_u64().unwrap(), numbers as u64);
    let notes = found["notes"].to_string();
    assert!(notes.contains("colours swapped") && notes.contains("illegal"), "{notes}");
}

#[test]
fn a_range_ends_at_the_value_on_the_side_where_the_engine_breaks() {
    let sandbox = example(None);
    edit(&sandbox, "search.c", "nodes++;", "nodes++; if (FUTILITY_MARGIN < 0x60) abort();");
    let found = sandbox.json("init --threads 2");
    assert_eq!(margin_range(&found), json!([120.0, 180.0]));
}

#[test]
fn a_command_that_was_stopped_keeps_its_trials() {
    use std::process::Stdio;

    use crate::support::{signal, wait_until};

    let (sandbox, elsewhere) = (example(None), Sandbox::new());
    let log = elsewhere.write("builds", "");
    sandbox.write("build.sh", format!("cksum eval.c >>'{}'\nexec make\n", log.display()));
    let init = || {
        let mut command = sandbox.command("init --threads 1 --json --build");
        command.arg("sh build.sh");
        command
    };
    let original = || elsewhere.read("builds").lines().next().unwrap_or_default().to_owned();
    let trials = || -> Vec<String> {
        elsewhere.read("builds").lines().filter(|&it| it != original()).map(str::to_owned).collect()
    };
    let child = init().stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("four trials have begun", || trials().len() >= 4);
    assert!(signal("INT", child.id()));
    Output::awaited(child).with_status(130);
    assert!(!sandbox.path("tune.toml").exists());

    let before = trials();
    assert_eq!(names(&Output::of(&mut init()).with_status(0).json()["weights"]), WEIGHTS);
    let (finished, later) = (&before[..before.len() - 1], &trials()[before.len()..]);
    assert!(finished.iter().all(|it| !later.contains(it)), "{finished:?} and then {later:?}");
}

#[test]
fn with_no_eval_to_be_had_the_file_is_written_with_a_place_for_the_hook() {
    let sandbox = mute_example();
    edit(&sandbox, "eval.c", "return (untapered", "return 0 * (untapered");
    sandbox.ok("init --threads 2").prints(&["No way was found", "finish the hook"]);
    assert!(sandbox.read("tune.toml").contains("# [[hook]]\n# file = \"main.c\""));
    assert_eq!(sandbox.json("match . . --games 2 --depth 1")["games"], 2);
}

#[test]
fn a_build_that_fails_is_named_and_leaves_nothing() {
    let sandbox = mute_example();
    edit(&sandbox, "eval.c", "int evaluate(", "int evaluate((");
    let before = contents(&sandbox);
    sandbox.fails("init", 1, &["the build failed", "eval.c", "--build"]);
    assert_eq!(contents(&sandbox), before);
}

#[test]
fn a_tool_that_builds_does_not_hide_that_the_engine_does_not() {
    let sandbox = Sandbox::new();
    sandbox.write("engine.rs", "fn main() { println!(\"uciok\"); missing(); }");
    sandbox.write("book.rs", "fn main() {}");
    sandbox.fails("init", 1, &["the build failed", "engine.rs", "missing"]);
}

#[test]
fn the_part_of_a_project_that_runs_is_chosen() {
    let go = [
        ("go.mod", "module mine"),
        ("board.go", "package mine"),
        ("cmd/book/main.go", "package main\nfunc main() {}"),
        ("cmd/play/main.go", "package main\nfunc main() { println(\"uciok\") }"),
    ];
    let go_with_import = [
        ("go.mod", "module mine"),
        ("talk/loop.go", "package talk\nfunc Loop() { println(\"uciok\") }"),
        ("cmd/book/main.go", "package main\nfunc main() {}"),
        ("cmd/play/main.go", "package main\nimport \"mine/talk\"\nfunc main() { talk.Loop() }"),
    ];
    let csharp = [
        ("Core/Core.csproj", "<Project/>"),
        ("Core/Board.cs", "class Board {}"),
        ("Play/Play.csproj", "<OutputType>Exe</OutputType>"),
        ("Play/Main.cs", "class Play {}"),
    ];
    for (files, chosen) in [(go, "./cmd/play"), (go_with_import, "./cmd/play"), (csharp, "Play/Play.csproj")]
    {
        let sandbox = Sandbox::new();
        files.iter().for_each(|(name, text)| drop(sandbox.write(name, text)));
        // With no compiler, the error names the first guess.
        let tools = Sandbox::new();
        std::os::unix::fs::symlink("/bin/sh", tools.path("sh")).unwrap();
        Output::of(sandbox.command("init").env("PATH", tools.path(""))).with_status(1).says(&[chosen]);
    }

    let sandbox = Sandbox::new();
    let talk = "import sys\ndef talk():\n    for line in sys.stdin:\n        \
        print({'uci': 'uciok', 'isready': 'readyok'}.get(line.strip(), 'bestmove 0000'), flush=True)\n";
    sandbox.write("protocol.py", talk);
    sandbox.write("start.py", "from protocol import talk\ntalk()\n");
    assert_eq!(sandbox.json("init")["engine"], "python3 start.py");
}

#[test]
fn a_file_that_does_not_parse_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.py", "import sys\nfor line in sys.stdin:\n    print('uciok\\nreadyok\\nbestmove 0000', flush=True)\nimport extra\n");
    sandbox.write("extra.py", "A = 1\nB = [1, 2 ?? 3]\n");
    sandbox.ok("init").prints(&["extra.py, line 2 does not parse"]);
}
