//! A run plays the very engine that it names, however that is built and whatever is edited meanwhile.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use temper_tune::games::Backend;
use temper_tune::gate::{Gate, Policy};
use temper_tune::run::RunDir;
use temper_tune::subject::source::Project;
use temper_tune::subject::{Snapshot, Subject};

use crate::outside_games::{edit, example};
use crate::support::{Output, Sandbox, files_below, repo};

const GIT: &str = "git -c user.name=t -c user.email=t@example.org -c protocol.file.allow=always";
const OBJECTS: &str = "ember: board.o eval.o search.o main.o\n\t$(CC) -o $@ $^\n";
const EMBEDS_NETWORK: &str =
    "NET ?= net.nnue.zst\nmain.o: CPPFLAGS += -DNAME='\"$(shell head -c 3 $(NET))\"'\n";
const MAX_COPIED_BYTES: u64 = 1 << 20;

/// The example engine, whose Makefile knows no header. It calls itself by the macro `NAME`.
fn named_engine(rules: &str) -> Sandbox {
    let sandbox = example(Some("weights = ['eval.c:Material']"));
    sandbox.write("Makefile", format!("{OBJECTS}{rules}"));
    edit(&sandbox, "main.c", "id name Ember", "id name \" NAME \"");
    sandbox
}

fn shell(sandbox: &Sandbox, line: &str) {
    let line = line.replace("git ", &format!("{GIT} "));
    Output::of(Command::new("sh").args(["-c", &line]).current_dir(sandbox.path(""))).with_status(0);
}

/// What the engines of a command call themselves.
fn names(sandbox: &Sandbox, line: &str, variables: &[(&str, &str)]) -> Vec<String> {
    fs::remove_file(sandbox.path("talk.log")).ok();
    Output::of(sandbox.command(&format!("{line} --log talk.log")).envs(variables.to_vec())).with_status(0);
    let talk = sandbox.read("talk.log");
    let mut names: Vec<_> =
        talk.lines().filter_map(|line| Some(line.split_once("id name ")?.1.to_owned())).collect();
    names.sort();
    names.dedup();
    names
}

fn names_in_match(sandbox: &Sandbox, players: &str) -> Vec<String> {
    names(sandbox, &format!("match {players} --games 2 --nodes 30"), &[])
}

#[test]
fn a_build_follows_its_network_and_its_environment_and_copies_no_data() {
    let sandbox = named_engine(EMBEDS_NETWORK);
    let large = |start: &str| start.to_owned() + &" ".repeat(2 * MAX_COPIED_BYTES as usize);
    for (file, start) in [("net.nnue.zst", "one"), ("b.bin", "bee"), ("data/training.bin", "")] {
        sandbox.write(file, large(start));
    }
    assert_eq!(names(&sandbox, "match . . --games 2 --nodes 30", &[("NET", "b.bin")]), ["bee"]);
    assert_eq!(names_in_match(&sandbox, ". ."), ["one"]);
    sandbox.write("net.nnue.zst", large("two"));
    assert_eq!(names_in_match(&sandbox, ". .,@env=NET=b.bin"), ["bee", "two"]);
    let copies: Vec<_> =
        files_below(&sandbox.path(".tune")).into_iter().filter(|it| it.ends_with("training.bin")).collect();
    assert!(!copies.is_empty() && copies.iter().all(|copy| sandbox.path(".tune").join(copy).is_symlink()));
}

#[test]
fn a_header_is_followed_through_a_link_or_a_folder_called_runs() {
    let (sandbox, elsewhere) = (named_engine(""), Sandbox::new());
    sandbox.write("ember.h", sandbox.read("ember.h") + "#include \"runs/name.h\"\n");
    fs::create_dir(sandbox.path("runs")).unwrap();
    symlink(elsewhere.path("name.h"), sandbox.path("runs/name.h")).unwrap();
    for name in ["one", "other"] {
        elsewhere.write("name.h", format!("#define NAME \"{name}\"\n"));
        assert_eq!(names_in_match(&sandbox, ". ."), [name]);
    }
}

