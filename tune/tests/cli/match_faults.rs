//! Engines that misbehave, played by `fake_engine.sh`.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Output, Sandbox, repo, signal, wait_until};

/// A folder with `./fake`, and `book.epd` of 25 positions in which it can play.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(repo("tune/tests/cli/fake_engine.sh"), sandbox.path("fake")).unwrap();
    let ranks = ["1ppppppp", "p1pppppp", "pp1ppppp", "ppp1pppp", "pppppppp"];
    let position = |black: &str, white: &str| {
        format!("rnbqkbnr/{black}/8/8/8/8/{}/RNBQKBNR w KQkq -\n", white.to_uppercase())
    };
    sandbox.write(
        "book.epd",
        ranks.iter().flat_map(|black| ranks.map(|white| position(black, white))).collect::<String>(),
    );
    sandbox
}

/// The command line of a match between a fake in `mode`, called A, and a sound one.
fn against(mode: &str, flags: &str) -> String {
    format!("match ./fake,@name=A,@arg={mode} ./fake,@name=B,@arg=sound --book book.epd --threads 1 {flags}")
}

fn pids(sandbox: &Sandbox, mode: &str) -> Vec<String> {
    let log = std::fs::read_to_string(sandbox.path(format!("{mode}.log"))).unwrap_or_default();
    log.lines().filter_map(|line| line.strip_prefix("pid ")).map(str::to_owned).collect()
}

#[track_caller]
fn assert_all_ended(sandbox: &Sandbox, mode: &str) {
    let pids = pids(sandbox, mode);
    assert!(!pids.is_empty());
    // An orphan stays a zombie where nothing reaps it, as in many containers.
    let is_zombie =
        |pid| std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    wait_until("the engines have ended", || pids.iter().all(|pid| is_zombie(pid) || !signal("0", pid)));
}

#[test]
fn engines_stay_alive_between_games_and_get_their_own_settings() {
    let sandbox = sandbox();
    let mut command = sandbox.command("match --book book.epd --threads 1 --games 6 --nodes 2000 --json");
    command.args(["./fake,@arg=first,move overhead=50,@tc=40/100+1", "./fake,@arg=second,Threads=2"]);
    let result = Output::of(&mut command).with_status(0).json();
    assert_eq!(
        (&result["pentanomial"], &result["endings"]),
        (&json!([0, 0, 3, 0, 0]), &json!({"repetition": 6}))
    );
    assert_eq!(result["opponents"][0]["name"], "fake #2");

    let [first, second] = ["first.log", "second.log"].map(|log| sandbox.read(log));
    assert_eq!(pids(&sandbox, "first").len(), 2, "once to be checked, and once to play");
    assert!(first.contains("setoption name Move Overhead value 50\n") && first.contains("Threads value 1\n"));
    assert!(first.contains("go wtime 101000 btime 101000 winc 1000 binc 1000 movestogo 40\n"));
    assert!(second.contains("go nodes 2000\n") && second.contains("Threads value 2\n"));
    assert!(!second.contains("Threads value 1\n") && second.ends_with("quit\n"));
}

#[test]
fn a_clock_may_have_stages_and_a_node_limit() {
    let sandbox = sandbox();
    sandbox.ok(&against("staged", "--games 2 --tc 2/100,1/1000,5000+1 --nodes 3000 --pgn g.pgn"));
    let log = sandbox.read("staged.log");
    let goes: Vec<Vec<_>> = log
        .lines()
        .filter(|line| line.starts_with("go nodes 3000 wtime"))
        .map(|line| line.split(' ').collect())
        .collect();
    let terms = |go: &[&str]| {
        (
            (go[4].parse::<f64>().unwrap() / 100_000.0).round(),
            go[8].to_owned(),
            go.get(12).map(|it| it.to_string()),
        )
    };
    let expected =
        [(1.0, "0", Some("2")), (1.0, "0", Some("1")), (11.0, "0", Some("1")), (61.0, "1000", None)];
    for (go, (hundreds, increment, to_go)) in goes[..4].iter().zip(expected) {
        assert_eq!(terms(go), (hundreds, increment.to_owned(), to_go.map(str::to_owned)));
    }
    assert!(sandbox.read("g.pgn").contains("[TimeControl \"2/100:1/1000:5000+1\"]"));
}

#[test]
fn a_pondering_engine_gets_ponderhit_or_stop() {
    let sandbox = sandbox();
    let result = sandbox.json(&against("ponders,@ponder=true", "--games 2 --tc 60"));
    assert_eq!(result["endings"], json!({"repetition": 2}));
    let log = sandbox.read("ponders.log");
    let count = |text| log.matches(text).count();
    assert!(log.contains("Ponder value true\n") && log.contains(" moves g1f3 g8f6\ngo ponder wtime "));
    // As White it guesses three replies, and the fourth would end the game. As Black it is wrong four times.
    assert_eq!([count("pondered\nponderhit\n"), count("pondered\nstop\n"), count("go ponder")], [3, 4, 7]);
    assert!(!sandbox.read("sound.log").to_lowercase().contains("ponder"));
    sandbox.fails(&against("ponders,@ponder=true", ""), 1, &["pondering needs a clock"]);
}

