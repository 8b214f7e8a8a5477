//! Tunables that are declared through a macro, and SPSA with one build.

use serde_json::json;

use crate::outside_games::{edit, example};
use crate::support::Sandbox;

const KNOBS: &str = "#ifdef SPSA
#define KNOB(name, value, low, high, step) __attribute__((weak)) int name = value; enum { name##_low = low, name##_high = high };
#else
#define KNOB(name, value, low, high, step) enum { name = value };
#endif
KNOB(Sign, 0, -20, 20, 4)
KNOB(Margin, 120, 50, 200, 10)
KNOB(Captures, 4, 2, 6, 1)
";
const OPTIONS: &str = r#"while (fgets(line, sizeof line, stdin) && strncmp(line, "quit", 4)) {
#ifdef SPSA
#define OPTION(n) if (!strcmp(line, "uci\n")) printf("option name " #n " type spin default %d min %d max %d\n", n, n##_low, n##_high); \
    sscanf(line, "setoption name " #n " value %d", &n);
        OPTION(Sign) OPTION(Margin) OPTION(Captures)
#endif"#;
const SPSA: &str = "spsa --pairs 2 --in-flight 2 --nodes 100 --seed 1 --skip-games --json";

/// With a `Sign` of 0 or less, it plays for its opponent.
fn with_knobs() -> Sandbox {
    let sandbox = example(None);
    sandbox.write("ember.h", sandbox.read("ember.h") + KNOBS);
    edit(&sandbox, "main.c", OPTIONS.lines().next().unwrap(), OPTIONS);
    edit(&sandbox, "eval.c", "* board->side;", "* board->side * (Sign > 0 ? 1 : -1);");
    edit(&sandbox, "search.c", "MARGIN 120", "MARGIN Margin");
    edit(&sandbox, "search.c", "CAPTURES 4", "CAPTURES Captures");
    sandbox
}

/// Describes the engine, and gives a folder whose file `builds` gets a byte for each build.
fn counting_builds(sandbox: &Sandbox, rest: &str) -> Sandbox {
    let elsewhere = Sandbox::new();
    let log = elsewhere.write("builds", "");
    sandbox.write(
        "tune.toml",
        format!("build = 'echo >>{} && make CFLAGS=-O0'\nengine = 'ember'\n{rest}", log.display()),
    );
    elsewhere
}

#[test]
fn init_finds_the_tunables_their_flag_and_that_the_eval_is_a_network() {
    let sandbox = with_knobs();
    edit(&sandbox, "ember.h", "Sign, 0,", "Sign, 9,");
    edit(
        &sandbox,
        "ember.h",
        "KNOB(Captures",
        "#define SPIN(name, value, low, high)\nSPIN(Hash, 16, 1, 64)\nSPIN(Skill, 9, 0, 20)\nKNOB(Spare, 1, 0, 2, 1)\nKNOB(Captures",
    );
    sandbox.write("eval.nnue", [1, 0].repeat(10_000));
    sandbox.write("book.bin", [1, 0].repeat(20_000));
    let read = "#include <stdio.h>\nstatic int last_weight(void) {\n    static int weight = -1;\n    \
        if (weight >= 0) return weight;\n    FILE *file = fopen(\"eval.nnue\", \"rb\");\n    \
        fclose(fopen(\"book.bin\", \"rb\")), fseek(file, -2, SEEK_END);\n    return weight = fgetc(file);\n}\nint evaluate(";
    edit(&sandbox, "eval.c", "int evaluate(", read);
    edit(&sandbox, "eval.c", "* board->side *", "* last_weight() * board->side *");
    let found = sandbox.json("init --threads 2");
    assert_eq!(
        [&found["network"], &found["weights"], &found["tuning_flag"]],
        [&json!("eval.nnue"), &json!([]), &json!("SPSA")]
    );
    assert_eq!(found["search"].as_array().unwrap().len(), 4);
    assert!(found["notes"].to_string().contains("1 of its tunables, such as Spare"));
    assert!(sandbox.read("tune.toml").contains("\"ember.h:Margin\" = [50, 200, 10]"));

    sandbox.ok("params export --format openbench").prints(&["Margin, int, 120, 50, 200, 10, 0.002\n"]);
    sandbox.write("result.txt", "margin, 97.6\nCaptures, 4\n");
    let before = sandbox.read("ember.h");
    sandbox.ok("params import result.txt");
    assert_eq!(sandbox.read("ember.h").replace("  98", " 98"), before.replace("Margin, 120,", "Margin, 98,"));
    sandbox.write("result.txt", "Margin, 300\n");
    sandbox.fails("params import result.txt", 1, &["result.txt, line 1", "50 to 200"]);
}

/// Tunes `Sign` back, and gives what the command said. The builds must not grow with the iterations.
fn win_back(sandbox: &Sandbox, log: &Sandbox, [file, before]: [&str; 2]) -> String {
    let original = sandbox.read(file);
    let output = sandbox.ok(&format!("{SPSA} --iterations 12"));
    let value = output.json()["values"]["Sign"].as_i64().unwrap();
    assert!(value > 0, "{value}");
    assert_eq!(sandbox.read(file), original.replace(&format!("{before}0"), &format!("{before}{value}")));
    assert!(log.read("builds").len() <= 5, "{} builds", log.read("builds").len());
    assert_eq!(sandbox.json("spsa --resume runs/spsa-0001 --iterations 13")["iterations"], 13);
    output.stderr
}

#[test]
fn spsa_sets_tunables_as_options_and_writes_their_declarations() {
    let sandbox = with_knobs();
    let log = counting_builds(&sandbox, "tuning_flag = 'SPSA'\n[search]\n'ember.h:Sign' = [-20, 20, 4]");
    assert!(win_back(&sandbox, &log, ["ember.h", "Sign, "]).contains("1 as UCI options"));
}

#[test]
fn spsa_reads_plain_constants_as_one_build_starts() {
    let sandbox = example(None);
    edit(&sandbox, "eval.c", "int evaluate(", "static const int Sign = 0;\nint evaluate(");
    edit(&sandbox, "eval.c", "* board->side;", "* board->side * (Sign > 0 ? 1 : -1);");
    let log = counting_builds(&sandbox, "[search]\n'eval.c:Sign' = [-20, 20]");
    assert!(win_back(&sandbox, &log, ["eval.c", "Sign = "]).contains("1 read as it starts"));
}

#[test]
fn an_option_that_does_not_act_as_its_constant_does_is_not_used() {
    let sandbox = with_knobs();
    let _log = counting_builds(&sandbox, "tuning_flag = 'SPSA'\n[search]\n'ember.h:Sign' = [-20, 30]");
    edit(&sandbox, "ember.h", "-20, 20,", "-20, 30,");
    edit(&sandbox, "main.c", "&n);", "&(int){0});");
    sandbox
        .ok(&format!("{SPSA} --iterations 1"))
        .says(&["searches otherwise with its options set", "A build takes"]);
}
