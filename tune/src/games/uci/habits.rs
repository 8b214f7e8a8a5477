//! What a few short searches show of a program that nobody has described.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;

use super::probe::{obeys, quiet_opening, trial};
use super::{Launch, UciEngine, UciProgram};
use crate::games::book::Opening;
use crate::games::cancel::Cancel;
use crate::games::referee::{GameEnd, Limit, PlayedMove, Rules, RunningEngine};

const PATIENCE_MS: u64 = 3000;
/// The best move is a promotion, a capture en passant, castling, and the only way out of a check.
const SPECIAL_MOVES: [&str; 4] = [
    "8/5k2/8/8/8/8/p4K2/8 b - - 0 1",
    "8/8/8/8/2pP4/8/k7/7K b - d3 0 1",
    "8/8/8/8/8/8/1r6/R3K2k w Q - 0 1",
    "6k1/5ppp/8/8/8/8/6PP/r5K1 w - - 0 1",
];
const ENDING: &str = "8/pp3pk1/2r1b1p1/3p3p/3P1P1P/2PB2P1/P4K2/4R3 b - - 0 30";
/// A sample search goes deeper until it has so many nodes, or takes this long.
const SAMPLE_NODES: u64 = 150_000;
const SAMPLE_TIME: Duration = Duration::from_millis(300);
/// Little is pruned in a shallower search, so that is worth a longer wait.
const PRUNING_DEPTH: u32 = 4;
const MAX_SAMPLE_DEPTH: u32 = 12;
const SAMPLE_CLOCK: &str = "6+0.06";

/// Fails unless the program speaks UCI.
pub fn greet(program: &UciProgram) -> Result<()> {
    started(program).map(drop)
}

fn started(program: &UciProgram) -> Result<UciEngine> {
    let launch = Launch { name: "trial", program, options: &[], ponders: false };
    let mut engine = UciEngine::start(launch, &Cancel::default())?;
    engine.new_game(&[], false).map(|()| engine)
}

fn start(program: &UciProgram) -> Option<UciEngine> {
    started(program).ok()
}

fn rules(patience_ms: u64) -> Rules {
    Rules { move_timeout_ms: patience_ms, ..Rules::default() }
}

fn opening(fen: &str) -> Opening {
    Opening { fen: Some(fen.into()), moves: String::new(), chess960: false }
}

fn search(engine: &mut UciEngine, opening: &Opening, limit: Limit, patience_ms: u64) -> Option<PlayedMove> {
    let played = trial(engine, opening, limit, &rules(patience_ms)).1.ok()?;
    Some(PlayedMove { micros: 0, ..played })
}

/// What its author may want to know, as clauses.
pub fn habits(program: &UciProgram) -> Vec<String> {
    let limits = [
        (Limit::Nodes(5000), "`go nodes`"),
        (Limit::Depth(2), "`go depth`"),
        (Limit::MoveTime(100), "`go movetime`"),
    ];
    let is_ignored = |limit| {
        start(program).is_some_and(|mut engine| obeys(&mut engine, limit, &rules(PATIENCE_MS)).is_err())
    };
    let ignored: Vec<_> = limits.into_iter().filter(|it| is_ignored(it.0)).map(|it| it.1).collect();
    let limits = (!ignored.is_empty()).then(|| format!("it does not obey {}", ignored.join(" or ")));
    limits.into_iter().chain(illegal_move(program)).chain(forgets(program)).collect()
}

fn illegal_move(program: &UciProgram) -> Option<String> {
    let (mut engine, clock) = (start(program)?, Limit::parse_clock("2+0.05").ok()?);
    for fen in SPECIAL_MOVES {
        let opening = opening(fen);
        match trial(&mut engine, &opening, clock, &rules(PATIENCE_MS)).1 {
            Ok(played) if opening.game().ok()?.position().parse_move(&played.uci).is_none() => {
                return Some(format!("it plays the illegal move {:.10} in {fen}", played.uci));
            }
            Err(fault) if matches!(fault.ending, GameEnd::IllegalMove | GameEnd::Crash) => {
                return Some(format!("it {} in {fen}", fault.detail));
            }
            Ok(_) => {}
            Err(_) => return None,
        }
    }
    None
}

/// A search that is made twice is shorter the second time, unless the hash table was cleared in between.
fn forgets(program: &UciProgram) -> Option<String> {
    const DEPTH: Limit = Limit::Depth(4);
    let mut engine = start(program).filter(|engine| engine.info.find("Hash").is_some())?;
    let first = search(&mut engine, &quiet_opening(), DEPTH, PATIENCE_MS)?.nodes;
    let second = search(&mut engine, &quiet_opening(), DEPTH, PATIENCE_MS)?.nodes;
    (first > 0 && first == second)
        .then(|| "it clears its hash table on every move, and so loses what it searched before".to_owned())
}

/// The searches of a middlegame and an ending. At a depth, a change to the search gives others.
#[derive(Serialize)]
pub struct SampleSearch {
    /// `None` if the program ignores depths or searches differently each time, and so is tried on a clock.
    depth: Option<u32>,
    played: Vec<PlayedMove>,
}

impl SampleSearch {
    /// `None` if the program finds no move.
    pub fn of(program: &UciProgram) -> Option<Self> {
        let repeatable = sample_depth(program).and_then(|depth| {
            let played = sample(program, Limit::Depth(depth))?;
            (sample(program, Limit::Depth(depth))? == played).then_some(Self { depth: Some(depth), played })
        });
        let on_clock = Self { depth: None, played: Vec::new() };
        repeatable.or_else(|| on_clock.is_changed_in(program).and(Some(on_clock)))
    }

    pub fn repeats(&self) -> bool {
        self.depth.is_some()
    }

    /// `None` if the program fails. Searches on a clock always count as changed.
    pub fn is_changed_in(&self, program: &UciProgram) -> Option<bool> {
        let limit = self.depth.map(Limit::Depth).or(Limit::parse_clock(SAMPLE_CLOCK).ok())?;
        Some(sample(program, limit)? != self.played)
    }
}

fn sample_depth(program: &UciProgram) -> Option<u32> {
    let (mut engine, mut depth) = (start(program)?, 1);
    while depth < MAX_SAMPLE_DEPTH {
        depth += 1;
        engine.new_game(&[], false).ok()?;
        let started = Instant::now();
        let played = search(&mut engine, &quiet_opening(), Limit::Depth(depth), 3 * PATIENCE_MS)?;
        if played.depth + 1 < depth {
            return None;
        } else if played.nodes > SAMPLE_NODES
            || started.elapsed() > SAMPLE_TIME * if depth < PRUNING_DEPTH { 4 } else { 1 }
        {
            break;
        }
    }
    Some(depth)
}

fn sample(program: &UciProgram, limit: Limit) -> Option<Vec<PlayedMove>> {
    let mut engine = start(program)?;
    let legal_search = |opening: Opening| {
        let played = search(&mut engine, &opening, limit, 3 * PATIENCE_MS)?;
        opening.game().ok()?.position().parse_move(&played.uci).and(Some(played))
    };
    [quiet_opening(), opening(ENDING)].into_iter().map(legal_search).collect()
}