#[test]
fn an_engine_can_be_restarted_for_each_game() {
    let sandbox = sandbox();
    // It would crash in the second game of its life.
    assert_eq!(sandbox.json(&against("crash,@restart=true", "--games 4"))["forfeits"], 0);
    assert_eq!([pids(&sandbox, "crash").len(), pids(&sandbox, "sound").len()], [1 + 4, 1 + 1]);
}

#[test]
fn the_log_holds_the_talk_with_each_engine_as_plain_lines() {
    let sandbox = sandbox();
    let output = sandbox.ok("match ./fake,@name=A,@arg=noisy ./fake,@name=B,@arg=illegal --book book.epd --threads 1 --games 2 --log talk.txt");
    let (log, pid) = (sandbox.read("talk.txt"), pids(&sandbox, "noisy").pop().unwrap());
    for line in [
        "<- go nodes 5000",
        "-> bestmove g1f3 ponder g8f6",
        "stderr grumble",
        r"-> info string \u{1b}[2J\rforged",
    ] {
        assert!(log.contains(&format!("Z A ({pid}) {line}\n")), "no {line} in {log}");
    }
    sandbox.fails(&against("noisy,Absent=1", ""), 1, &[r"\u{1b}[2J has no option"]);
    assert!(log.contains("Z warning: B forfeits") && !output.stderr.contains("bestmove"));
    assert!(log.lines().all(|line| line.split(' ').next().unwrap().parse::<jiff::Timestamp>().is_ok()));
}

#[test]
#[cfg(target_os = "linux")]
fn engines_inherit_the_cores_of_their_game() {
    let sandbox = sandbox();
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let allowed = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:\t")).unwrap();
    let core = allowed.rsplit([',', '-']).next().unwrap();
    sandbox.ok(&against("pinned", &format!("--games 2 --affinity={core}")));
    let log = sandbox.read("pinned.log");
    assert_eq!(
        log.lines().rfind(|line| line.starts_with("Cpus")).unwrap(),
        format!("Cpus_allowed_list:\t{core}")
    );
    sandbox.fails(&format!("match ./fake ./fake --threads 2 --affinity={core}"), 1, &["lower --threads"]);
    sandbox.fails("match ./fake ./fake --affinity=8000", 1, &["core 8000"]);
}

#[test]
fn a_fault_in_mid_game_is_a_forfeit_and_a_restart() {
    for (mode, flags, ending, said) in [
        ("crash", "", "crash", "out of cheese"),
        ("hang", "--move-timeout 2", "hang", "no answer in 2.0 s"),
        ("flood", "", "flood", "flooded"),
        ("endless-line", "", "flood", "flooded"),
        ("illegal", "", "illegal_move", "illegal move \"e2e5\""),
        ("late,@movetime=700", "", "time_loss", "forfeits in pair 1"),
    ] {
        let sandbox = sandbox();
        let games = if ["crash", "illegal"].contains(&mode) { 4 } else { 2 };
        let output = sandbox.ok(&against(mode, &format!("--games {games} --pgn g.pgn --json {flags}")));
        let result = output.says(&[said]).json();
        assert_eq!(result["forfeits_by_player"], json!({"A": {ending: games / 2}}), "{mode}");
        assert_eq!(result["pentanomial"], json!([0, games / 2, 0, 0, 0]), "{mode}");
        assert_eq!(sandbox.json("stats g.pgn")["forfeits"], result["forfeits"]);
        assert_all_ended(&sandbox, mode.split(',').next().unwrap());
    }
}

#[test]
fn a_flag_fall_against_a_side_that_cannot_mate_is_a_draw_and_a_forfeit() {
    // A lone knight can mate only a king that its own pieces hem in.
    for (board, draws) in
        [("4k3/8/8/8/8/8/PP6/R3K3 w", 1), ("r3k3/pp6/8/8/8/8/8/4K3 b", 1), ("4kn2/8/8/8/8/8/PP6/R3K3 w", 0)]
    {
        let sandbox = sandbox();
        sandbox.write("book.epd", format!("{board} - - 0 40\n"));
        sandbox.write("a/eval.json", std::fs::read(repo("params/eval.json")).unwrap());
        sandbox.write("a/search.json", std::fs::read(repo("params/search.json")).unwrap());
        let players = "./fake,@name=A,@arg=oversleeps,@tc=0.1 a,@depth=2";
        let result = sandbox.json(&format!("match {players} --book book.epd --games 2 --pgn g.pgn"));
        assert_eq!([&result["wins"], &result["draws"], &result["losses"]], [0, draws, 2 - draws], "{board}");
        assert_eq!(result["forfeits_by_player"], json!({"A": {"time_loss": 2}}));
        assert_eq!(sandbox.read("g.pgn").matches("Draw by timeout").count(), draws);
        assert_eq!(sandbox.json("stats g.pgn")["forfeits"], 2);
    }
}

