//! The UCI front end.
//!
//! This thread only reads. It answers what can't wait, and queues the rest for the session's thread,
//! so that `stop` and `isready` work during a search and no command is lost.

mod bench;
mod command;
mod execute;
mod genfens;
mod go;
mod options;
mod session;
mod start_positions;

use std::fmt::Display;
use std::io::{self, BufRead, Read, Write};
use std::process::ExitCode;
use std::sync::{Arc, Weak, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use self::command::Command;
use self::execute::WAIT_STEP;
use self::session::Session;
use crate::search::{STACK_BYTES, Signals};

/// Far above the longest possible game.
const MAX_LINE_BYTES: u64 = 1 << 20;

const HELP: &str = "\
Temper, a UCI chess engine. Without arguments it speaks UCI; with them it runs one command and exits.

Usage: temper [--tunables] [COMMAND]

  --tunables                   List every search parameter as a UCI option
  bench [DEPTH] [stats]        Search a fixed set of positions; `stats` adds counters
  go perft DEPTH               Count the move sequences from the position
  eval                         Show the terms of the eval
  d                            Show the position
  genfens N seed S book FILE   Print random openings; FILE is EPD, PGN or None

Example: temper bench
Several commands: temper \"position startpos moves e2e4\" eval quit";

/// Runs the engine with the command line's arguments.
pub fn run(mut arguments: Vec<String>) -> ExitCode {
    if arguments.iter().any(|argument| matches!(argument.as_str(), "--help" | "-h")) {
        say(HELP);
        return ExitCode::SUCCESS;
    }
    if arguments.iter().any(|argument| matches!(argument.as_str(), "--version" | "-V")) {
        say(format_args!("temper {}", env!("CARGO_PKG_VERSION")));
        return ExitCode::SUCCESS;
    }
    let show_tunables = arguments.extract_if(.., |argument| argument == "--tunables").count() > 0;
    let (queue, commands) = mpsc::channel();
    let session = thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || Session::new(show_tunables).serve(commands));
    let session = session.expect("a thread for the search");
    let reader = Reader { queue, searches: Vec::new() };
    let is_interactive = arguments.is_empty();
    match arguments.split_last() {
        None => reader.read(stdin_lines()),
        Some((last, commands)) if last == "quit" => reader.read(commands.iter().cloned().map(Ok)),
        Some(_) => reader.read([Ok(arguments.join(" "))].into_iter()),
    }
    match session.join() {
        Ok(refusals) if refusals == 0 || is_interactive => ExitCode::SUCCESS,
        Ok(_) => ExitCode::from(2),
        Err(_) => ExitCode::FAILURE,
    }
}

/// Prints a line at once. A GUI that has gone away is no reason to panic.
fn say(line: impl Display) {
    let _ = io::stdout().write_all(format!("{line}\n").as_bytes());
}

fn notify(message: impl Display) {
    say(format_args!("info string {}", message.to_string().replace("\n  ", "; ").replace('\n', " ")));
}

fn shortened(word: &str) -> String {
    const SHOWN: usize = 40;
    word.chars().take(SHOWN).collect()
}

fn stdin_lines() -> impl Iterator<Item = Result<String, String>> {
    let mut input = io::stdin().lock();
    std::iter::from_fn(move || {
        let mut bytes = Vec::new();
        match input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes).ok()? as u64 {
            0 => None,
            MAX_LINE_BYTES if !bytes.ends_with(b"\n") => {
                input.skip_until(b'\n').ok()?;
                Some(Err(format!("the line is longer than {MAX_LINE_BYTES} bytes")))
            }
            _ => Some(Ok(String::from_utf8_lossy(&bytes).into_owned())),
        }
    })
}

struct Reader {
    queue: mpsc::Sender<Result<Command, String>>,
    /// Those queued or running, each with its `time_without_input`. A finished one has dropped its signals.
    searches: Vec<(Weak<Signals>, Option<Duration>)>,
}

impl Reader {
    fn read(mut self, lines: impl Iterator<Item = Result<String, String>>) {
        for line in lines {
            self.searches.retain(|(signals, _)| signals.strong_count() > 0);
            match line.and_then(|line| Command::parse(&line)) {
                Ok(Command::Quit) => return self.signal_searches(Signals::stop),
                Ok(Command::Stop) => self.signal_searches(Signals::stop),
                Ok(Command::PonderHit) => self.signal_searches(Signals::ponder_hit),
                Ok(Command::IsReady) if self.is_searching() => say("readyok"),
                Err(refusal) if self.is_searching() => notify(format_args!("error: {refusal}")),
                command => {
                    if let Ok(Command::Go(go, signals)) = &command {
                        self.searches.push((Arc::downgrade(signals), go.time_without_input()));
                    }
                    if self.queue.send(command).is_err() {
                        return;
                    }
                }
            }
        }
        // At the end of a script, searches with a limit may finish; nobody is left to stop the others.
        let ended = Instant::now();
        while !self.searches.is_empty() {
            self.searches.retain(|(signals, time_left)| {
                let Some(signals) = signals.upgrade() else { return false };
                if signals.is_pondering() || time_left.is_some_and(|time| ended.elapsed() >= time) {
                    signals.stop();
                }
                time_left.is_some() && !signals.is_stopped()
            });
            thread::sleep(WAIT_STEP);
        }
    }

    fn is_searching(&self) -> bool {
        self.searches
            .iter()
            .any(|(signals, _)| signals.upgrade().is_some_and(|signals| !signals.is_stopped()))
    }

    fn signal_searches(&self, signal: impl Fn(&Signals)) {
        self.searches
            .iter()
            .filter_map(|(signals, _)| signals.upgrade())
            .for_each(|signals| signal(&signals));
    }
}
