//! What holds for every kind of run: it can be moved, stopped and resumed, and it loses nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use temper_params::{EvalChoice, ParamSet};

use crate::matches::games;
use crate::support::{Output, Sandbox, files_below, repo, signal, wait_until};

struct Kind {
    command: &'static str,
    /// Its first run's folder.
    run: &'static str,
    flags: &'static str,
    /// A budget that ends at once, a larger one, and one that does not end.
    budgets: [&'static str; 3],
    /// The file outside the run's folder that a larger budget changes.
    writes: &'static str,
}

const MATCH: Kind = Kind {
    command: "match",
    run: "runs/match-0001",
    flags: "params params --nodes 20 --pgn games.pgn",
    budgets: ["--games 2", "--games 4", "--games 100000000"],
    writes: "games.pgn",
};
const SPSA: Kind = Kind {
    command: "spsa",
    run: "runs/spsa-0001",
    flags: "--config tempo.txt --schedule classic --nodes 20 --pairs 1 --in-flight 2 --skip-games",
    budgets: ["--iterations 6", "--iterations 16", "--iterations 100000000"],
    writes: "params/eval.json",
};
const TEXEL: Kind = Kind {
    command: "texel",
    run: "runs/texel-0001",
    flags: "--data quiet.epd --only material* --scale 174 --optimizer adam --validation 0 --skip-games",
    budgets: ["--epochs 3", "--epochs 8", "--epochs 1000000000"],
    writes: "params/eval.json",
};
const NNUE: Kind = Kind {
    command: "nnue",
    run: "runs/nnue-0001",
    flags: "--data quiet.epd --width 32 --batch 64 --validation 0.3 --finish-epochs 1 --skip-games --force",
    budgets: ["--epochs 1", "--epochs 2", "--epochs 10000"],
    writes: "params/network.nnue",
};
const GENERATE: Kind = Kind {
    command: "data generate",
    run: "runs/generate-0001",
    flags: "--nodes 20 --out generated.epd",
    budgets: ["--positions 20", "--positions 60", "--positions 100000000"],
    writes: "generated.epd",
};
const KINDS: &[Kind] = &[MATCH, SPSA, TEXEL, NNUE, GENERATE];

impl Kind {
    fn short(&self) -> String {
        format!("{} {} {} --seed 1", self.command, self.flags, self.budgets[0])
    }

    fn endless(&self) -> String {
        format!("{} {} {} --seed 1 --threads 1", self.command, self.flags, self.budgets[2])
    }

    fn resume(&self) -> String {
        format!("{} --resume {}", self.command, self.run)
    }

    fn longer(&self) -> String {
        format!("{} {}", self.resume(), self.budgets[1])
    }

    /// Starts `line`, and waits until its run can be resumed.
    fn started(&self, project: &Sandbox, line: &str) -> Child {
        let mut child = project.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until("the run has begun", || {
            assert_eq!(child.try_wait().unwrap(), None, "{line}");
            project.path(self.run).join("settings.json").exists()
        });
        child
    }

    /// Asserts that a stopped run says how to go on, and that it does go on.
    #[track_caller]
    fn assert_saved(&self, project: &Sandbox, stopped: Output) {
        let folder = project.path(self.run).canonicalize().unwrap();
        stopped.with_status(130).says(&[&format!("tune {} --resume {}", self.command, folder.display())]);
        self.assert_resumes(project);
    }

