//! No command replaces what it reads, a read-only file, or an output that it did not finish.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::process::Stdio;

use temper_params::ParamSet;

use crate::support::{Output, Sandbox, repo, signal, wait_until};

const WRITERS: [&str; 5] = [
    "params export --format csv --out",
    "data generate --positions 10 --nodes 50 --format epd --out",
    "data convert some.epd --format epd --out",
    "match params params --games 2 --nodes 50 --overwrite pgn --pgn",
    "match params params --games 2 --nodes 50 --log",
];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    ParamSet::builtin().save(&sandbox.path("params")).unwrap();
    let positions = fs::read_to_string(repo("data/quiet.epd")).unwrap();
    sandbox.write("some.epd", positions.split_inclusive('\n').take(50).collect::<String>());
    sandbox
}

#[test]
fn no_output_replaces_a_parameter_file_or_a_read_only_one() {
    let sandbox = sandbox();
    let search = sandbox.read("params/search.json");
    std::os::unix::fs::symlink("params/search.json", sandbox.path("link")).unwrap();
    fs::set_permissions(sandbox.write("mine", "mine"), Permissions::from_mode(0o444)).unwrap();
    for writer in WRITERS {
        sandbox.fails(&format!("{writer} params/search.json"), 1, &["would be overwritten"]);
        sandbox.fails(&format!("{writer} link"), 1, &["would be overwritten"]);
        sandbox.fails(&format!("{writer} mine"), 1, &["mine", "read-only"]);
    }
    sandbox.write("games.pgn", "mine");
    sandbox.fails("match params params,absent=1 --overwrite pgn --pgn games.pgn", 1, &["absent"]);
    assert_eq!(
        ["params/search.json", "mine", "games.pgn"].map(|file| sandbox.read(file)),
        [&search, "mine", "mine"]
    );
}

#[test]
fn a_write_back_leaves_a_read_only_file_alone_and_keeps_the_owner_of_another() {
    let sandbox = sandbox();
    sandbox.write("values.txt", "rfp_margin, 99\n");
    let (path, before) = (sandbox.path("params/search.json"), sandbox.read("params/search.json"));
    fs::set_permissions(&path, Permissions::from_mode(0o444)).unwrap();
    sandbox.fails("params import values.txt", 1, &["search.json", "read-only", "the result is safe"]);
    assert_eq!(sandbox.read(&path), before);

    let access = |path| fs::metadata(path).map(|file| (file.uid(), file.gid(), file.mode())).unwrap();
    for (path, command) in [
        (path, "params apply runs/import-0001"),
        (sandbox.path("some.epd"), "params export --format csv --out some.epd"),
    ] {
        fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
        // Only the superuser can give a file away.
        chown(&path, Some(4321), Some(4321)).ok();
        let before = (access(path.clone()), sandbox.read(&path));
        sandbox.ok(command);
        assert!(before.1 != sandbox.read(&path) && before.0 == access(path));
    }
}

#[test]
fn an_interrupted_generation_leaves_an_existing_file_as_it_was() {
    let sandbox = sandbox();
    let before = sandbox.read("some.epd");
    let mut command =
        sandbox.command("data generate --positions 10000000 --nodes 50 --threads 1 --out some.epd");
    let tune = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let store = sandbox.path("runs/generate-0001/positions.epd");
    wait_until("it has positions", || store.metadata().is_ok_and(|file| file.len() > 0));
    signal("INT", tune.id());
    Output::awaited(tune).with_status(130).says(&["some.epd stays as it was"]);
    assert_eq!(sandbox.read("some.epd"), before);
}

#[test]
fn positions_never_replace_the_source_of_the_engine_that_plays_them() {
    let sandbox = crate::outside_games::example(Some(""));
    for file in ["eval.c", "Makefile"] {
        sandbox.fails(&format!("data generate --positions 5 --out {file}"), 1, &["would be overwritten"]);
    }
}
