//! Asks a built engine for its evals: through the `eval` command of `tune.toml`, or else through UCI.

use std::fs::File;
use std::io::{Read, Write};
use std::ops::Range;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use temper_engine::internal::board::{Color, Position};

use super::config::{CONFIG_FILE, EvalSide};
use super::hook::EVAL_MARK;
use super::scratch::{POLL_INTERVAL, Scratch};
use crate::io::interrupt;
use crate::io::progress::count;

/// The most that a program may print with no eval in it.
const MAX_BYTES_BETWEEN_EVALS: usize = 1 << 20;
/// A program that fails may have this many evals still in its buffer.
const MAX_BUFFERED_EVALS: usize = 8192;
const MAX_EVAL: f32 = 1e9;
/// In a UCI engine's table of terms, the last line with one of these words has the eval.
const TOTAL_WORDS: [&str; 4] = ["eval", "total", "score", "final"];

/// Evals of which three in four are smaller than this count in pawns, if they have fractions.
const MAX_SIZE_IN_PAWNS: f32 = 20.0;
const CENTIPAWNS: f32 = 100.0;

/// What these evals must be multiplied by, so that 1 is about their smallest step.
pub fn unit_of(evals: &[f32]) -> f32 {
    // A mean would not do, as a few won endings may count a hundred pawns each.
    let are_mostly_small =
        4 * evals.iter().filter(|eval| eval.abs() < MAX_SIZE_IN_PAWNS).count() > 3 * evals.len();
    if evals.iter().any(|eval| eval.fract() != 0.0) && are_mostly_small { CENTIPAWNS } else { 1.0 }
}

/// Positions as they are sent, each with whether White is to move.
pub struct Fens(pub Vec<(String, bool)>);

