//! The public data, as we count it and as other readers do.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use sfbinpack::CompressedTrainingDataEntryReader;

use crate::support::{Output, Sandbox, repo, shared_data};

const NO_LABELS: &str = "c9-is-not-a-result-sts.epd";

fn files(folders: &[&str]) -> Vec<PathBuf> {
    let entries = folders.iter().flat_map(|folder| std::fs::read_dir(shared_data(folder)).unwrap());
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect()
}

fn counted_in_python(path: &Path) -> Value {
    let mut python = Command::new("python3");
    Output::of(python.arg(repo("tune/tests/cli/count_independently.py")).arg(path)).with_status(0).json()
}

fn check(path: &Path) -> Output {
    Sandbox::new().run(&format!("data check {} --json", path.display()))
}

#[test]
#[ignore = "needs ../shared, zstd and python-chess"]
fn files_of_positions_have_the_counts_that_a_plain_script_finds() {
    let mut paths = files(&["dialects", "positions"]);
    paths.push(shared_data("binary/bullet-batch.bf"));
    for path in paths {
        if path.ends_with(NO_LABELS) {
            check(&path).with_status(1).says(&["has no labels"]);
            continue;
        }
        let (ours, theirs) = (check(&path).with_status(0).json(), counted_in_python(&path));
        for key in ["kept", "wins", "draws", "losses"] {
            assert_eq!(ours[key], theirs[key], "{key} in {}", path.display());
        }
    }
}

#[test]
#[ignore = "needs ../shared, zstd, python-chess and pgn-extract"]
fn files_of_games_have_the_counts_of_python_chess_or_pgn_extract() {
    for path in files(&["pgn", "pgn/odd"]) {
        let theirs = counted_in_python(&path);
        if theirs["games"] == 0 {
            check(&path).with_status(1).says(&["no finished game of chess"]);
            continue;
        }
        let ours = Sandbox::new().json(&format!("data extract {} --per-game 1 --out o.epd", path.display()));
        assert_eq!(
            [&ours["games"], &ours["files"][0]["positions"]["read"]],
            [&theirs["games"], &theirs["plies"]],
            "{}",
            path.display()
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_binpack_has_the_counts_of_the_sfbinpack_crate() {
    let path = shared_data("binary/small.binpack");
    let mut reader = CompressedTrainingDataEntryReader::new(std::fs::File::open(&path).unwrap()).unwrap();
    let mut results = [0; 3];
    while reader.has_next() {
        let entry = reader.next();
        let is_whites = entry.pos.side_to_move() == sfbinpack::chess::color::Color::White;
        results[(1 + if is_whites { entry.result } else { -entry.result }) as usize] += 1;
    }
    let ours = check(&path).with_status(0).json();
    assert_eq!(["losses", "draws", "wins"].map(|key| ours[key].as_u64().unwrap()), results);
}
