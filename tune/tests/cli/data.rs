//! `tune data check`, `extract` and `convert`.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::support::{Output, Sandbox};

const QUIET: &str = "4k3/8/8/8/8/8/4P3/4K3 b - - 0 1";
/// White wins the queen.
const TACTICAL: &str = "4k3/8/8/3q4/4P3/8/8/4K3 w - - 0 1";
const GAMES: &str = "\
[Result \"1-0\"]\n\n1. e4 {book} e5 {-0.20/9 1s} 2. Nf3 {+0.30/9 1s} 1-0\n
[Result \"*\"]\n\n1. e4 e5 2. Ke3 Nc6 *\n
[Result \"0-1\"]\n\n1. d4 d5 0-1\n";

/// Distinct positions, twenty to a game.
fn many_positions(count: usize) -> String {
    let rank = |bits: usize, pawn: char| {
        (0..8).map(|file| if bits >> file & 1 == 1 { pawn } else { '1' }).collect::<String>()
    };
    let line = |n: usize| {
        format!(
            "4k3/{}/8/8/8/8/{}/4K3 w - - c9 \"1/2-1/2\"; ce 7; id \"game {}\";\n",
            rank(n >> 8, 'p'),
            rank(n, 'P'),
            n / 20
        )
    };
    (0..count).map(line).collect()
}

fn files_in(sandbox: &Sandbox) -> Vec<String> {
    let mut names: Vec<String> = fs::read_dir(sandbox.path(""))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn check_counts_several_files_and_a_compressed_pipe() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pgn", format!("{QUIET} [1.0]\n{TACTICAL} [0.5]\n"));
    let piped = sandbox
        .write("piped", zstd::encode_all(format!("New Game:\n{QUIET} |Black\n").as_bytes(), 1).unwrap());
    let output = Output::of(sandbox.command("data check a.pgn - --json").stdin(File::open(piped).unwrap()));
    let found = output
        .says(&[
            "a.pgn: FENs with [result]",
            "standard input: FENs with result",
            "1 markers between games (line 1)",
        ])
        .json();
    let keys = ["read", "kept", "skipped", "wins", "draws", "losses", "duplicates", "not_quiet"];
    assert_eq!(keys.map(|key| &found[key]), [4, 3, 1, 1, 1, 1, 1, 1]);
    assert_eq!(found["phases"], json!({"opening": 0, "middlegame": 0, "endgame": 3}));
    sandbox.fails("data check a.pgn missing.epd", 1, &["cannot open missing.epd"]);
}

#[test]
fn a_few_bad_records_warn_and_many_stop() {
    let sandbox = Sandbox::new();
    let bad = format!("{QUIET} c9 \"2-0\";\n");
    sandbox.write("few.epd", many_positions(99) + &bad);
    sandbox.write("many.epd", many_positions(98) + &bad.repeat(2));
    sandbox
        .ok("data check few.epd")
        .says(&["warning: skipped few.epd, line 100: the label \"2-0\" is not a result"]);
    sandbox.fails("data check few.epd --strict", 1, &["few.epd, line 100"]);
    sandbox.fails("data check many.epd", 1, &["many.epd, line 99", "--skip-bad"]);
    assert_eq!(sandbox.json("data check many.epd --skip-bad")["skipped"], 2);
}

#[test]
fn extract_labels_positions_and_names_their_games() {
    let sandbox = Sandbox::new();
    sandbox.write("games.pgn", GAMES);
    let output = sandbox.ok("data extract games.pgn --out quiet.epd --json");
    let found = output.says(&["line 5: game 2: illegal move 2. Ke3"]).json();
    assert_eq!(["games", "games_skipped", "positions"].map(|key| &found[key]), [2, 1, 4]);
    let written = sandbox.read("quiet.epd");
    let (lines, ids): (Vec<_>, Vec<_>) = written.lines().map(|line| line.split_once(" id ").unwrap()).unzip();
    assert_eq!(
        lines[0],
        "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - hmvc 0; fmvn 1; c9 \"1-0\"; ce -20;"
    );
    assert_eq!(
        lines[3],
        "rnbqkbnr/pppppppp/8/8/3P4/8/PPP1PPPP/RNBQKBNR b KQkq - hmvc 0; fmvn 1; c9 \"0-1\";"
    );
    assert!(ids[0] == ids[1] && ids[1] != ids[2] && ids[2] == ids[3]);
    assert_eq!(sandbox.ok("data convert quiet.epd --out -").stdout, written);
    sandbox.fails("data extract games.pgn --out strict.epd --strict", 1, &["game 2"]);
    sandbox.fails("data extract quiet.epd --out again.epd", 1, &["not games", "tune data convert"]);
}

#[test]
fn a_file_with_no_finished_game_is_refused_only_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("games.pgn", GAMES);
    sandbox.write("open.pgn", "1. e4 e5 *");
    sandbox.fails(
        "data extract open.pgn --out x.epd",
        1,
        &["open.pgn has no finished game of chess", "1 unfinished"],
    );
    sandbox
        .ok("data extract open.pgn games.pgn --out x.epd")
        .says(&["warning: open.pgn has no finished game"]);
}

#[test]
fn tactical_positions_are_kept_skipped_or_resolved() {
    let sandbox = Sandbox::new();
    sandbox.write("in.epd", format!("{TACTICAL} c9 \"1-0\"; ce 90;\n"));
    let converted =
        |flag: &str| sandbox.ok(&format!("data convert in.epd --out - --format fen {flag}")).stdout;
    assert_eq!(converted(""), sandbox.read("in.epd"));
    assert_eq!(converted("--tactical resolve"), "4k3/8/8/3P4/8/8/8/4K3 b - - 0 1 c9 \"1-0\"; ce -90;\n");
    sandbox.fails(
        "data convert in.epd --out x.epd --tactical skip",
        1,
        &["no position is left", "1 tactical"],
    );
    sandbox.write("in.pgn", format!("[FEN \"{TACTICAL}\"]\n1. Ke2 1-0"));
    assert!(
        sandbox
            .ok("data extract in.pgn --out - --tactical resolve")
            .stdout
            .starts_with("4k3/8/8/3P4/8/8/8/4K3 b")
    );
}

#[test]
fn reordering_depends_on_the_seed_and_not_on_threads_or_memory() {
    let sandbox = Sandbox::new();
    sandbox.write("in.epd", many_positions(20_000));
    let converted =
        |flags: &str| sandbox.ok(&format!("data convert in.epd in.epd --out - --dedupe {flags}")).stdout;
    let all = sandbox.ok("data convert in.epd --out -").stdout;
    assert!(converted("--memory 1") == all);

    let shuffled = converted("--shuffle");
    assert!(
        shuffled == converted("--shuffle --memory 1 --threads 1")
            && shuffled != converted("--shuffle --seed 2")
    );
    assert!(shuffled != all && shuffled.len() == all.len());
    assert!(shuffled.lines().collect::<HashSet<_>>() == all.lines().collect());

    let sample = converted("--sample 1000 --memory 1");
    let chosen: HashSet<&str> = sample.lines().collect();
    assert!(chosen.len() == 1000 && sample.lines().eq(all.lines().filter(|line| chosen.contains(line))));
    let from_first_half = all.lines().take(10_000).filter(|line| chosen.contains(line)).count();
    assert!((440..560).contains(&from_first_half), "{from_first_half}");
    assert_eq!(files_in(&sandbox), ["in.epd"]);
}

#[test]
fn a_split_keeps_games_whole_through_a_shuffle() {
    let sandbox = Sandbox::new();
    sandbox.write("in.epd", many_positions(10_000));
    sandbox.ok("data convert in.epd --shuffle --out mixed.epd.gz");
    let found = sandbox.json("data convert mixed.epd.gz --out a.epd --validation-out b.epd --validation 0.2");
    let games = |name| {
        sandbox
            .read(name)
            .lines()
            .map(|line| line.split_once(" id ").unwrap().1.to_owned())
            .collect::<HashSet<_>>()
    };
    let (kept, held_out) = (games("a.epd"), games("b.epd"));
    assert!(
        kept.is_disjoint(&held_out)
            && kept.len() + held_out.len() == 500
            && (70..130).contains(&held_out.len())
    );
    assert_eq!([&found["positions"], &found["validation_positions"]], [20 * kept.len(), 20 * held_out.len()]);
}

#[test]
fn bullet_formats_need_both_labels() {
    let sandbox = Sandbox::new();
    sandbox.write("in.epd", format!("{QUIET} c9 \"1-0\"; ce -31;\n{QUIET} c9 \"0-1\";\n"));
    sandbox.ok("data convert in.epd --out out.txt").says(&["1 with no score"]);
    assert_eq!(sandbox.read("out.txt"), format!("{QUIET} | 31 | 1.0\n"));
    assert_eq!(sandbox.json("data convert in.epd --out out.bf.zst --fill-missing")["positions"], 2);
    assert_eq!(sandbox.json("data check out.bf.zst")["files"][0]["format"], "bulletformat");
    sandbox.write("results.epd", format!("{QUIET} [1.0]"));
    sandbox.fails("data convert results.epd --out x.bf", 1, &["--relabel", "--fill-missing"]);
    sandbox.fails("data convert in.epd --out x.binpack", 2, &["not written"]);
}

#[test]
fn relabelling_gives_whites_scores_and_keeps_results() {
    let sandbox = Sandbox::new();
    temper_params::ParamSet::builtin().save(&sandbox.path("set")).unwrap();
    let (ahead, mating) = ("r3k3/pppp4/8/8/8/8/PPPP4/RR2K3", "k7/8/1K6/8/8/8/8/7R w - -");
    sandbox.write("in.epd", format!("{ahead} w - - [1.0] -7\n{ahead} b - - [0.5] -7\n{mating} [1.0] 7\n"));
    let relabelled = |flags: &str| {
        sandbox.ok(&format!("data convert in.epd --relabel set --depth 3 --out - --format bullet {flags}"))
    };
    let text = relabelled("").says(&["mate score, or none: 1"]).stdout.clone();
    let fields: Vec<Vec<&str>> = text.lines().map(|line| line.split(" | ").collect()).collect();
    assert!(fields.iter().all(|fields| fields[1].parse::<i32>().unwrap() > 200), "{text}");
    assert_eq!(fields.iter().map(|fields| fields[2]).collect::<Vec<_>>(), ["1.0", "0.5"]);
    assert_eq!(relabelled("--threads 1 --dedupe").stdout, text);
    sandbox.write("bare.epd", format!("{ahead} b - -"));
    assert!(sandbox.ok("data convert bare.epd --relabel set --depth 3 --out -").stdout.contains(" ce -"));
    sandbox.fails("data convert in.epd --out x.epd --depth 3", 2, &["--relabel"]);
}

#[test]
fn no_output_overwrites_an_input_and_a_failure_leaves_nothing() {
    let sandbox = Sandbox::new();
    let (sound, input) = (many_positions(20_000), sandbox.path("in.epd"));
    sandbox.write("in.epd", &sound);
    sandbox.fails("data convert in.epd --out ./in.epd", 1, &["also an input"]);
    sandbox.fails("data convert in.epd --out a.epd --validation-out in.epd", 1, &["also an input"]);
    sandbox.fails("data convert in.epd --out a.epd --validation-out ./a.epd", 1, &["the same file"]);
    if cfg!(unix) {
        let redirected =
            Output::of(sandbox.command("data convert - --out in.epd").stdin(File::open(&input).unwrap()));
        redirected.with_status(1).says(&["also an input"]);
    }
    let packed = zstd::encode_all(sound.as_bytes(), 1).unwrap();
    sandbox.write("cut.zst", &packed[..packed.len() - 100]);
    sandbox.write("old.epd", "old");
    sandbox.fails("data convert cut.zst --out old.epd", 1, &["cut.zst", "truncated"]);
    sandbox.fails("data convert cut.zst --out new.epd", 1, &["truncated"]);
    assert!(sandbox.read("old.epd") == "old" && sandbox.read("in.epd") == sound);
    assert_eq!(files_in(&sandbox), ["cut.zst", "in.epd", "old.epd"]);
}

#[test]
fn an_endless_line_is_refused_long_before_a_gigabyte() {
    let sandbox = Sandbox::new();
    let mut child =
        sandbox.command("data check -").stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut pipe, megabyte) = (child.stdin.take().unwrap(), vec![b'x'; 1 << 20]);
    let taken = (0..1024).take_while(|_| pipe.write_all(&megabyte).is_ok()).count();
    drop(pipe);
    let message = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(
        taken < 20 && message.contains("line 1: the line is longer than the limit of 16 MB"),
        "{taken}: {message}"
    );
}