impl Fens {
    pub fn of<'a>(positions: impl IntoIterator<Item = &'a Position>) -> Self {
        Self(positions.into_iter().map(|it| (it.fen(), it.side_to_move() == Color::White)).collect())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Protocol {
    /// FENs go in, and one number a line comes out.
    Plain,
    /// A UCI command prints the eval among other lines.
    Command,
    /// A hook prints the eval after each `position`.
    Hook,
}

/// Takes the evals out of a program's lines.
struct Answers {
    protocol: Protocol,
    evals: Vec<f32>,
    has_greeted: bool,
    /// In UCI: whether the first `readyok` has come, and the best number since the last `readyok` with whether it is a total.
    is_ready: bool,
    candidate: Option<(f32, bool)>,
}

impl Answers {
    fn new(protocol: Protocol) -> Self {
        Self {
            protocol,
            evals: Vec::new(),
            has_greeted: protocol == Protocol::Plain,
            is_ready: false,
            candidate: None,
        }
    }

    fn take(&mut self, line: &str) -> Result<(), String> {
        let number = |word: &str| {
            let word = word.trim_matches(['(', ')', ',', ';']).trim_end_matches("cp");
            let value = word.parse().or_else(|_| word.replacen(',', ".", 1).parse());
            value.ok().filter(|value: &f32| value.abs() <= MAX_EVAL)
        };
        if self.protocol == Protocol::Plain {
            match number(line) {
                Some(eval) => self.evals.push(eval),
                None if self.evals.is_empty() || line.is_empty() => {}
                None => return Err(format!("printed {:?}, which is no eval", format!("{line:.80}"))),
            }
        } else if line.ends_with("uciok") {
            self.has_greeted = true;
        } else if line == "readyok" {
            let candidate = self.candidate.take();
            if std::mem::replace(&mut self.is_ready, true) {
                let lack = match self.protocol {
                    Protocol::Hook => format!("printed no line `{EVAL_MARK} NUMBER` through its [[hook]]"),
                    _ => "gave no number in answer to `eval`".to_owned(),
                };
                self.evals.push(candidate.ok_or(lack)?.0);
            }
        } else if self.protocol == Protocol::Hook {
            let eval = line.split_once(EVAL_MARK).and_then(|(_, eval)| number(eval.trim()));
            self.candidate = eval.map(|eval| (eval, true)).or(self.candidate);
        } else if let Some(eval) = line.split([' ', '\t', ':', '=']).find_map(number) {
            let is_total =
                number(line).is_some() || TOTAL_WORDS.iter().any(|it| line.to_lowercase().contains(it));
            if is_total || self.candidate.is_none_or(|(_, was_total)| !was_total) {
                self.candidate = Some((eval, is_total));
            }
        }
        Ok(())
    }
}

/// How a program failed, and after how many evals.
struct Failure {
    answered: usize,
    cause: String,
    /// Whether the evals before the fault have all been seen.
    is_exact: bool,
}

/// One pass over some positions, in seconds.
pub struct Timing {
    /// `None` after any failure.
    pub evals: Option<Vec<f32>>,
    pub start: f64,
    pub each_position: f64,
}

impl Scratch {
    /// From White's side. A failure is named with its position.
    pub fn evals(&self, fens: &Fens) -> Result<Vec<f32>> {
        let failure = match self.ask(&fens.0)? {
            Ok(evals) => return Ok(evals),
            Err(failure) => failure,
        };
        let (said, last) = (self.last_lines(), fens.0.len() - 1);
        let first = failure.answered.min(last);
        let suspects = first..(first + if failure.is_exact { 1 } else { MAX_BUFFERED_EVALS }).min(last + 1);
        bail!(
            "`{}` {}, after {} of {} evals\n  the position: {}{said}",
            self.config.eval.as_ref().or(self.config.engine.as_ref()).map_or("", String::as_str),
            failure.cause,
            count(failure.answered as u64),
            count(fens.0.len() as u64),
            fens.0[self.culprit(fens, suspects)?].0
        )
    }

    /// The same, after asking again in another order to make sure that each depends on its position alone.
    pub fn steady_evals(&self, fens: &Fens) -> Result<Vec<f32>> {
        let (first, second) = (self.evals(fens)?, self.evals(&Fens(fens.0.iter().rev().cloned().collect()))?);
        let mut both = fens.0.iter().zip(first.iter().zip(second.iter().rev()));
        if let Some(((fen, _), (first, second))) = both.find(|(_, (first, second))| first != second) {
            bail!(
                "the eval differs between calls: it gave White {first}, and then {second}\n  the position: {fen}\n  \
                 turn off any noise, and clear what it keeps from the position before"
            );
        }
        Ok(first)
    }

    /// `None` after any failure.
    pub fn evals_if_sound(&self, fens: &Fens) -> Result<Option<Vec<f32>>> {
        Ok(self.ask(&fens.0)?.ok())
    }

    /// The time of the program's start is taken from a pass over one position.
    pub fn timed_evals(&self, fens: &Fens) -> Result<Timing> {
        let timed = |fens| {
            let started = Instant::now();
            self.ask(fens).map(|evals| (evals.ok(), started.elapsed().as_secs_f64()))
        };
        let ((_, start), (evals, whole)) = (timed(&fens.0[..1])?, timed(&fens.0)?);
        Ok(Timing { evals, start, each_position: (whole - start).max(0.0) / fens.0.len() as f64 })
    }

    /// The first of `suspects` that fails alone, or else the first of all.
    fn culprit(&self, fens: &Fens, suspects: Range<usize>) -> Result<usize> {
        let fails = |range: Range<usize>| anyhow::Ok(self.ask(&fens.0[range])?.is_err());
        let (Range { mut start, mut end }, mut len) = (suspects.clone(), 1);
        // Doubling first, so that a program that always hangs is waited for only once more.
        while start + len < end && !fails(start..start + len)? {
            (start, len) = (start + len, 2 * len);
        }
        end = end.min(start + len);
        while end - start > 1 {
            let middle = start.midpoint(end);
            if fails(start..middle)? { end = middle } else { start = middle }
        }
        Ok(if start == suspects.start || fails(start..end)? { start } else { suspects.start })
    }

    /// The output goes to a file, so that the program never waits for us.
    fn ask(&self, fens: &[(String, bool)]) -> Result<Result<Vec<f32>, Failure>> {
        let config = &self.config;
        ensure!(
            config.eval.is_some() || config.engine.is_some(),
            "{CONFIG_FILE} needs an `eval` or an `engine`"
        );
        let protocol = match (&config.eval, &config.hook[..]) {
            (Some(_), _) => Protocol::Plain,
            (None, []) => Protocol::Command,
            (None, _) => Protocol::Hook,
        };
        let question = format!("\n{}\nisready\n", config.eval_command.as_deref().unwrap_or("eval"));
        let [first, before, after, last] = match protocol {
            Protocol::Plain => ["", "", "\n", ""],
            Protocol::Command => ["isready\n", "position fen ", &question, "quit\n"],
            Protocol::Hook => ["isready\n", "position fen ", "\nisready\n", "quit\n"],
        };
        let lines = fens.iter().flat_map(|(fen, _)| [before, fen, after]);
        let (input, output) = (
            [first].into_iter().chain(lines).chain([last]).collect::<String>(),
            self.dir.with_extension("out"),
        );
        let mut command = config.eval.as_ref().map_or_else(|| self.engine(), |line| Ok(self.shell(line)))?;
        command.stdin(Stdio::piped()).stdout(File::create(&output)?).stderr(File::create(self.log())?);
        let (mut running, mut output) = (self.start(&mut command)?, File::open(output)?);

        let mut unsent = running.child.stdin.take().zip(Some(input));
        if let Some((pipe, _)) = unsent.as_mut().filter(|_| protocol != Protocol::Plain) {
            pipe.write_all(b"uci\n").ok();
        }

        let mut answers = Answers::new(protocol);
        let (mut unread, mut since_eval, mut last_eval) = (Vec::new(), 0, Instant::now());
        let (cause, is_exact) = loop {
            interrupt::check()?;
            // An engine may read `uci` through another buffer than the rest, and would lose whatever came with it.
            if let Some((mut pipe, input)) = unsent.take_if(|_| answers.has_greeted) {
                std::thread::spawn(move || pipe.write_all(input.as_bytes()));
            }
            let status = running.child.try_wait()?;
            let read = (&mut output).take(MAX_BYTES_BETWEEN_EVALS as u64).read_to_end(&mut unread)?;
            let has_ended = status.filter(|_| read == 0);
            let whole = match has_ended {
                Some(status) if status.success() => unread.len(),
                _ => memchr::memrchr(b'\n', &unread).map_or(0, |at| at + 1),
            };
            let known = answers.evals.len();
            let taken =
                String::from_utf8_lossy(&unread[..whole]).lines().try_for_each(|it| answers.take(it.trim()));
            unread.drain(..whole);
            since_eval += read;
            if answers.evals.len() > known {
                (since_eval, last_eval) = (0, Instant::now());
            }
            match (taken, has_ended) {
                _ if answers.evals.len() > fens.len() => {
                    break ("printed more numbers than it got positions".into(), true);
                }
                _ if answers.evals.len() == fens.len() => {
                    let sign = |is_white: bool| {
                        if is_white || config.eval_side == EvalSide::White { 1.0 } else { -1.0 }
                    };
                    return Ok(Ok(answers
                        .evals
                        .iter()
                        .zip(fens)
                        .map(|(eval, fen)| eval * sign(fen.1))
                        .collect()));
                }
                (Err(cause), _) => break (cause, true),
                (_, Some(status)) if status.success() => break ("printed too few lines".into(), false),
                (_, Some(status)) => break (format!("crashed ({status})"), false),
                _ if since_eval > MAX_BYTES_BETWEEN_EVALS => break ("flooded its output".into(), true),
                _ if last_eval.elapsed().as_secs_f64() > config.eval_timeout => {
                    break (format!("hung for the eval_timeout of {} s", config.eval_timeout), false);
                }
                _ if status.is_none() && read < MAX_BYTES_BETWEEN_EVALS => std::thread::sleep(POLL_INTERVAL),
                _ => {}
            }
        };
        Ok(Err(Failure { answered: answers.evals.len(), cause, is_exact }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evals_count_in_pawns_even_if_a_few_are_won_endings() {
        assert_eq!(unit_of(&[0.25, -1.5, 3.0, 0.5, 112.75]), CENTIPAWNS);
        assert_eq!(unit_of(&[12.5, -150.0, 300.0, 5.0, 75.0]), 1.0);
    }

    #[test]
    fn the_eval_is_found_among_an_engines_other_lines() {
        let evals = |protocol, text: &str| {
            let mut answers = Answers::new(protocol);
            text.lines().try_for_each(|line| answers.take(line)).map(|()| answers.evals)
        };
        assert_eq!(evals(Protocol::Plain, "Mine 1.0\n\n-5\n\n+0,25"), Ok(vec![-5.0, 0.25]));
        assert!(evals(Protocol::Plain, "5\nnan").unwrap_err().contains("\"nan\""));
        let uci = "id name Mine 2\nreadyok\n8 r n b\n31\nreadyok\nPawns 3 4\nFinal evaluation: +0.12 (white side)\nphase 9\nreadyok";
        assert_eq!(evals(Protocol::Command, uci), Ok(vec![31.0, 0.12]));
        assert_eq!(evals(Protocol::Command, "readyok\nstatic eval: -34cp\nreadyok"), Ok(vec![-34.0]));
        let hooked = "tune-eval 0\nreadyok\ntune-eval 7\nscore 3\nreadyok";
        assert_eq!(evals(Protocol::Hook, hooked), Ok(vec![7.0]));
        assert!(evals(Protocol::Command, "readyok\nUnknown command: eval\nreadyok").is_err());
    }
}
