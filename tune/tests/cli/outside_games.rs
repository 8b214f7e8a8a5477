//! The commands that play games, on the example engine and its `tune.toml`.

use std::fs;
use std::process::Command;

use crate::support::{Output, Sandbox, repo};

const COMMANDS: &str = "build = 'make CFLAGS=-O0'\nengine = 'ember'\neval = 'ember evals'\n";

pub fn example(config: Option<&str>) -> Sandbox {
    let sandbox = Sandbox::new();
    for file in ["Makefile", "ember.h", "board.c", "eval.c", "search.c", "main.c"] {
        sandbox.write(file, fs::read(repo("tools/example-engine").join(file)).unwrap());
    }
    config.map(|rest| sandbox.write("tune.toml", format!("{COMMANDS}{rest}")));
    sandbox
}

/// What it prints. A `~` in `line` is a space within an argument.
pub fn git(sandbox: &Sandbox, line: &str) -> String {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=t", "-c", "user.email=t@example.org"]).current_dir(sandbox.path(""));
    Output::of(command.args(line.split(' ').map(|word| word.replace('~', " ")))).with_status(0).stdout
}

pub fn edit(sandbox: &Sandbox, file: &str, old: &str, new: &str) {
    assert!(sandbox.read(file).contains(old));
    sandbox.write(file, sandbox.read(file).replace(old, new));
}

#[test]
fn a_spoiled_eval_is_won_back_in_games_and_both_versions_can_play() {
    let sandbox = example(Some("weights = ['eval.c:Material']"));
    edit(&sandbox, "eval.c", "S(300, 300), S(300, 300), S(500, 500)", "S(20, 20), S(20, 20), S(20, 20)");
    let git = |line: &str| git(&sandbox, line);
    for line in ["init -q", "add .", "commit -qm spoiled"] {
        git(line);
    }
    let data = repo("data/quiet.epd");
    let run = sandbox.json(&format!(
        "texel --data {} --positions 2000 --teacher temper,@nodes=50 --nodes 400 --confirm-games 100 --seed 1",
        data.display()
    ));
    assert_eq!((&run["written"], run["race"].as_array().unwrap().is_empty()), (&true.into(), false));
    assert_eq!(git("status --short"), " M eval.c\n");

    fs::rename(sandbox.path("runs/texel-0001"), sandbox.path("runs/kept")).unwrap();
    let score = |players: &str| {
        let played = sandbox.json(&format!("match {players} --games 12 --nodes 400 --seed 2"));
        ["wins", "losses"].map(|key| played[key].as_u64().unwrap())
    };
    let [wins, losses] = score("runs/kept/new runs/kept/old");
    assert!(wins > losses);
    assert_eq!(score(". git:HEAD"), [wins, losses]);
    assert!(
        sandbox.json("data generate --positions 50 --nodes 400 --out mine.epd")["positions"].as_u64()
            >= Some(50)
    );
    sandbox.ok("params restore runs/kept");
    assert_eq!(git("diff"), "");
}

#[test]
fn spsa_builds_its_sides_and_plays_by_depth_if_nodes_are_ignored() {
    let sandbox = example(Some("[search]\n'eval.c:SIGN' = [-20, 20]"));
    // The compiler must know a member of an enum, so one build cannot serve.
    edit(&sandbox, "eval.c", "int evaluate(", "#define SIGN 0\nenum { KNOWN = SIGN };\nint evaluate(");
    edit(&sandbox, "eval.c", "* board->side;", "* board->side * (SIGN > 0 ? 1 : -1);");
    edit(&sandbox, "main.c", "number_after(line, \"nodes\")", "strstr(line, \"nodes\") ? 100000 : 0");
    let output =
        sandbox.ok("spsa --iterations 8 --pairs 2 --in-flight 2 --nodes 100 --seed 1 --skip-games --json");
    let value = output.says(&["ignores node limits, so it searches at depth 1"]).json()["values"]["SIGN"]
        .as_i64()
        .unwrap();
    assert!(value > 0 && sandbox.read("eval.c").contains(&format!("#define SIGN {value}\n")), "{value}");
    assert_eq!(fs::read_dir(sandbox.path("runs/spsa-0001/sides")).unwrap().count(), 0);
    assert_eq!(sandbox.json("spsa --resume runs/spsa-0001 --iterations 9")["iterations"], 9);
    sandbox.ok("params restore runs/spsa-0001");
    assert!(sandbox.read("eval.c").contains("#define SIGN 0\n"));
}

#[test]
fn spsa_refuses_a_constant_that_does_not_reach_the_program() {
    let sandbox = example(Some("[search]\n'eval.c:UNUSED' = [0, 9]"));
    edit(&sandbox, "eval.c", "int evaluate(", "#define UNUSED 5\nint evaluate(");
    sandbox.fails("spsa --nodes 100", 1, &["do not change the program", "make -B"]);
}

