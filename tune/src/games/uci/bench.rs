//! An engine's `bench`: a fixed set of searches, whose count of nodes changes whenever the search does.

use std::ops::ControlFlow::Continue;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::UciProgram;
use super::process::Process;
use crate::games::cancel::Cancel;
use crate::games::referee::GameEnd;
use crate::io::interrupt;

/// OpenBench allows a minute, on faster machines than many.
const PATIENCE: Duration = Duration::from_secs(180);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bench {
    pub nodes: u64,
    pub nodes_per_second: f64,
}

impl Bench {
    /// It is asked for as an argument, or else as a command. `None` if the program has neither.
    pub fn of(program: &UciProgram) -> Result<Option<Self>> {
        for (argument, commands) in [(Some("bench"), "quit\n"), (None, "bench\nquit\n")] {
            let (mut command, started) = (program.command(), Instant::now());
            command.args(argument);
            let mut process = Process::spawn(command, "bench", false, &Cancel::default())
                .with_context(|| format!("cannot start {}", program.path.display()))?;
            let (mut nodes, mut speed) = (None, None);
            let ended = process.ask::<()>(commands, PATIENCE, |line| {
                let [new_nodes, new_speed] = figures_in(line);
                (nodes, speed) = (new_nodes.or(nodes), new_speed.or(speed));
                Continue(())
            });
            interrupt::check()?;
            if let Err(fault) = ended {
                ensure!(fault.ending == GameEnd::Crash, "in its bench, the engine {fault}");
            }
            if let Some(nodes) = nodes {
                let by_our_watch = nodes as f64 / started.elapsed().as_secs_f64();
                let nodes_per_second = speed.filter(|&it| it > 0).map_or(by_our_watch, |it| it as f64);
                return Ok(Some(Self { nodes, nodes_per_second }));
            }
        }
        Ok(None)
    }
}

/// The nodes and the nodes a second. Each number follows its word if the line ends in a number, and else comes first.
fn figures_in(line: &str) -> [Option<u64>; 2] {
    let line = line
        .to_lowercase()
        .replace(',', "")
        .replace("nodes/second", "nps")
        .replace("nodes searched", "nodes");
    let words: Vec<_> = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_of_one_search = words.first() == Some(&"info") && words.get(1) != Some(&"string");
    let number_at =
        usize::from(words.last().is_some_and(|word| word.starts_with(|c: char| c.is_ascii_digit())));
    ["nodes", "nps"].map(|label| {
        let labelled = words.windows(2).filter(|two| two[1 - number_at] == label && !is_of_one_search);
        labelled.filter_map(|two| two[number_at].parse().ok()).next_back()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_may_stand_on_either_side_of_its_word() {
        for (line, figures) in [
            ("1234567 nodes 2500000 nps", [Some(1234567), Some(2500000)]),
            ("bench depth 13 nodes 77 nps 99", [Some(77), Some(99)]),
            ("Nodes searched  : 1,234", [Some(1234), None]),
            ("Nodes/second    : 55", [None, Some(55)]),
            ("info depth 3 nodes 10 nps 20", [None, None]),
        ] {
            assert_eq!(figures_in(line), figures, "{line}");
        }
    }
}
