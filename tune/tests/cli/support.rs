//! Running `tune` in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// The environment of a test that builds Temper again and again.
pub const QUICK_BUILDS: [(&str, &str); 2] =
    [("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"), ("CARGO_INCREMENTAL", "1")];

/// An empty working folder, outside any checkout.
pub struct Sandbox {
    dir: TempDir,
}

#[derive(Debug)]
pub struct Output {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { dir: tempfile::tempdir().unwrap() }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `tune` with the words of `line`, for tests that need more arguments, stdin or signals.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tune"));
        command.args(line.split_whitespace()).current_dir(self.dir.path());
        command
    }

    pub fn run(&self, line: &str) -> Output {
        Output::of(&mut self.command(line))
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> Output {
        self.run(line).with_status(0)
    }

    /// Runs a command that must succeed, with `--json` added.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.ok(&format!("{line} --json")).json()
    }

    /// Runs a command that must end with `status` and say each of `phrases` on stderr.
    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, phrases: &[&str]) {
        self.run(line).with_status(status).says(phrases);
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        Self::from(command.output().unwrap())
    }

    /// Waits for a process that was started with pipes.
    pub fn awaited(child: Child) -> Self {
        Self::from(child.wait_with_output().unwrap())
    }

    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn with_status(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that each phrase is on stderr.
    #[track_caller]
    pub fn says(&self, phrases: &[&str]) -> &Self {
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no {phrase:?} in:\n{}", self.stderr);
        }
        self
    }

    /// Asserts that each phrase is on stdout.
    #[track_caller]
    pub fn prints(&self, phrases: &[&str]) -> &Self {
        for phrase in phrases {
            assert!(self.stdout.contains(phrase), "no {phrase:?} in:\n{}", self.stdout);
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// A path inside this repository.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// A file of the public test data, such as `books/8moves.epd.zst`. For `#[ignore]`d tests only.
pub fn shared_data(path: &str) -> PathBuf {
    repo("../shared/data").join(path)
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Every file in `dir` or deeper, by its path from there.
pub fn files_below(dir: &Path) -> Vec<PathBuf> {
    let below = |entry: fs::DirEntry| match entry.path().is_dir() {
        true => {
            files_below(&entry.path()).iter().map(|file| Path::new(&entry.file_name()).join(file)).collect()
        }
        false => vec![entry.file_name().into()],
    };
    fs::read_dir(dir).unwrap().map(Result::unwrap).flat_map(below).collect()
}

/// Sends a signal, such as `TERM`, and says whether the process was there.
pub fn signal(name: &str, pid: impl std::fmt::Display) -> bool {
    Output::of(Command::new("sh").args(["-c", &format!("kill -{name} {pid}")])).status == Some(0)
}
