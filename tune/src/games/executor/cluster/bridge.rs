//! The Python process that speaks to Dask for us.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::env;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::io::interrupt;
use crate::run::InputHash;

const SOURCE: &str = include_str!("../../../../assets/bridge.py");
const PYTHON_VARIABLE: &str = "TUNE_PYTHON";
const POLL: Duration = Duration::from_millis(50);
/// How long the bridge may take to tidy up the workers.
const FAREWELL: Duration = Duration::from_secs(3);

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Request<'a> {
    File { hash: &'a str, path: &'a Path },
    Start { tune: &'a str },
    Play { id: u64, game: &'a str },
    Cancel,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Report {
    Threads(usize),
    Played { id: u64, record: String },
    Warning(String),
    Failed(String),
}

pub struct Bridge {
    address: String,
    python: Child,
    reports: Receiver<Report>,
    /// On all workers together; `None` until the scheduler has answered.
    threads: Cell<Option<usize>>,
    games_sent: Cell<u64>,
    files_sent: RefCell<HashSet<String>>,
    temporary_files: RefCell<Vec<NamedTempFile>>,
}

impl Bridge {
    pub fn connect(address: &str) -> Result<Self> {
        let program = env::var_os(PYTHON_VARIABLE).unwrap_or(crate::io::system::PYTHONS[0].into());
        let mut command = Command::new(&program);
        command.args(["-c", SOURCE, address]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut python = command.spawn().with_context(|| {
            format!(
                "--cluster needs Python: cannot start {}; name it in {PYTHON_VARIABLE}",
                program.display()
            )
        })?;
        let lines = BufReader::new(python.stdout.take().expect("stdout is piped")).lines();
        let (sender, reports) = mpsc::channel();
        thread::spawn(move || {
            let mut reports = lines.map_while(Result::ok).filter_map(|line| serde_json::from_str(&line).ok());
            reports.try_for_each(|report| sender.send(report))
        });
        let bridge = Self {
            address: address.to_owned(),
            python,
            reports,
            threads: Cell::new(None),
            games_sent: Cell::new(0),
            files_sent: RefCell::default(),
            temporary_files: RefCell::default(),
        };
        while bridge.threads.get().is_none() {
            interrupt::check()?;
            bridge.poll()?;
        }
        let tune = bridge.send_file(&env::current_exe().context("cannot find the `tune` program")?)?;
        bridge.send(&Request::Start { tune: &tune });
        Ok(bridge)
    }

    pub fn threads(&self) -> usize {
        self.threads.get().unwrap_or(0)
    }

    /// Returns the file's name on the workers. It must stay in place while the bridge lives.
    pub(super) fn send_file(&self, path: &Path) -> Result<String> {
        let hash = InputHash::of(path)?.sha256.with_context(|| format!("{} is no file", path.display()))?;
        if self.files_sent.borrow_mut().insert(hash.clone()) {
            self.send(&Request::File { hash: &hash, path });
        }
        Ok(hash)
    }

    pub(super) fn send_bytes(&self, bytes: &[u8]) -> Result<String> {
        let mut file = NamedTempFile::new().context("cannot create a temporary file")?;
        file.write_all(bytes).context("cannot write a temporary file")?;
        let hash = self.send_file(file.path());
        self.temporary_files.borrow_mut().push(file);
        hash
    }

    /// Returns the number that its record will come back under.
    pub(super) fn send_game(&self, game: &str) -> u64 {
        let id = self.games_sent.replace(self.games_sent.get() + 1);
        self.send(&Request::Play { id, game });
        id
    }

    pub(super) fn cancel_games(&self) {
        self.send(&Request::Cancel);
    }

    /// Waits a moment for a game's number and record.
    pub(super) fn poll(&self) -> Result<Option<(u64, String)>> {
        match self.reports.recv_timeout(POLL) {
            Ok(Report::Played { id, record }) => return Ok(Some((id, record))),
            Ok(Report::Threads(threads)) => self.note_threads(threads),
            Ok(Report::Warning(warning)) => log::warn!("{warning}"),
            Ok(Report::Failed(cause)) if self.games_sent.get() > 0 => {
                bail!(
                    "--cluster {}: {cause}\n  what was played is saved, and --resume continues from there",
                    self.address
                )
            }
            Ok(Report::Failed(cause)) => bail!("--cluster {}: {cause}", self.address),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                bail!(
                    "--cluster {}: Python ended\n  it needs Dask: `pip install distributed`, \
                     or name another Python in {PYTHON_VARIABLE}",
                    self.address
                );
            }
        }
        Ok(None)
    }

    fn note_threads(&self, threads: usize) {
        if self.threads.replace(Some(threads)) != Some(threads) {
            let waiting = if threads == 0 { "; waiting for workers" } else { "" };
            log::info!("Threads in the cluster: {threads}{waiting}");
        }
    }

    /// If the bridge has ended, `poll` says so.
    fn send(&self, request: &Request) {
        if let (Some(mut input), Ok(line)) = (self.python.stdin.as_ref(), serde_json::to_string(request)) {
            let _ = input.write_all((line + "\n").as_bytes());
        }
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        self.python.stdin = None;
        let started = Instant::now();
        while started.elapsed() < FAREWELL && matches!(self.python.try_wait(), Ok(None)) {
            thread::sleep(POLL / 10);
        }
        let _ = self.python.kill();
        let _ = self.python.wait();
    }
}
