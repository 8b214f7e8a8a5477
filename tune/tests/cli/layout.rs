//! The layers of `tune/src`, which the compiler does not keep apart.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{files_below, repo};

/// From the bottom up. A module may use only those in earlier rows.
const LAYERS: [&[&str]; 10] = [
    &["io"],
    &["formats", "stats"],
    &["report"],
    &["run"],
    &["games"],
    &["project"],
    &["matches"],
    &["data"],
    &["texel", "spsa", "nnue"],
    &["cli"],
];
const ONLY_FOR_CLI: [&str; 5] = ["clap::", "clap_complete::", "print!", "println!", "ProgressBar"];

/// What is wrong with a file, given by its path below `tune/src`.
fn faults(file: &Path, source: &str) -> Vec<String> {
    let layer = |module: &str| LAYERS.iter().position(|row| row.contains(&module));
    let module = file.iter().next().unwrap().to_str().unwrap();
    let Some(own) = layer(module) else { return vec![format!("{module} has no layer")] };
    let code: String = source.lines().filter(|line| !line.trim().starts_with("//")).collect();
    // Enough `super`s reach the crate's root too. A module of tests within the file is one level deeper.
    let depth = file.iter().count() - usize::from(file.ends_with("mod.rs"));
    let (outside_tests, _) = code.split_once("#[cfg(test)]mod tests {").unwrap_or((&code, ""));
    let root = "super::".repeat(depth);
    let paths = code.split("crate::").skip(1).chain(outside_tests.split(&root).skip(1));
    let used = paths.map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap());
    let upward = used.filter(|&used| used != module && layer(used).is_none_or(|other| other >= own));
    let misplaced = ONLY_FOR_CLI.into_iter().filter(|word| module != "cli" && outside_tests.contains(word));
    upward.chain(misplaced).map(|what| format!("{} uses `{what}`", file.display())).collect()
}

#[test]
fn imports_run_one_way_and_only_cli_parses_flags_or_prints() {
    let root = repo("tune/src");
    let is_test = |file: &PathBuf| file.with_extension("").iter().any(|part| part == "tests");
    let files = files_below(&root).into_iter().filter(|file| file.iter().count() > 1 && !is_test(file));
    let found: Vec<_> =
        files.flat_map(|file| faults(&file, &fs::read_to_string(root.join(&file)).unwrap())).collect();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn each_way_to_break_the_layers_is_found() {
    for (file, source, count) in [
        ("games/pgn.rs", "use crate::io::Output;\nuse crate::games::Job;\nuse super::Seat;", 0),
        ("games/pgn.rs", "use crate::data::Sorter;", 1),
        ("games/pgn.rs", "use crate::{io, data};", 1),
        ("games/pgn.rs", "use super::super::data::Sorter;", 1),
        ("games/mod.rs", "use super::data::Sorter;", 1),
        ("spsa/run.rs", "fn f() { crate::texel::fit(); eprintln!(); }", 2),
        ("nnue/options.rs", "#[derive(clap::ValueEnum)]", 1),
        ("auto/mod.rs", "", 1),
    ] {
        assert_eq!(faults(Path::new(file), source).len(), count, "{file}: {source}");
    }
}