#[test]
fn a_fastchess_line_stops_at_a_crash_unless_it_recovers_and_only_warns_of_a_bad_option() {
    let sandbox = sandbox();
    let line = "match -engine cmd=./fake name=A args=crash -engine cmd=./fake name=B args=sound \
        -each nodes=5000 option.Hash=16 option.Threads=2 -openings file=book.epd -rounds 12 -log file=log";
    sandbox.fails(line, 1, &["A crashed", "-recover", "A plays without Hash=16"]);
    let result = sandbox.json(&format!("{line} -recover"));
    assert_eq!([&result["games"], &result["forfeits"]], [24, 12]);
    assert!(sandbox.read("sound.log").contains("setoption name Threads value 2"));
    assert!(sandbox.read("log").contains("A forfeits") && !sandbox.read("log").contains("uciok"));
}

#[test]
fn the_summary_names_forfeits_and_many_stop_the_run() {
    let sandbox = sandbox();
    let summary = sandbox.ok(&against("crash", "--games 2")).stdout;
    assert!(summary.contains("A forfeited 1 of 2 games (crash: 1) and was restarted"), "{summary}");
    sandbox.fails(&against("illegal", "--games 50"), 1, &["too many forfeits: A forfeited 10 of 20 games"]);
}

#[test]
fn an_engine_that_cannot_play_is_refused_before_any_game() {
    let sandbox = sandbox();
    sandbox.write("text", "not a program");
    sandbox.write("960.epd", "nqrbknbr/pppppppp/8/8/8/8/PPPPPPPP/NQRBKNBR w KQkq -\n");
    sandbox.fails("match ./absent ./fake", 1, &["./absent", "no such"]);
    sandbox.fails("match ./text ./fake", 1, &["cannot start", "text"]);
    sandbox.fails("match ./fake ./fake --book 960.epd", 1, &["Chess960", "UCI_Chess960"]);
    sandbox.fails(&against("exits", ""), 1, &["fake", "exit status: 7", "no network file"]);
    sandbox.fails(&against("sound,Treads=1", ""), 1, &["\"Treads\"", "the nearest is \"Threads\""]);
    sandbox.fails(&against("sound,Threads=9", ""), 1, &["9 is outside its range, 1 to 8"]);
    sandbox.fails(&against("searches-on", ""), 1, &["go nodes 5000", "searched on", "--tc"]);
    sandbox.fails(&against("searches-on", "--depth 3"), 1, &["go depth 3", "searched on", "--tc"]);
    sandbox.fails(&against("stops-early", ""), 1, &["stopped at depth 1 and 20 nodes", "--tc"]);
    sandbox.fails(&against("silent", "--move-timeout 0.2"), 1, &["no answer", "--tc"]);
    assert!(!sandbox.path("runs").exists());
    assert_all_ended(&sandbox, "searches-on");
}

#[test]
fn five_thousand_echoed_options_neither_deadlock_nor_cost_time() {
    let options: String = (1..=5000).map(|number| format!(",P{number}=7")).collect();
    let sandbox = sandbox();
    let result = sandbox.json(&against(&format!("many-options{options}"), "--games 2 --tc 20 --pgn g.pgn"));
    assert_eq!((&result["draws"], &result["forfeits"]), (&json!(2), &json!(0)));
    let log = sandbox.read("many-options.log");
    assert!(log.contains("P5000 value 7\nisready\nucinewgame\nisready\nposition"));
    assert!(log.contains("go wtime 20000 btime 20000"));
}

#[test]
fn an_engine_that_ignores_quit_is_ended() {
    let sandbox = sandbox();
    assert_eq!(sandbox.json(&against("ignores-quit", "--games 2"))["draws"], 2);
    assert!(sandbox.read("ignores-quit.log").ends_with("quit\n"));
    assert_all_ended(&sandbox, "ignores-quit");
}