#[test]
fn a_revision_has_its_submodules_and_the_network_that_git_ignores() {
    let (sandbox, module) = (named_engine(EMBEDS_NETWORK), Sandbox::new());
    module.write("part.h", "");
    shell(&module, "git init -q && git add . && git commit -qm part");
    sandbox.write("ember.h", sandbox.read("ember.h") + "#include \"module/part.h\"\n");
    sandbox.write(".gitignore", "*.zst\n*.log\n");
    sandbox.write("net.nnue.zst", "net");
    let module = module.path("").display().to_string();
    shell(
        &sandbox,
        &format!("git init -q && git submodule add -q {module} module && git add . && git commit -qm all"),
    );
    sandbox.write("module/part.h", "#error not committed");
    assert_eq!(names_in_match(&sandbox, "git:HEAD git:HEAD"), ["net"]);
    let commit = sandbox.read(format!(".git/{}", sandbox.read(".git/HEAD")["ref: ".len()..].trim()));
    sandbox.ok("runs match-0001").prints(&[&format!("git:HEAD (commit {commit:.10})")]);
}

#[test]
fn each_side_keeps_its_own_shared_library_and_a_linked_build_folder_is_left_alone() {
    let (sandbox, disk) = (example(None), Sandbox::new());
    sandbox.write("tune.toml", "build = 'make'\nengine = 'build/ember'\n");
    sandbox.write(
        "Makefile",
        "build/ember: main.c build/libember.so\n\t$(CC) -o $@ main.c -Lbuild -lember -Wl,--enable-new-dtags,-rpath,$(CURDIR)/build\n\
         build/libember.so: board.c eval.c search.c\n\tmkdir -p build && $(CC) -fPIC -shared -o $@ $^\n",
    );
    shell(&sandbox, "git init -q && git add . && git commit -qm all");
    symlink(disk.path(""), sandbox.path("build")).unwrap();
    edit(
        &sandbox,
        "eval.c",
        "S(300, 300), S(300, 300), S(500, 500), S(900, 900)",
        "S(1, 1), S(1, 1), S(1, 1), S(1, 1)",
    );
    let played = sandbox.json("match . git:HEAD --games 20 --nodes 100 --seed 1");
    assert!(played["losses"].as_u64() > played["wins"].as_u64(), "{played}");
    assert_eq!(files_below(&disk.path("")).len(), 0);

    edit(&sandbox, "Makefile", "--enable-new-dtags", "--disable-new-dtags");
    edit(&sandbox, "Makefile", "-Lbuild -lember", "$(CURDIR)/build/libember.so");
    sandbox.fails("match . . --games 2 --nodes 30", 1, &["does not search as it does", "absolute path"]);
}

#[test]
fn a_program_that_reads_a_file_beside_itself_plays_as_it_does_in_place() {
    let sandbox = example(None);
    let finds_network = "#include <stdio.h>\n#include <string.h>\n#include <unistd.h>\n\
        static int has_network(void) {\n static int found = -1;\n char path[4096] = {0};\n\
        if (found < 0 && readlink(\"/proc/self/exe\", path, 4000) > 0) found = !access(strcat(path, \".net\"), R_OK);\n\
        return found > 0;\n}\nint evaluate(";
    edit(&sandbox, "eval.c", "int evaluate(", finds_network);
    edit(&sandbox, "eval.c", "* board->side;", "* board->side * (1 + has_network());");
    shell(&sandbox, "cc -o ember *.c && cp ember bare && touch ember.net");
    let output = sandbox.ok("match ./ember ./bare --games 2 --nodes 30 --pgn g.pgn");
    output.says(&["ember does not work as the original does"]);
    assert!(!output.stderr.contains("bare does not work"));
}

