//! `tune runs`, and the report of a run in progress.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::matches::sandbox;
use crate::support::{Sandbox, signal, wait_until};

const RELOADS: &str = "http-equiv=\"refresh\"";
const ENDLESS: &str = "match a,@name=<i>new b --nodes 20 --games 100000000 --threads 1";

/// Ended when dropped.
struct Started(Child);

impl Started {
    fn new(sandbox: &Sandbox, line: &str) -> Self {
        Self(sandbox.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn page(sandbox: &Sandbox, run: &str) -> String {
    std::fs::read_to_string(sandbox.path(format!("runs/{run}/report.html"))).unwrap_or_default()
}

/// Waits until the newest run meets `holds`.
#[track_caller]
fn listed_once(sandbox: &Sandbox, holds: impl Fn(&Value) -> bool) -> Value {
    let mut run = Value::Null;
    wait_until("the run is listed so", || {
        std::thread::sleep(Duration::from_millis(100));
        run = sandbox.json("runs")["runs"].as_array().unwrap().last().cloned().unwrap_or_default();
        holds(&run)
    });
    run
}

#[test]
fn a_run_is_listed_as_running_then_as_stopped_with_the_command_that_finishes_it() {
    let sandbox = sandbox();
    assert_eq!(sandbox.json("runs"), json!({"runs": []}));
    let tune = Started::new(&sandbox, ENDLESS);
    let running =
        listed_once(&sandbox, |run| run["result"].is_string() && run["progress"]["seconds_left"].is_number());
    assert_eq!(
        [&running["kind"], &running["state"], &running["progress"]["unit"]],
        ["match", "running", "games"]
    );
    assert_eq!((&running["progress"]["total"], &running["resume"]), (&json!(100_000_000), &Value::Null));
    let live = page(&sandbox, "match-0001");
    assert!(live.contains(RELOADS) && live.contains("&lt;i&gt;new") && !live.contains("<i>"), "{live}");

    drop(tune);
    let stopped = sandbox.json("runs match-0001");
    assert_eq!((&stopped["state"], &stopped["progress"]["seconds_left"]), (&json!("stopped"), &Value::Null));
    let resume = stopped["resume"].as_str().unwrap();
    assert!(sandbox.ok("runs").stdout.contains(resume));

    let mut resumed = Started::new(&sandbox, resume.strip_prefix("tune ").unwrap());
    let again =
        listed_once(&sandbox, |run| run["state"] == "running" && run["seconds"] != stopped["seconds"]);
    assert!(again["result"].is_string() && page(&sandbox, "match-0001").contains("Elo over time"));
    // Two at once, as `timeout` sends them.
    Command::new("sh").arg("-c").arg(format!("kill -INT {0}; kill {0}", resumed.0.id())).status().unwrap();
    assert_eq!(resumed.0.wait().unwrap().code(), Some(130));
    assert!(!page(&sandbox, "match-0001").contains(RELOADS));

    let result = sandbox.json(&format!("{} --games 2", resume.strip_prefix("tune ").unwrap()));
    let finished = sandbox.json("runs runs/match-0001");
    assert_eq!((&finished["state"], &finished["elo"]), (&json!("finished"), &result["elo"]));
    assert!(finished["resume"].is_null() && !page(&sandbox, "match-0001").contains(RELOADS));
}

#[test]
fn a_tuning_run_shows_its_paths_and_then_the_match_that_it_waits_for() {
    let sandbox = sandbox();
    sandbox.write("tempo.txt", "tempo.mg,10,-900,900,200,0.1\n");
    let spsa = "spsa --params a --config tempo.txt --schedule classic --nodes 20 --threads 1 --seed 1";
    let tune = Started::new(&sandbox, &format!("{spsa} --iterations 100000000"));
    wait_until("the path is drawn", || page(&sandbox, "spsa-0001").contains("<polygon"));
    drop(tune);

    let _tune =
        Started::new(&sandbox, &format!("{spsa} --iterations 8 --verify=0,0.01 --verify-games 100000000"));
    let waiting = listed_once(&sandbox, |run| run["part"] == "verify");
    assert_eq!(waiting["progress"]["total"], 100_000_000);
    assert!(page(&sandbox, "spsa-0002").contains("href=\"./verify/report.html\""));
}

#[test]
fn a_run_that_is_slow_to_load_has_a_page_meanwhile_and_leaves_none_if_the_input_is_bad() {
    let sandbox = sandbox();
    let mut command = sandbox.command("texel --params a --data - --skip-games");
    let mut tune = Started(command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    listed_once(&sandbox, |run| run["state"] == "running" && run["kind"] == "texel");
    assert!(page(&sandbox, "texel-0001").contains(RELOADS));
    drop(tune.0.stdin.take());
    assert_eq!(tune.0.wait().unwrap().code(), Some(1));
    assert_eq!(sandbox.json("runs"), json!({"runs": []}));
}

#[test]
fn a_damaged_run_is_listed_with_its_damage() {
    let sandbox = sandbox();
    sandbox.write("runs/broken/settings.json", "{");
    sandbox.write("runs/notes.txt", "");
    let runs = sandbox.json("runs")["runs"].clone();
    assert!(
        runs[0]["error"].as_str().unwrap().contains("damaged")
            && runs[0]["resume"].is_null()
            && runs[1].is_null()
    );
    sandbox.fails("runs a", 1, &["not a run folder"]);
}

#[test]
#[ignore = "needs chromium"]
fn a_browser_as_wide_as_a_phone_sees_the_report_change_until_the_run_stops() {
    /// It only looks: the report in the frame must reload itself.
    const WATCHER: &str = "<iframe width=360 height=700 src=runs/match-0001/report.html onload=\"
        const page = this.contentDocument;
        console.log('SEEN' + JSON.stringify({
            banner: page.querySelector('#status strong').innerText,
            charts: [...page.querySelectorAll('figure')].filter(it => it.offsetHeight > 99).map(it => it.innerText).join(),
            overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
            reloads: !!page.querySelector('[http-equiv]'),
        }) + 'SEEN')\"></iframe>";
    let sandbox = sandbox();
    let tune = Started::new(&sandbox, &format!("{ENDLESS} --sprt 0,0.01"));
    wait_until("there is a report", || !page(&sandbox, "match-0001").is_empty());
    let watcher = sandbox.write("watcher.html", WATCHER);
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --allow-file-access-from-files --enable-logging=stderr";
    let mut chromium = Command::new("chromium");
    chromium
        .args(flags.split_whitespace())
        .arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
    // Chromium refuses to sandbox itself as root.
    chromium.args((watcher.metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    let mut browser = Started(
        chromium.arg(format!("file://{}", watcher.display())).stderr(Stdio::piped()).spawn().unwrap(),
    );

    let ((sender, sights), console) = (mpsc::channel(), BufReader::new(browser.0.stderr.take().unwrap()));
    let sight = |line: String| serde_json::from_str::<Value>(line.split("SEEN").nth(1)?).ok();
    std::thread::spawn(move || {
        console.lines().map_while(Result::ok).filter_map(sight).try_for_each(|it| sender.send(it))
    });
    let first_with = |key: &str, holds: &dyn Fn(&str) -> bool| {
        let mut seen = Value::Null;
        wait_until("the browser shows it", || {
            seen = sights.try_recv().unwrap_or_default();
            seen[key].as_str().is_some_and(holds)
        });
        assert_eq!(seen["overflows"], false, "{seen}");
        seen
    };
    let counts = |banner: &str| banner.split(" of ").next().unwrap().to_owned();
    let early =
        first_with("charts", &|charts| charts.contains("LLR over time") && charts.contains("Elo over time"));
    let later = first_with("banner", &|banner| counts(banner) != counts(early["banner"].as_str().unwrap()));
    assert!(later["banner"].as_str().unwrap().starts_with("Running: "), "{later}");
    signal("TERM", tune.0.id());
    assert_eq!(first_with("banner", &|banner| banner.starts_with("Stopped"))["reloads"], false);
}