#[test]
fn a_hung_engine_and_its_child_end_with_us_however_we_end() {
    for (name, status) in [("KILL", None), ("TERM", Some(130)), ("INT", Some(130))] {
        let sandbox = sandbox();
        let mut command = sandbox.command(&against("hang", "--games 2 --json"));
        let tune = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the engine hangs", || pids(&sandbox, "hang").len() == 3);
        assert!(signal(name, tune.id()));
        let output = tune.wait_with_output().unwrap();
        assert_eq!(output.status.code(), status);
        assert_all_ended(&sandbox, "hang");
        if status.is_some() {
            let result: Value = serde_json::from_slice(&output.stdout).unwrap();
            assert_eq!((&result["games"], &result["forfeits"]), (&json!(0), &json!(0)), "no half pair");
        }
    }
}

#[test]
fn more_timed_games_than_cores_draw_a_warning() {
    let sandbox = sandbox();
    let threads = std::thread::available_parallelism().unwrap().get() + 1;
    let line = format!("match ./fake ./fake --book book.epd --games 2 --threads {threads}");
    sandbox.ok(&format!("{line} --tc 60")).says(&["warning: timed games need"]);
    assert!(!sandbox.ok(&line).stderr.contains("timed games need"));
}

#[test]
fn a_resume_with_another_engine_is_refused() {
    let sandbox = sandbox();
    sandbox.ok(&against("sound", "--games 2"));
    let resume = "--resume runs/match-0001 --games 4";
    sandbox.fails(&against("other", resume), 1, &["player A", "arguments", "other"]);
    sandbox.fails(&against("sound,Threads=2", resume), 1, &["player A", "options", "Threads"]);
    assert_eq!(sandbox.json(&against("sound", resume))["games"], 4);

    let edited = sandbox.read("fake") + "# edited\n";
    std::fs::remove_file(sandbox.path("fake")).unwrap();
    sandbox.write("fake", edited);
    sandbox.fails(&format!("match {resume}"), 1, &["fake has changed"]);
}

#[test]
fn an_outside_engine_is_not_said_to_search_soft_nodes() {
    let sandbox = sandbox();
    let output =
        sandbox.run("data generate --engine ./fake,@arg=sound --book book.epd --positions 1 --out g.epd");
    output.says(&["UCI has no soft node limit, so fake is held to 5,000 nodes"]);
    assert!(!output.stderr.contains("5,000 soft") && sandbox.read("sound.log").contains("go nodes 5000\n"));
}

#[test]
fn scores_in_another_unit_or_from_whites_side_are_converted() {
    let sandbox = sandbox();
    // Taken as centipawns, a lead of 2,000 would end each game in three moves.
    let line =
        "match ./fake,@arg=hundredfold ./fake,@arg=hundredfold --book book.epd --games 2 --pgn g.pgn --json";
    assert_eq!(sandbox.ok(line).says(&["10000 to a pawn"]).json()["endings"], json!({"repetition": 2}));
    assert!(sandbox.read("g.pgn").contains("{+0.20/1"));
    // Whoever is to move is 20 ahead.
    let generate = "data generate --book book.epd --random-plies 0 --positions 6 --out g.epd --engine ./fake";
    sandbox.ok(&format!("{generate},@arg=whites")).says(&["White's side"]);
    assert_eq!(sandbox.read("g.epd").matches(" ce 20;").count(), 6);
    sandbox.fails(&format!("{generate},@arg=blind"), 1, &["cannot label", "a knight up"]);
    sandbox.fails("data convert book.epd --teacher ./fake,@arg=blind --out g.epd", 1, &["cannot label"]);
}

#[test]
fn an_illegal_pv_draws_one_warning_for_its_engine() {
    let output =
        sandbox().ok("match ./fake,@name=A,@arg=bad-pv ./fake,@name=B --book book.epd --games 6 --threads 2");
    assert_eq!(
        output.says(&["A gave a PV with the illegal move a1a8"]).stderr.matches("gave a PV").count(),
        1
    );
}

#[test]
fn a_player_may_have_its_own_time_to_get_ready() {
    sandbox().fails(&against("slow-to-reset,@ucinewgame-ms=100", ""), 1, &["while being set up", "0.1 s"]);
}

#[test]
fn a_default_outside_its_options_range_is_named() {
    let spsa =
        "spsa --engine ./fake,@arg=odd-default --only Margin --book book.epd --iterations 1 --nodes 100";
    sandbox().fails(spsa, 1, &["Margin is 12", "0 to 9"]);
}

#[test]
fn a_suite_counts_a_crash_as_unsolved_and_goes_on() {
    let sandbox = sandbox();
    sandbox.write(
        "suite.epd",
        sandbox.read("book.epd").lines().take(3).map(|fen| format!("{fen} bm Nf3;\n")).collect::<String>(),
    );
    let result = sandbox.json("suite suite.epd --engine ./fake,@arg=crash --threads 1 --nodes 1000");
    assert_eq!([&result["solved"], &result["total"], &result["forfeits"], &result["nodes"]], [2, 3, 1, 2000]);
}
