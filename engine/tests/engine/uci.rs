use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use std::collections::HashSet;
use std::fs;

use shakmaty::fen::Fen;
use shakmaty::zobrist::Zobrist64;
use shakmaty::{CastlingMode, Chess, EnPassantMode, Position as _};
use temper_engine::internal::board::Position;
use temper_params::ParamSet;

use crate::support::{Uci, position};

const MATE_IN_ONE: &str = "position fen 7k/8/6K1/8/8/8/8/R7 w - - 0 1";

fn bench(engine: &mut Uci, arguments: &str) -> u64 {
    engine.send(format!("bench {arguments}")).line(" nps").split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn compiled_and_run_time_parameters_give_the_same_bench() {
    let mut engine = Uci::start();
    let compiled = bench(&mut engine, "7");
    assert_eq!(bench(&mut engine, "7 stats"), compiled, "counting changes nothing");
    engine.send(format!("setoption name ParamsDir value {}/../params", env!("CARGO_MANIFEST_DIR")));
    assert_eq!(bench(&mut engine, "7"), compiled);
    engine.send("setoption name RFP_MARGIN value 199");
    assert_ne!(bench(&mut engine, "7"), compiled);
    engine.send("setoption name ParamsDir value <empty>");
    assert_eq!(bench(&mut engine, "7"), compiled);
}

#[test]
fn each_eval_searches_with_its_own_values_and_a_bare_option_sets_both() {
    let nodes = |option: &str| {
        ["none", "network"].map(|eval| {
            bench(
                Uci::start().send(format!("setoption name {option}\nsetoption name EvalFile value {eval}")),
                "6",
            )
        })
    };
    let [hand, network] = nodes("Hash value 16");
    let both = nodes("rfp_margin value 199");
    assert!(both[0] != hand && both[1] != network);
    assert_eq!(nodes("rfp_margin.hand value 199"), [both[0], network]);
    assert_eq!(nodes("rfp_margin.network value 199"), [hand, both[1]]);
}

#[test]
fn params_dir_plays_another_set_and_a_broken_one_changes_nothing() {
    let (dir, mut set) =
        (tempfile::Builder::new().prefix("two  spaces").tempdir().unwrap(), ParamSet::builtin());
    set.set("tempo.mg", 777).unwrap();
    set.save(dir.path()).unwrap();
    let (mut engine, option) =
        (Uci::start(), format!("setoption name paramsdir value {}", dir.path().display()));
    assert!(engine.send(&option).send("eval").line("Eval:").contains("777"));
    fs::write(dir.path().join("eval.json"), "{").unwrap();
    assert!(engine.send(&option).line("error").contains("eval.json, line 1"));
    assert!(engine.send("eval").line("Eval:").contains("777"));
}

#[test]
fn bad_commands_are_refused_and_change_nothing() {
    let mut engine = Uci::start();
    let before = engine.send("position startpos moves e2e4\nd").line("Fen");
    for command in [
        "setoption name Hash value".as_bytes(),
        b"setoption name Threads value 0",
        b"setoption name rfp_margin value 1e9",
        b"setoption name Nothing value 1",
        b"setoption name SyzygyPath value /no/such/folder",
        b"setoption name BookFile value Cargo.toml",
        "position startpos moves eé4".as_bytes(),
        b"position startpos moves d2d4 d2d4",
        b"position fen 4k3/8/8/8/8/8/4R3/4K3 w - - 0 1",
        b"position startpos e2e4",
        b"position startpos moves e2e4 f7f5 d1h5 0000",
        b"\xff\xfe",
        &vec![b'x'; 3 << 20],
    ] {
        assert!(engine.send(command).line("").starts_with("info string error: "));
        assert_eq!(engine.send("d").line("Fen"), before);
    }
}

#[test]
fn a_clock_with_nothing_on_it_gets_a_legal_move_after_its_line() {
    let mut engine = Uci::start();
    engine.send("position startpos moves");
    for go in
        ["go wtime -40 btime 900", "go wtime 1", "go btime 500", "go movetime 0", "go nodes 0", "go depth 0"]
    {
        let lines = engine.send(go).until("bestmove");
        let best = lines.last().unwrap().strip_prefix("bestmove ").unwrap();
        assert!(Position::startpos().parse_move(best).is_some());
        assert!(lines[lines.len() - 2].contains(&format!(" pv {best}")), "{lines:?}");
    }
}

#[test]
fn unknown_words_are_passed_over_and_every_go_gets_its_move() {
    let mut engine = Uci::start();
    engine.send("joho position startpos foo moves e2e4");
    for (go, depth) in [
        ("go depth 2 foo", 2),
        ("foo go foo 7 depth 3.0", 3),
        ("go movetime depth 4", 4),
        ("go depth x", 1),
        ("go nodes", 1),
        ("go btime 1e7 binc 0.5 depth 5", 5),
    ] {
        let lines = engine.send(go).until("bestmove");
        assert!(lines[lines.len() - 2].starts_with(&format!("info depth {depth} ")), "{go}: {lines:?}");
    }
    let lines = engine.send("go btime 300.5").until("bestmove");
    assert!(!lines.concat().contains("string") && lines.len() > 2, "{lines:?}");
    assert!(engine.send("d").line("Fen").contains("4P3/8/PPPP1PPP/RNBQKBNR b"));
}

#[test]
fn a_null_move_passes_the_turn() {
    let fen = Uci::start().send("position startpos moves e2e4 0000 e4e5 d7d5 0000\nd").line("Fen");
    assert_eq!(fen, "Fen: rnbqkbnr/ppp1pppp/8/3pP3/8/8/PPPP1PPP/RNBQKBNR b KQkq - 1 3");
}

#[test]
fn a_search_for_mate_ends_with_the_input() {
    let mut engine = Uci::start();
    engine
        .send("position fen kbK5/pp6/1P6/8/8/8/8/R7 w - -\ngo mate 2\nposition startpos\ngo mate 1")
        .close_input();
    assert_eq!(engine.best_move(), "a1a6");
    assert!(Position::startpos().parse_move(&engine.best_move()).is_some());
}

#[test]
fn a_polyglot_key_has_the_en_passant_file_even_if_the_capture_is_illegal() {
    let (before, after) = ("4k3/2p5/8/KP5r/8/8/8/8 b - - 0 1", "4k3/8/8/KPp4r/8/8/8/8 w - c6 0 2");
    let board: Chess = after.parse::<Fen>().unwrap().into_position(CastlingMode::Standard).unwrap();
    let key = board.zobrist_hash::<Zobrist64>(EnPassantMode::PseudoLegal).0;
    assert_ne!(key, board.zobrist_hash::<Zobrist64>(EnPassantMode::Legal).0);
    let (book, a5_to_a4, weight) = (tempfile::NamedTempFile::new().unwrap(), 32 << 6 | 24, 1);
    fs::write(&book, (u128::from(key) << 64 | a5_to_a4 << 48 | weight << 32).to_be_bytes()).unwrap();
    let mut engine = Uci::start();
    engine.send(format!("setoption name BookFile value {}", book.path().display()));
    for (fen, is_in_book) in
        [(format!("{before} moves c7c5"), true), (after.into(), true), (after.replace("c6", "-"), false)]
    {
        let answer = engine.send(format!("position fen {fen}\ngo depth 1")).until("bestmove").concat();
        assert_eq!(answer.contains("book move") && answer.ends_with("a5a4"), is_in_book, "{fen}");
    }
}

#[test]
fn genfens_starts_from_a_pgn_book_as_from_the_same_positions_in_epd() {
    let book = tempfile::NamedTempFile::new().unwrap();
    let genfens = |text: &str| {
        fs::write(&book, text).unwrap();
        run(&[&format!("genfens 6 seed 1 book {} ", book.path().display()), "quit"])
    };
    let from_epd = genfens(
        "r1bqk1nr/pppp1ppp/2n5/2b1p3/2B1P3/5N2/PPPP1PPP/RNBQ1RK1 b kq -\n4k3/pppp4/8/8/8/8/PPPP4/3K4 b - -\n",
    );
    assert_eq!((from_epd.0, from_epd.1.lines().count()), (Some(0), 6));
    let pgn = "\u{feff}[Event \"a\"]\r\n\r\n1. e4 {book} e5 (1... c5) 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O *\r\n\r\n\
               [FEN \"4k3/pppp4/8/8/8/8/PPPP4/4K3 w - - 0 1\"]\r\n\r\n1. Kd1 *";
    let boards = |output: &str| {
        output.lines().map(|line| line.split(' ').nth(3).unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(boards(&genfens(pgn).1), boards(&from_epd.1));
    let (status, refusal) = genfens("1. e4 e5 *\n\n1. e4 e5 2. Ke3 *");
    assert!(status == Some(2) && refusal.contains("game 2: Ke3 is not a legal move"), "{refusal}");
}

#[test]
fn infinite_and_ponder_searches_wait_even_after_finding_mate() {
    let mut engine = Uci::start();
    for (go, release) in [("go infinite", "stop"), ("go ponder wtime 100 btime 100", "ponderhit")] {
        engine.send("stop").send(MATE_IN_ONE).send(go).until("info depth 127");
        assert_eq!(engine.send("isready").until("readyok"), ["readyok"]);
        assert_eq!(engine.send(release).best_move(), "a1a8");
        assert_eq!(engine.send("isready").until("readyok"), ["readyok"]);
    }
}

#[test]
fn multi_pv_and_searchmoves_choose_the_lines() {
    let mut engine = Uci::start();
    engine.send("setoption name MultiPV value 3\nsetoption name Threads value 2");
    let lines = engine.send("go depth 6 searchmoves a2a3 h2h4 g1f3 b1a3").until("bestmove");
    let first_move = |line: &String| line.split(" pv ").nth(1).unwrap()[..4].to_owned();
    let moves: HashSet<String> =
        lines.iter().filter(|line| line.starts_with("info depth 6 ")).map(first_move).collect();
    assert_eq!(moves.len(), 3);
    assert!(moves.iter().all(|mv| "a2a3 h2h4 g1f3 b1a3".contains(mv)));
}

#[test]
fn the_last_line_is_that_of_the_move_which_the_threads_chose() {
    let mut engine = Uci::start();
    engine.send("setoption name Threads value 4");
    for fen in include_str!("../../src/uci/bench.fen").lines() {
        let lines = engine.send(format!("position fen {fen}\ngo nodes 20000")).until("bestmove");
        let [.., last_line, answer] = &lines[..] else { panic!("{lines:?}") };
        let first_move = last_line.split(" pv ").nth(1).unwrap().split(' ').next();
        assert_eq!(first_move, answer.split(' ').nth(1), "{fen}");
    }
}

#[test]
fn contempt_makes_a_draw_a_loss() {
    let mut engine = Uci::start();
    engine
        .send("setoption name Contempt value 30\nposition fen 4k3/8/8/8/8/8/8/Q3K3 w - - 99 90\ngo depth 3");
    assert!(engine.line("info depth 3").contains("score cp -30 "));
}

#[test]
fn castling_is_spelt_for_the_variant() {
    let (mut engine, go) =
        (Uci::start(), "position fen 4k3/8/8/8/8/8/8/4K2R w K -\ngo depth 1 searchmoves e1h1");
    assert_eq!(engine.send(go).best_move(), "e1g1");
    assert_eq!(engine.send("setoption name UCI_Chess960 value true").send(go).best_move(), "e1h1");
}

#[test]
fn tunables_are_listed_only_on_request() {
    let mut engine = Uci::start();
    let lists_tunables =
        |engine: &mut Uci| engine.send("uci").until("uciok").concat().contains("rfp_margin type spin");
    assert!(!lists_tunables(&mut engine));
    assert!(lists_tunables(engine.send("setoption name ShowTunables value true")));
}

fn run(arguments: &[&str]) -> (Option<i32>, String) {
    let output = crate::support::temper().args(arguments).output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn arguments_are_commands() {
    assert!(run(&["go", "perft", "3"]).1.ends_with("Nodes searched: 8902\n"));
    assert_eq!(run(&["nonsense"]).0, Some(2));
    let (status, openings) = run(&["genfens 5 seed 7 book None ", "quit"]);
    let keys =
        openings.lines().map(|line| position(line.strip_prefix("info string genfens ").unwrap()).key());
    assert_eq!((status, keys.collect::<HashSet<_>>().len()), (Some(0), 5));
    assert_eq!(run(&["genfens 5 seed 7 book None ", "quit"]).1, openings);
}

#[test]
fn mangled_commands_leave_the_engine_able_to_play() {
    const COMMANDS: [&str; 8] = [
        "position startpos moves e2e4 e7e5 g1f3",
        "position fen r3k2r/8/8/3pP3/8/8/8/R3K2R w KQkq d6 0 1 moves e5d6 e8g8",
        "go wtime 10 btime 10 winc 1 binc 1 movestogo 2",
        "go ponder depth 2 nodes 9 mate 1 movetime 1 searchmoves e2e4",
        "setoption name MultiPV value 2",
        "setoption name rfp_margin value 50",
        "setoption name UCI_Chess960 value true",
        "eval",
    ];
    const WORDS: [&str; 12] = [
        "",
        "-1",
        "0",
        "99999999999999999999",
        "4294967296",
        "1.5",
        "é",
        "moves",
        "value",
        "name",
        "e1h1",
        "K",
    ];
    let (mut engine, mut random) = (Uci::start(), Xoshiro256PlusPlus::seed_from_u64(1));
    for _ in 0..1500 {
        let mut words: Vec<_> = COMMANDS.choose(&mut random).unwrap().split(' ').collect();
        for _ in 0..random.random_range(0..3) {
            let at = random.random_range(0..words.len());
            words[at] = WORDS.choose(&mut random).unwrap();
        }
        words.truncate(random.random_range(1..2 * words.len()));
        engine.send(words.join(" ")).send("stop").send("isready").until("readyok");
    }
    engine.send("position fen 7k/8/5KQ1/8/8/8/8/8 w - - 0 1").send("go depth 3").until("bestmove g6g7");
}
