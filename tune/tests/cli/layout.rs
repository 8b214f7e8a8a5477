//! The layers of `tune/src`, and the order of its files, which the compiler does not keep.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::imports::{self, Module};
use crate::support::{files_below, repo};

/// From the bottom up. A module may use only those in earlier rows.
const LAYERS: [&[&str]; 12] = [
    &["io"],
    &["formats", "stats"],
    &["report"],
    &["run"],
    &["games"],
    &["subject"],
    &["matches"],
    &["data"],
    &["gate"],
    &["texel", "spsa", "nnue"],
    &["auto", "test"],
    &["cli"],
];
const ONLY_FOR_CLI: [&str; 5] = ["clap::", "clap_complete::", "print!", "println!", "ProgressBar"];

/// What is wrong with these files, each given by its path below `tune/src`.
fn faults(files: &[(&Path, &str)]) -> Vec<String> {
    let (graph, mut faults) = (imports::graph(files.iter().copied()), Vec::new());
    let layer = |module: &Module| LAYERS.iter().position(|row| row.contains(&module[0].as_str()));
    for (module, used) in graph.iter().filter(|(module, _)| !module.is_empty()) {
        let name = module.join("/");
        faults.extend(layer(module).is_none().then(|| format!("{name} has no layer")));
        let upward = |used: &&Module| {
            used.first().is_some_and(|top| *top != module[0] && layer(used) >= layer(module))
        };
        faults.extend(used.iter().filter(upward).map(|used| format!("{name} uses {}", used.join("/"))));
    }
    for (file, source) in files.iter().filter(|(file, _)| !file.starts_with("cli")) {
        // Code that is written for another engine has the quote after its bracket escaped.
        let code = imports::code(source).replace("println!(\\\"", "");
        let misplaced = ONLY_FOR_CLI.into_iter().filter(|word| code.contains(word));
        faults.extend(misplaced.map(|word| format!("{} uses `{word}`", file.display())));
    }
    faults.extend(circles(&graph));
    faults
}

/// Each group of files that use each other, however indirectly.
fn circles(graph: &BTreeMap<Module, BTreeSet<Module>>) -> BTreeSet<String> {
    let reached_from = |start| {
        let (mut reached, mut next) = (BTreeSet::new(), vec![start]);
        while let Some(module) = next.pop() {
            next.extend(graph.get(module).into_iter().flatten().filter(|&used| reached.insert(used)));
        }
        (start, reached)
    };
    let reached: BTreeMap<&Module, BTreeSet<&Module>> = graph.keys().map(reached_from).collect();
    let circle = |(module, others): (&&Module, &BTreeSet<&Module>)| {
        let back =
            others.iter().filter(|&other| reached.get(other).is_some_and(|reached| reached.contains(module)));
        let names: Vec<_> = back.map(|other| other.join("/")).collect();
        (!names.is_empty()).then(|| format!("a circle: {}", names.join(", ")))
    };
    reached.iter().filter_map(circle).collect()
}

#[test]
fn imports_run_one_way_and_only_cli_parses_flags_or_prints() {
    let root = repo("tune/src");
    let is_test = |file: &PathBuf| file.with_extension("").iter().any(|part| part == "tests");
    let files = files_below(&root).into_iter().filter(|file| file.iter().count() > 1 && !is_test(file));
    let sources: Vec<_> = files.map(|file| (fs::read_to_string(root.join(&file)).unwrap(), file)).collect();
    let found =
        faults(&sources.iter().map(|(source, file)| (file.as_path(), source.as_str())).collect::<Vec<_>>());
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn each_way_to_break_the_order_is_found() {
    let others = [
        ("io/mod.rs", ""),
        ("data/mod.rs", ""),
        ("texel/mod.rs", ""),
        ("games/mod.rs", "pub use seat::Seat;\npub use job::{Job, Pair};"),
        ("games/seat.rs", ""),
        ("games/job.rs", "use super::pgn;"),
    ];
    for (file, source, count) in [
        ("games/pgn.rs", "use crate::io::Output;\nuse super::Seat;", 0),
        ("games/pgn.rs", "use crate::data::Sorter;", 1),
        ("games/pgn.rs", "use crate::{io, data};", 1),
        ("games/pgn.rs", "use super::super::data::Sorter;", 1),
        ("games/pgn.rs", "use super::{\n    Pair, Seat,\n};", 1),
        ("spsa/run.rs", "fn f() { crate::texel::fit(); eprintln!(); }", 2),
        ("nnue/options.rs", "#[derive(clap::ValueEnum)]", 1),
        ("unlisted/mod.rs", "", 1),
    ] {
        let extra = [(file, source)];
        let files: Vec<_> =
            others.iter().chain(&extra).map(|&(file, source)| (Path::new(file), source)).collect();
        assert_eq!(faults(&files).len(), count, "{file}: {source}");
    }
}