#[test]
fn no_edit_reaches_a_run_that_has_begun() {
    let sandbox = named_engine("WHO ?= first\nmain.o: CPPFLAGS += -DNAME='\"$(WHO)\"'\n");
    sandbox.write(
        "tune.toml",
        sandbox.read("tune.toml") + "\n[search]\n'search.c:FUTILITY_MARGIN' = [20, 300]\n",
    );
    let spsa = "spsa --iterations 1 --pairs 1 --nodes 2000 --skip-games --no-write";
    assert_eq!(names(&sandbox, spsa, &[]), ["first"]);
    sandbox.write("main.c", "work in progress");
    let resume = "spsa --resume runs/spsa-0001 --iterations 2";
    Output::of(sandbox.command(resume).env("WHO", "second")).with_status(1).says(&["the variable WHO"]);
    assert_eq!(names(&sandbox, resume, &[]), ["first"]);
}

#[test]
fn init_looks_past_what_cmake_left_in_the_source_and_past_cargos_target_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("src/main.rs", fs::read(repo("tune/tests/cli/planted/eval.rs")).unwrap());
    sandbox.write("Cargo.toml", "[package]\nname = 'mine'\nedition = '2021'\n[workspace]\n");
    for file in ["CMakeLists.txt", "CMakeCache.txt", "CMakeFiles/probe.c"] {
        sandbox.write(&format!("src/{file}"), " ".repeat(100_000));
    }
    let mut init = sandbox.command("init --json --eval target/release/mine");
    init.env("CARGO_BUILD_TARGET_DIR", sandbox.path("elsewhere")).env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
    assert!(Output::of(&mut init).with_status(0).json()["numbers"].as_u64() > Some(0));
    assert!(!sandbox.path("elsewhere").exists());
}

#[test]
fn players_that_are_one_and_the_same_draw_a_warning_and_their_games_count_once() {
    let sandbox = Sandbox::new();
    temper_params::ParamSet::builtin().save(&sandbox.path("a")).unwrap();
    let output = sandbox.ok("match a a --games 12 --nodes 30 --pgn g.pgn --json");
    let played = output.says(&["are the same engine", "the very same games"]).json();
    assert_eq!([&played["distinct_games"], &sandbox.json("stats g.pgn")["distinct_games"]], [6, 6]);
}

#[test]
fn a_program_that_teaches_is_asked_again_since_it_may_read_anything() {
    let sandbox = example(None);
    sandbox.write("few.epd", "4k3/pppp4/8/8/8/8/PPPP4/R3K3 w - -\n");
    sandbox.write("teacher", "#!/bin/sh\nexec ./ember\n");
    let label = || {
        shell(&sandbox, "chmod +x teacher && cc -o ember *.c");
        sandbox.ok("data convert few.epd --teacher ./teacher --out -").stdout
    };
    let before = label();
    edit(&sandbox, "eval.c", "S(500, 500)", "S(700, 700)");
    assert_ne!(label(), before);
}

#[test]
fn a_run_that_returns_to_its_start_takes_back_what_it_wrote() {
    let sandbox = example(Some("weights = ['eval.c:Material']"));
    let (original, subject) =
        (sandbox.read("eval.c"), Subject::Outside(Project::at(&sandbox.path("")).unwrap()));
    let (run, mut snapshot) =
        (RunDir::create(&sandbox.path("runs"), "spsa").unwrap(), Snapshot::take(&subject, 1).unwrap());
    snapshot.install(&run).unwrap();
    let policy = Policy { skip_games: true, ..Policy::default() };
    let gate = Gate { run: &run, backend: &Backend::local(1), snapshot: &snapshot, policy: &policy };
    let first = snapshot.old.with(&[(snapshot.old.params()[2].name.clone(), 12_345.0)].into()).unwrap();
    assert!(gate.decide(&first, None).unwrap().written && sandbox.read("eval.c").contains("12345"));
    assert!(gate.decide(&snapshot.old, None).unwrap().to_string().contains("taken back"));
    assert_eq!(sandbox.read("eval.c"), original);
}
