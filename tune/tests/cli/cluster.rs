//! `--cluster`, on a real Dask scheduler and workers that listen on loopback only.

use std::fs::File;
use std::net::TcpListener;
use std::process::{Child, Command};

use serde_json::Value;

use crate::matches::{counts, games, sandbox};
use crate::patches::{repository, with_gain};
use crate::support::{Output, Sandbox, wait_until};

const LOOPBACK: &str = "--host 127.0.0.1 --dashboard-address 127.0.0.1:0 --no-dashboard";

const AS_ON_ANOTHER_PROCESSOR: &str = "
import subprocess
def refuse(*_, **__): raise OSError(8, 'Exec format error')
subprocess.Popen.__init__ = refuse
";
/// Does `ACTION` while the worker plays its sixth game.
const IN_THE_SIXTH_GAME: &str = "
import os, signal, distributed
class Mishap(distributed.WorkerPlugin):
    games = 0
    def setup(self, worker): self.worker = worker
    def transition(self, key, start, finish, **_):
        self.games += finish == 'executing'
        if self.games == 6 and finish == 'executing': ACTION
async def dask_setup(worker): await worker.plugin_add(Mishap())
";

/// Killed when dropped.
struct Daemon(Child);

impl Daemon {
    fn start(sandbox: &Sandbox, module: &str, flags: &str) -> Self {
        let mut python = Command::new("python3");
        python
            .args(["-m", &format!("distributed.cli.{module}")])
            .args(flags.split(' ').chain(LOOPBACK.split(' ')));
        // The first death of a worker then raises `KilledWorker`, and not the fourth.
        python.env("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0");
        let log = File::options().create(true).append(true).open(sandbox.path("dask.log")).unwrap();
        Self(python.current_dir(sandbox.path("")).stderr(log).spawn().unwrap())
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Cluster {
    address: String,
    workers: Vec<Daemon>,
    scheduler: Option<Daemon>,
    home: Sandbox,
}

impl Cluster {
    fn start(workers: usize) -> Self {
        let home = Sandbox::new();
        let scheduler = Some(Daemon::start(&home, "dask_scheduler", "--port 0 --scheduler-file found.json"));
        let found = || serde_json::from_slice::<Value>(&std::fs::read(home.path("found.json")).ok()?).ok();
        wait_until("the scheduler listens", || found().is_some());
        let address = found().unwrap()["address"].as_str().unwrap().to_owned();
        let mut cluster = Self { address, workers: Vec::new(), scheduler, home };
        (0..workers).for_each(|_| cluster.add_worker(""));
        cluster
    }

    fn add_worker(&mut self, flags: &str) {
        let flags = format!("{} --nthreads 1 --no-nanny --local-directory .{flags}", self.address);
        self.workers.push(Daemon::start(&self.home, "dask_worker", &flags));
    }

    /// A worker that first runs `script`.
    fn add_altered_worker(&mut self, script: &str) {
        let name = format!("altered{}.py", self.workers.len());
        self.home.write(&name, script);
        self.add_worker(&format!(" --preload {name}"));
    }

    fn with(&self, line: &str) -> String {
        format!("{line} --cluster {}", self.address)
    }
}

#[test]
#[ignore = "needs Dask and Debian's stockfish"]
fn a_cluster_gives_the_matches_values_and_positions_of_a_local_run() {
    let (sandbox, cluster) = (sandbox(), Cluster::start(2));
    let both = |line: &str| {
        [sandbox.json(&line.replace('%', "here")), sandbox.json(&cluster.with(&line.replace('%', "there")))]
    };
    let [here, there] = both("match a b /usr/games/stockfish --nodes 200 --games 6 --seed 1 --pgn %.pgn");
    assert_eq!(counts(&here), counts(&there));
    assert_eq!(games(&sandbox.read("here.pgn")), games(&sandbox.read("there.pgn")));

    sandbox.write("spsa.txt", "lmr_base,110,0,260,30,0.2\nrfp_margin,70,20,200,20,0.2\n");
    let spsa =
        "spsa --params a --config spsa.txt --iterations 12 --nodes 60 --in-flight 4 --seed 1 --no-write";
    let [here, there] = both(&format!("{spsa} --schedule classic --verify --verify-games 4"));
    assert_eq!(
        (&here["parameters"], counts(&here["verify"])),
        (&there["parameters"], counts(&there["verify"]))
    );

    both("data generate --params a --positions 600 --nodes 100 --seed 1 --out %.epd");
    assert_eq!(sandbox.read("here.epd"), sandbox.read("there.epd"));

    let timed = sandbox.json(&cluster.with("match a b --movetime 2 --time-margin 5000 --games 2"));
    assert_eq!([&timed["games"], &timed["forfeits"]], [2, 0]);
}

#[test]
#[ignore = "needs Dask"]
fn no_game_is_lost_or_counted_twice_when_workers_or_the_scheduler_die() {
    const MATCH: &str = "match a b --nodes 400 --games 120 --seed 1 --json";
    let (sandbox, mut cluster) = (sandbox(), Cluster::start(2));
    let played = || std::fs::read_to_string(sandbox.path("broken.pgn")).map_or(0, |pgn| games(&pgn).len());
    let mut command = sandbox.command(&cluster.with(&format!("{MATCH} --pgn broken.pgn")));
    let running = std::thread::spawn(move || Output::of(&mut command));
    wait_until("games come in", || played() >= 4);
    cluster.workers.clear();
    let before = played();
    cluster.add_worker("");
    wait_until("a new worker carries on", || played() >= before + 12);
    cluster.scheduler = None;
    running.join().unwrap().with_status(1).says(&["--cluster tcp://127.0.0.1", "--resume"]);

    let cluster = Cluster::start(2);
    let resumed = sandbox.json(&cluster.with("match --resume runs/match-0001"));
    let unbroken = sandbox.ok(&format!("{MATCH} --pgn whole.pgn")).json();
    assert_eq!(counts(&resumed), counts(&unbroken));
    assert_eq!(games(&sandbox.read("broken.pgn")), games(&sandbox.read("whole.pgn")));
}

#[test]
#[ignore = "needs Dask"]
fn the_games_are_those_of_a_local_run_when_each_worker_in_turn_leaves_or_is_killed() {
    const MATCH: &str = "match a b --nodes 400 --games 40 --seed 1 --json";
    const KILLED: &str = "os.kill(os.getpid(), signal.SIGKILL)";
    const LEAVES: &str = "self.worker.loop.add_callback(self.worker.close)";
    const LOSES_TUNE: &str =
        "[p.kill() for it in self.worker.plugins.values() for p in getattr(it, 'processes', {}).values()]";
    // With a worker that cannot play, tasks are tied to the others.
    for has_unfit_worker in [false, true] {
        let (sandbox, mut cluster) = (sandbox(), Cluster::start(0));
        if has_unfit_worker {
            cluster.add_altered_worker(AS_ON_ANOTHER_PROCESSOR);
        }
        cluster.add_altered_worker(&IN_THE_SIXTH_GAME.replace("ACTION", KILLED));
        wait_until("the workers have joined", || {
            cluster.home.read("dask.log").matches("Registered to").count() == cluster.workers.len()
        });
        let mut command = sandbox.command(&cluster.with(&format!("{MATCH} --pgn there.pgn")));
        let running = std::thread::spawn(move || Output::of(&mut command));
        for action in [LEAVES, LOSES_TUNE] {
            let last = &mut cluster.workers.last_mut().unwrap().0;
            wait_until("the worker is gone", || last.try_wait().unwrap().is_some());
            cluster.add_altered_worker(&IN_THE_SIXTH_GAME.replace("ACTION", action));
        }
        wait_until("the match is over", || running.is_finished());
        let there = running.join().unwrap().with_status(0);
        assert_eq!(there.stderr.matches("is left out").count(), usize::from(has_unfit_worker));
        let here = sandbox.ok(&format!("{MATCH} --pgn here.pgn")).json();
        assert_eq!(counts(&there.json()), counts(&here));
        assert_eq!(games(&sandbox.read("there.pgn")), games(&sandbox.read("here.pgn")));
    }
}

#[test]
#[ignore = "needs Dask"]
fn a_match_outlives_a_restart_of_the_cluster_and_leaves_no_plugin() {
    let (sandbox, mut cluster) = (sandbox(), Cluster::start(1));
    let client = format!("import distributed; client = distributed.Client('{}'); ", cluster.address);
    let python = |code: &str| {
        Output::of(Command::new("python3").args(["-c", &(client.clone() + code)])).with_status(0)
    };
    let mut command = sandbox.command(&cluster.with("match a b --nodes 400 --games 400 --pgn g.pgn --json"));
    let running = std::thread::spawn(move || Output::of(&mut command));
    wait_until("games come in", || std::fs::metadata(sandbox.path("g.pgn")).is_ok_and(|file| file.len() > 0));
    python("client.restart(wait_for_workers=False)");
    assert!(!running.is_finished());
    cluster.add_worker("");
    assert_eq!(running.join().unwrap().with_status(0).json()["games"], 400);
    let plugins =
        python("print(client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.worker_plugins)))");
    assert!(plugins.stdout.starts_with('[') && !plugins.stdout.contains("temper"), "{plugins:?}");
}

#[test]
#[ignore = "needs Dask"]
fn a_worker_that_cannot_run_tune_says_why() {
    let (sandbox, mut cluster) = (sandbox(), Cluster::start(0));
    cluster.add_altered_worker(AS_ON_ANOTHER_PROCESSOR);
    sandbox.fails(&cluster.with("match a b --games 2"), 1, &["worker tcp://127.0.0.1", "Exec format error"]);
}

#[test]
#[ignore = "needs Dask"]
fn a_scheduler_that_does_not_answer_is_named_and_leaves_no_run() {
    let (sandbox, silent) = (sandbox(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = silent.local_addr().unwrap().to_string();
    sandbox.fails(&format!("match a b --cluster {address}"), 1, &[&address, "no Dask scheduler answers"]);
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn without_python_it_says_what_it_needs() {
    let sandbox = sandbox();
    let mut command = sandbox.command("match a b --cluster 127.0.0.1:1");
    Output::of(command.env("TUNE_PYTHON", "./none")).with_status(1).says(&["needs Python", "TUNE_PYTHON"]);
}

#[test]
#[ignore = "needs Dask"]
fn a_cluster_tests_a_patch_as_this_machine_does() {
    let (sandbox, cluster) = (with_gain(repository("")), Cluster::start(1));
    let line = "test gain --nodes 150 --games 6 --seed 1";
    let [here, there] =
        [line.to_owned(), cluster.with(line)].map(|line| sandbox.json(&line)["tests"][0].clone());
    assert_eq!((counts(&there), &there["games"]), (counts(&here), &6.into()), "{there}");
}
