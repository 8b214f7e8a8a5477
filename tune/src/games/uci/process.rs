//! An engine's process, as lines in and lines out, bounded in time and size.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::ControlFlow;
use std::process::{ChildStderr, ChildStdin, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::read_ahead::ReadAhead;
use super::watchdog::{Fate, LAST_LINE, Watchdog};
use crate::games::cancel::Cancel;
use crate::games::referee::{Fault, GameEnd};
use crate::io::system::ProcessGroup;

/// The target under which every line to or from an engine is logged, at the level `Trace`.
pub const TALK_LOG: &str = "uci";

const MIB: usize = 1 << 20;
const MAX_LINE_BYTES: usize = MIB;
/// The most that an engine may print in answer to one command.
const MAX_ANSWER_BYTES: usize = 64 * MIB;
/// How much of each output stream is kept to explain a failure.
const TAIL_BYTES: usize = 400;
const QUIT_GRACE: Duration = Duration::from_millis(500);
/// How long a dead engine's last words may take to come through the pipe.
const LAST_WORDS_MILLIS: usize = 100;

pub struct Process {
    /// For the log: the player and the process id.
    tag: String,
    input: ChildStdin,
    output: BufReader<Box<dyn Read + Send>>,
    line: Vec<u8>,
    output_tail: Tail,
    error_tail: Arc<Mutex<Tail>>,
    error_reader: JoinHandle<()>,
    watchdog: Watchdog,
    /// False from a command until its answer: the engine may then be stuck, and gets no `quit`.
    listening: bool,
}

impl Process {
    pub fn spawn(mut command: Command, name: &str, reads_ahead: bool, cancel: &Cancel) -> io::Result<Self> {
        let (output, writer) = io::pipe()?;
        command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(Stdio::piped());
        let (mut child, group) = ProcessGroup::spawn(&mut command)?;
        let input = child.stdin.take().expect("stdin is piped");
        let errors = child.stderr.take().expect("stderr is piped");
        let error_tail = Arc::new(Mutex::new(Tail::default()));
        let tag = format!("{name} ({})", child.id());
        let (tail, error_tag) = (Arc::clone(&error_tail), tag.clone());
        Ok(Self {
            tag,
            input,
            output: BufReader::new(if reads_ahead {
                Box::new(ReadAhead::new(output))
            } else {
                Box::new(output)
            }),
            line: Vec::new(),
            output_tail: Tail::default(),
            error_tail,
            error_reader: thread::spawn(move || drain(errors, &tail, &error_tag)),
            watchdog: Watchdog::start(child, group, writer, cancel.clone()),
            listening: true,
        })
    }

    /// Sends `commands` that get no answer yet. An engine that won't take them within `patience` is ended.
    pub fn tell(&mut self, commands: &str, patience: Duration) {
        self.watchdog.allow(patience);
        let _ = self.write(commands);
        self.watchdog.relax();
    }

    fn write(&mut self, commands: &str) -> io::Result<()> {
        log_lines(&self.tag, "<-", commands);
        self.input.write_all(commands.as_bytes())
    }

    /// Sends `commands`, and hands each line that comes back to `on_line` until that breaks.
    /// After an error the process is of no further use.
    pub fn ask<T>(
        &mut self,
        commands: &str,
        patience: Duration,
        mut on_line: impl FnMut(&str) -> ControlFlow<T>,
    ) -> Result<T, Fault> {
        self.listening = false;
        self.watchdog.allow(patience);
        // If this fails the engine is dead or deaf; reading on tells which, with its last words.
        let _ = self.write(commands);
        let mut received = 0;
        loop {
            self.line.clear();
            let read = (&mut self.output).take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut self.line);
            let text = String::from_utf8_lossy(&self.line);
            if read.unwrap_or(0) == 0 || text.trim() == LAST_LINE {
                return Err(self.explain_end(patience));
            }
            received += self.line.len();
            if self.line.len() == MAX_LINE_BYTES || received > MAX_ANSWER_BYTES {
                let (line, answer) = (MAX_LINE_BYTES / MIB, MAX_ANSWER_BYTES / MIB);
                let detail =
                    format!("flooded its output (over {line} MiB in a line or {answer} MiB in an answer)");
                return Err(Fault::new(GameEnd::Flood, detail));
            }
            log_lines(&self.tag, "->", &text);
            self.output_tail.push(&self.line);
            if let ControlFlow::Break(answer) = on_line(text.trim()) {
                self.watchdog.relax();
                self.listening = true;
                return Ok(answer);
            }
        }
    }

    fn explain_end(&self, patience: Duration) -> Fault {
        self.watchdog.await_exit(Duration::ZERO);
        let (ending, cause) = match self.watchdog.fate() {
            Some(Fate::Exited(status)) => (GameEnd::Crash, format!("ended ({status})")),
            Some(Fate::TimedOut) => {
                (GameEnd::Hang, format!("gave no answer in {:.1} s", patience.as_secs_f64()))
            }
            Some(Fate::Cancelled) | None => return Fault::new(GameEnd::Crash, "was interrupted"),
        };
        Fault::new(ending, format!("{cause}; {}", self.last_words()))
    }

    fn last_words(&self) -> String {
        for _ in (0..LAST_WORDS_MILLIS).take_while(|_| !self.error_reader.is_finished()) {
            thread::sleep(Duration::from_millis(1));
        }
        let errors = self.error_tail.lock().map(|tail| tail.text()).unwrap_or_default();
        match (self.output_tail.text().as_str(), errors.as_str()) {
            ("", "") => "it printed nothing".into(),
            (output, "") => format!("its last output: {output:?}"),
            ("", errors) => format!("its last output, on stderr: {errors:?}"),
            (output, errors) => format!("its last output: {output:?}, and on stderr: {errors:?}"),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Armed, in case the engine has let its input fill up and the write blocks.
        self.watchdog.allow(QUIT_GRACE);
        let asked = self.listening && self.write("quit\n").is_ok();
        self.watchdog.await_exit(if asked { QUIT_GRACE } else { Duration::ZERO });
    }
}

fn log_lines(tag: &str, direction: &str, text: &str) {
    if log::log_enabled!(target: TALK_LOG, log::Level::Trace) {
        text.lines().for_each(|line| log::trace!(target: TALK_LOG, "{tag} {direction} {line}"));
    }
}

/// Reads stderr for as long as it is open, so that the engine never blocks on it.
fn drain(mut errors: ChildStderr, tail: &Mutex<Tail>, tag: &str) {
    let mut buffer = [0; 8192];
    while let (Ok(count @ 1..), Ok(mut tail)) = (errors.read(&mut buffer), tail.lock()) {
        tail.push(&buffer[..count]);
        log_lines(tag, "stderr", &String::from_utf8_lossy(&buffer[..count]));
    }
}

/// The last few lines of a stream.
#[derive(Default)]
struct Tail(VecDeque<u8>);

impl Tail {
    fn push(&mut self, bytes: &[u8]) {
        self.0.extend(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        self.0.drain(..self.0.len().saturating_sub(TAIL_BYTES));
    }

    fn text(&self) -> String {
        let bytes: Vec<u8> = self.0.iter().copied().collect();
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim();
        // A full buffer starts in mid-line.
        let whole_lines = text.split_once('\n').filter(|_| bytes.len() == TAIL_BYTES);
        whole_lines.map_or(text, |(_, rest)| rest).to_owned()
    }
}