#[test]
fn a_trace_is_tested_in_games_and_written_into_the_source() {
    let sandbox = example(Some("weights = ['eval.c:Material']"));
    edit(&sandbox, "eval.c", "S(300, 300), S(300, 300), S(500, 500)", "S(20, 20), S(20, 20), S(20, 20)");
    let line = |game: usize| {
        let (role, mg, count) = (1 + game % 3, game / 3 % 2, [1.0, -1.0][game / 6 % 2]);
        let label = 1.0 / (1.0 + (-count * [300.0, 320.0, 500.0][role - 1] / 200.0f64).exp());
        format!("{label} {mg} {} 0 Material[{role}]:{count} unnamed:0 game={game}\n", 1 - mg)
    };
    sandbox.write("my.trace", "# trace 1\n".to_owned() + &(0..240).map(line).collect::<String>());
    let run =
        sandbox.json("texel --trace my.trace --scale 200 --ridge 0 --nodes 400 --confirm-games 100 --seed 1");
    assert!(run["written"] == true && run["confirm"].is_object(), "{run}");
    assert!(
        sandbox.read("eval.c").contains("{S(100, 100), S(300, 300), S(320, 320), S(500, 500), S(900, 900)}")
    );
}

#[test]
fn a_long_build_is_not_silent() {
    let sandbox = example(Some(""));
    edit(&sandbox, "tune.toml", "'make", "'sleep 10 && make");
    sandbox.ok("match . . --games 2 --nodes 10").says(&["Working for "]);
}

/// Ember's middlegame and endgame weights are equal, and every pawn counts in both of these tables.
#[test]
fn rounding_in_the_taper_is_not_taken_for_a_term() {
    let sandbox = example(Some("weights = ['eval.c:Material', 'eval.c:PawnAdvance', 'eval.c:KingFromEdge']"));
    let data = repo("data/quiet.epd");
    let fit = sandbox.json(&format!("texel --data {} --ridge 0.1 --skip-games --force", data.display()));
    assert_eq!(fit["probing"]["thresholds"], serde_json::json!([]));
    let pawn = sandbox.json("params show Material")["params"]["Material[0].mg"]["value"].as_f64().unwrap();
    assert!((50.0..200.0).contains(&pawn), "{pawn}");
}

#[test]
fn an_engine_that_teaches_itself_learns_from_its_own_games() {
    let sandbox = example(Some("weights = ['eval.c:Material', 'eval.c:PawnAdvance']"));
    edit(&sandbox, "eval.c", "S(500, 500)", "S(150, 150)");
    sandbox.write("few.epd", "4k3/pp6/8/8/8/8/PPP5/4K3 w - - 0 1\n");
    let run =
        sandbox.json("texel --data few.epd --positions 8000 --nodes 200 --confirm-games 10 --force --seed 1");
    assert!(run["recipe"].as_str().unwrap().starts_with("explored"), "{}", run["recipe"]);
    assert!(sandbox.json("params show")["params"]["Material[3].eg"]["value"].as_i64() > Some(150));
}

#[test]
fn a_stand_in_plays_the_games_of_an_engine_that_obeys_only_a_clock() {
    let sandbox = example(Some("weights = ['eval.c:Material']"));
    edit(&sandbox, "eval.c", "S(500, 500)", "S(150, 150)");
    let limits = "number_after(line, \"nodes\"), number_after(line, \"depth\"), millis";
    edit(&sandbox, "main.c", limits, "millis ? 0 : 3000000, 0, millis");
    sandbox.write("few.epd", "4k3/pp6/8/8/8/8/PPP5/4K3 w - - 0 1\n");
    let run = sandbox.json("texel --data few.epd --positions 4000 --tc 1+0.01 --force --seed 1");
    assert!(run["teacher"].as_str().unwrap().contains("stand-in"), "{}", run["teacher"]);
    assert!(sandbox.json("params show")["params"]["Material[3].eg"]["value"].as_i64() > Some(150));
}

#[test]
fn an_import_asks_whether_a_dot_groups_thousands() {
    let sandbox = example(Some("[search]\n'eval.c:WIDE' = [0, 4000]"));
    sandbox.write("eval.c", format!("#define WIDE 1500\n{}", sandbox.read("eval.c")));
    sandbox.write("result.txt", "WIDE, 1.650\n");
    sandbox.fails("params import result.txt", 1, &["line 1", "may mean 1650"]);
    sandbox.write("result.txt", "WIDE, 1650.4\n");
    sandbox.ok("params import result.txt").says(&["rounded from 1650.4 to 1650"]);
    assert!(sandbox.read("eval.c").starts_with("#define WIDE 1650\n"));
}