    #[track_caller]
    fn assert_resumes(&self, project: &Sandbox) {
        // A resume that has accepted the run stores its settings again, with the time.
        let settings = project.path(self.run).join("settings.json");
        let stored_at = || settings.metadata().unwrap().modified().unwrap();
        let before = stored_at();
        let mut resumed = self.started(project, &self.resume());
        wait_until("the run has resumed", || stored_at() > before || resumed.try_wait().unwrap().is_some());
        signal("TERM", resumed.id());
        Output::awaited(resumed).with_status(130);
    }
}

/// A set that plays the hand-written eval, and the inputs of every kind of run.
fn project() -> Sandbox {
    let (project, mut set) = (Sandbox::new(), ParamSet::builtin());
    set.choice = EvalChoice::of(None);
    set.save(&project.path("params")).unwrap();
    let positions = fs::read_to_string(repo("data/quiet.epd")).unwrap();
    project.write("quiet.epd", positions.split_inclusive('\n').take(1000).collect::<String>());
    project.write("tempo.txt", "tempo.mg,10,-900,900,200,0.1\n");
    project.write("values.txt", "rfp_margin, 41\n");
    project
}

fn contents(project: &Sandbox) -> BTreeMap<PathBuf, Vec<u8>> {
    let read = |file: PathBuf| (file.clone(), fs::read(project.path(file)).unwrap());
    files_below(&project.path("")).into_iter().map(read).collect()
}

fn in_use(project: &Sandbox) -> ParamSet {
    ParamSet::load(&project.path("params")).unwrap()
}

fn flip_a_bit(project: &Sandbox, file: &str) {
    let mut bytes = fs::read(project.path(file)).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    project.write(file, bytes);
}

#[test]
fn a_copied_or_moved_project_writes_beside_itself() {
    for kind in KINDS {
        let (original, copy, moved) = (project(), Sandbox::new(), Sandbox::new());
        original.ok(&kind.short());
        let before = contents(&original);
        for place in [&copy, &moved] {
            Output::of(Command::new("cp").arg("-R").args([original.path("."), place.path("")]))
                .with_status(0);
        }
        let resume_in = |place: &Sandbox| {
            place.ok(&kind.longer());
            let written = fs::read(place.path(kind.writes)).unwrap();
            assert!(written != before[&PathBuf::from(kind.writes)], "{} is as it was", kind.writes);
        };
        resume_in(&copy);
        assert!(contents(&original) == before, "`{}` wrote into the old place", kind.command);
        drop(original);
        resume_in(&moved);
    }
}

#[test]
fn a_renamed_run_finds_its_copy_of_a_uci_engine() {
    // Only a binary is copied into the run, so the engine is the shell, with the script as its argument.
    let engine = format!("sh,@arg={}", repo("tune/tests/cli/spsa_engine.sh").display());
    for (kind, players) in [
        (MATCH, format!("{engine} {engine}")),
        (SPSA, format!("--engine {engine} --only RfpDepth --pairs 1")),
        (GENERATE, format!("--engine {engine} --random-plies 0 --out generated.epd")),
    ] {
        let project = Sandbox::new();
        let position = |clock| {
            let pawns: String = (0..8).map(|file| if clock >> file & 1 == 1 { 'p' } else { 'P' }).collect();
            format!("rnbqkbnr/8/8/{pawns}/8/8/8/RNBQKBNR w KQkq -\n")
        };
        project.write("book.epd", (0..64).map(position).collect::<String>());
        project.ok(&format!("{} {players} {} --book book.epd --nodes 2500", kind.command, kind.budgets[0]));
        assert!(files_below(&project.path(kind.run)).iter().any(|file| file.ends_with("sh")));
        fs::rename(project.path(kind.run), project.path("runs/best")).unwrap();
        let resumed = project.json(&kind.longer().replace(kind.run, "runs/best"));
        assert!(resumed["run"].as_str().unwrap().ends_with("runs/best"), "{resumed}");
    }
}

#[test]
#[ignore = "needs Debian's stockfish"]
fn a_renamed_run_finds_its_copy_of_a_teacher_or_an_opponent() {
    for (kind, flags, more) in [
        (TEXEL, "--teacher /usr/games/stockfish --widen 0 --data few.epd --skip-games --force", "--epochs 8"),
        (
            NNUE,
            "--opponent /usr/games/stockfish --data quiet.epd --validation 0.3 --width 32 --force --verify-games 2 --depth 1",
            "--opponent-games 4",
        ),
    ] {
        let project = project();
        project
            .write("few.epd", project.read("quiet.epd").split_inclusive('\n').take(100).collect::<String>());
        project.ok(&format!("{} {flags} {}", kind.command, kind.budgets[0]));
        assert!(files_below(&project.path(kind.run)).iter().any(|file| file.ends_with("stockfish")));
        fs::rename(project.path(kind.run), project.path("runs/best")).unwrap();
        let resumed = project.json(&format!("{} --resume runs/best {more}", kind.command));
        assert!(resumed["run"].as_str().unwrap().ends_with("runs/best"), "{resumed}");
    }
}

#[test]
fn a_resume_with_other_parameters_is_refused() {
    // A match has players, and no parameter folder of its own.
    for kind in KINDS.iter().filter(|kind| kind.command != "match") {
        let (project, mut other) = (project(), ParamSet::builtin());
        other.set("rfp_margin", 41).unwrap();
        other.save(&project.path("other")).unwrap();
        project.ok(&kind.short());
        let before = contents(&project);
        project.fails(&format!("{} --params other", kind.longer()), 1, &["cannot resume"]);
        assert!(contents(&project) == before, "{}", kind.command);
        project.ok(&format!("{} --params params", kind.longer()));
    }
}

#[test]
fn values_that_were_written_are_said_to_stay_when_a_later_test_rejects_them() {
    for kind in KINDS.iter().filter(|kind| kind.writes.starts_with("params/")) {
        let project = project();
        let old = in_use(&project);
        project.ok(&format!("{} --no-write", kind.short().replace("--force", "")));
        project.ok(&format!("params apply {}", kind.run));
        let new = in_use(&project);
        assert!(new != old, "{}", kind.command);
        let tested = project.ok(&format!("{} --verify=0,1 --verify-games 2 --nodes 20", kind.resume()));
        tested.prints(&["were written earlier, and stay", "params restore"]);
        assert_eq!(project.json(&kind.resume())["written"], true);
        assert!(!tested.stdout.contains("Nothing was written") && in_use(&project) == new, "{tested:?}");
        project.ok(&format!("params restore {}", kind.run));
        assert!(in_use(&project) == old, "{}", kind.command);
    }
}

#[test]
fn a_damaged_file_of_a_run_is_noticed() {
    for (kind, file) in [
        (NNUE, "runs/nnue-0001/checkpoint.bin"),
        (NNUE, "runs/nnue-0001/checkpoint-finish.bin"),
        (NNUE, "runs/prepared"),
        (GENERATE, "runs/generate-0001/positions.epd"),
    ] {
        let project = project();
        project.ok(&kind.short());
        let mut files = files_below(&project.path("")).into_iter();
        let file = files.find(|found| found.starts_with(file)).unwrap().display().to_string();
        flip_a_bit(&project, &file);
        project.fails(&kind.longer(), 1, &[&file, "checksum"]);
        flip_a_bit(&project, &file);
        project.ok(&kind.longer());
    }
}

#[test]
fn a_set_with_a_damaged_network_can_be_repaired() {
    for repair in ["params use hand", "params restore runs/nnue-0001"] {
        let project = project();
        let old = in_use(&project);
        project.ok(&NNUE.short());
        flip_a_bit(&project, NNUE.writes);
        let damaged = fs::read(project.path(NNUE.writes)).unwrap();
        project.fails("params show", 1, &["network.nnue", "tune params use hand"]);
        project.ok(repair);
        assert!(in_use(&project) == old, "{repair}");
        assert!(fs::read(project.path("params/network.nnue.damaged")).unwrap() == damaged);
    }
}

#[test]
fn a_reader_that_leaves_ends_the_run_quietly_and_it_is_saved() {
    let status_without_reader = |project: &Sandbox, line: &str| {
        let (_, writer) = std::io::pipe().unwrap();
        project.command(line).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().code()
    };
    for kind in KINDS {
        let project = project();
        assert_eq!(status_without_reader(&project, &kind.endless()), Some(130), "{}", kind.command);
        kind.assert_resumes(&project);
    }
    let project = project();
    for line in ["params import values.txt", "params show", "data check quiet.epd", "completions bash"] {
        assert_eq!(status_without_reader(&project, line), Some(0), "{line}");
    }
    assert_eq!(in_use(&project).get("rfp_margin"), Some(41));
}

#[test]
fn one_signal_or_two_quick_ones_leave_a_run_that_is_named_and_resumes() {
    for kind in KINDS {
        for signals in [&["TERM"][..], &["INT", "TERM"]] {
            let project = project();
            let before = in_use(&project);
            let child = kind.started(&project, &kind.endless());
            let kills: Vec<_> = signals.iter().map(|name| format!("kill -{name} {}", child.id())).collect();
            Output::of(Command::new("sh").args(["-c", &kills.join("; ")]));
            kind.assert_saved(&project, Output::awaited(child));
            assert!(in_use(&project) == before, "{}", kind.command);
        }
    }
}

#[test]
fn a_signal_is_heard_with_millions_of_games_in_flight() {
    let project = project();
    let line = SPSA.endless().replace("--pairs 1 --in-flight 2", "--pairs 1024 --in-flight 4096");
    let mut child = SPSA.started(&project, &line);
    signal("TERM", child.id());
    wait_until("it has ended", || child.try_wait().unwrap().is_some());
    SPSA.assert_saved(&project, Output::awaited(child));
}

#[test]
fn matches_that_share_a_pgn_lose_no_game_whether_it_is_compressed_or_not() {
    let project = project();
    let play =
        |line: &str, file: &str| project.ok(&format!("match params params --nodes 20 {line} --pgn {file}"));
    play("--seed 1 --games 4", "first.pgn");
    play("--seed 2 --games 2", "second.pgn");
    let [first, second] = ["first.pgn", "second.pgn"].map(|file| games(&project.read(file)));
    for (file, run) in [("both.pgn", 3), ("both.pgn.zst", 5), ("both.pgn.gz", 7)] {
        play("--seed 1 --games 2", file);
        play("--seed 2 --games 2", file);
        project.ok(&format!("match --resume runs/match-000{run} --games 4"));
        let bytes = fs::read(project.path(file)).unwrap();
        let text = match file.rsplit('.').next() {
            Some("zst") => std::io::read_to_string(zstd::Decoder::new(&bytes[..]).unwrap()),
            Some("gz") => std::io::read_to_string(flate2::read::MultiGzDecoder::new(&bytes[..])),
            _ => std::io::read_to_string(&bytes[..]),
        };
        assert_eq!(games(&text.unwrap()), [&first[..2], &second, &first[2..]].concat(), "{file}");
    }
    let book = project.read("first.pgn");
    project.fails("match params params --book first.pgn --pgn ./first.pgn", 1, &["also an input"]);
    assert_eq!(project.read("first.pgn"), book);
}

#[test]
fn a_network_is_not_exported_as_values() {
    let project = project();
    project.ok(&NNUE.short());
    for format in ["cpp", "openbench"] {
        let export = format!("params export --format {format} --from {}", NNUE.run);
        project.fails(&export, 1, &["is a network", "runs/nnue-0001/new/network.nnue"]);
    }
    project.ok("params export --format cpp").says(&["plays with its network"]);
}