#[test]
fn scores_from_the_wrong_side_are_not_copied() {
    let sandbox = Sandbox::new();
    // White is one to eight pawns up, and the scores are the mover's.
    let line = |n: usize| {
        let (pawns, (mover, sign)) = (n / 2 % 8 + 1, [("w", ""), ("b", "-")][n % 2]);
        format!("4k3/8/8/8/8/8/{:1<8}/4K3 {mover} - - 0 1 | {sign}{pawns}00 | 1.0\n", "P".repeat(pawns))
    };
    sandbox.write("in.txt", (0..100).map(line).collect::<String>());
    sandbox.fails("data convert in.txt --out out.txt", 1, &["--score-side mover corrects this"]);
    assert!(!sandbox.path("out.txt").exists());
    sandbox.ok("data convert in.txt --out out.txt --score-side mover");
    assert!(!sandbox.read("out.txt").contains("| -"));
}

#[test]
fn epd_has_four_fields_and_reads_as_the_six_do() {
    let sandbox = Sandbox::new();
    let six = "4k3/8/8/8/8/8/4P3/4K3 b - - 12 57 c9 \"1-0\"; ce -31;\n";
    sandbox.write("six.epd", six);
    sandbox.ok("data convert six.epd --out four.epd");
    assert_eq!(
        sandbox.read("four.epd"),
        "4k3/8/8/8/8/8/4P3/4K3 b - - hmvc 12; fmvn 57; c9 \"1-0\"; ce -31;\n"
    );
    assert_eq!(sandbox.ok("data convert four.epd --out - --format fen").stdout, six);
}
