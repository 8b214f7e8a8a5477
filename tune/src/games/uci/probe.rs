//! Trial searches that show, before any game, whether a UCI program obeys its limit, and what its scores mean.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail};

use super::engine::limit_words;
use super::{DIALS_VARIABLE, EngineInfo, Launch, ScoreMeaning, UciEngine, UciProgram};
use crate::formats::plain_positions::knight_odds;
use crate::games::book::Opening;
use crate::games::cancel::Cancel;
use crate::games::referee::{Clock, Fault, GameEnd, Limit, PlayedMove, Rules, RunningEngine, Turn};
use crate::io::progress::count;

/// Quiet, with many fair moves, and in no opening book.
pub(super) const PROBE_FEN: &str = "r2q1rk1/1p1nbpp1/p2pbn1p/4p3/P3P3/1NN1BP1P/1PPQB1P1/R4R1K w - - 0 15";
/// Enough nodes to tell a search from none, and few enough to take no time.
const PROBE_NODES: (u64, u64) = (1000, 20_000);
const MAX_PROBE_DEPTH: u32 = 4;
const MAX_PROBE_MILLIS: u64 = 100;
const LONGEST_PROBE_CLOCK: &str = "2+0.02";
const MAX_PROBE_TIMEOUT_MS: u64 = 20_000;
/// A soft limit, or a count from the last whole iteration, stays within this factor.
const NODE_FACTOR: u64 = 10;
/// Old engines look at their limit only once in this many nodes.
const NODE_SLACK: u64 = 50_000;
/// Beyond this factor an engine plays, with a warning: its nodes are not comparable to another's.
const NOTABLE_NODE_FACTOR: u64 = 4;
const DEPTH_SLACK: u32 = 2;
const PRINT_DEPTH: u32 = 3;
const PRINT_CLOCK: &str = "10";

/// Starts the program with its options, and refuses it if it does not obey `limit`.
pub fn check(launch: Launch, limit: Limit, rules: &Rules, chess960: bool) -> Result<EngineInfo> {
    let mut engine = UciEngine::start(launch, &Cancel::default())?;
    if chess960 {
        engine.new_game(&[], true)?;
    }
    engine.new_game(&[], false)?;
    let (limit, info) = (short_form(limit), engine.info.clone());
    // A clock enforces itself.
    if limit.parts().clock.is_some() || obeys(&mut engine, limit, rules)? {
        remembered_meaning(launch, limit, rules, || Ok(engine))?;
    }
    Ok(info)
}

fn short_form(limit: Limit) -> Limit {
    match limit.parts().limits().next() {
        Some(Limit::Nodes(nodes)) => Limit::Nodes(nodes.clamp(PROBE_NODES.0, PROBE_NODES.1)),
        Some(Limit::Depth(depth)) => Limit::Depth(depth.min(MAX_PROBE_DEPTH)),
        Some(Limit::MoveTime(millis)) => Limit::MoveTime(millis.min(MAX_PROBE_MILLIS)),
        // An engine that keeps a reserve may find no move in less time than its games give it.
        _ => {
            let longest = Limit::parse_clock(LONGEST_PROBE_CLOCK).expect("the time control is valid");
            let is_shorter = limit
                .seconds_per_game()
                .zip(longest.seconds_per_game())
                .is_some_and(|(own, most)| own < most);
            if is_shorter { limit } else { longest }
        }
    }
}

/// Fails if the engine breaks the limit. It is false after any other fault.
pub(super) fn obeys(engine: &mut UciEngine, limit: Limit, rules: &Rules) -> Result<bool> {
    let (command, answer) = trial(engine, &quiet_opening(), limit, rules);
    let has_answered = answer.is_ok();
    let name = &engine.info.name;
    let complaint = match answer {
        Ok(played) => judge(limit, &played, name),
        Err(fault) if matches!(fault.ending, GameEnd::Hang | GameEnd::TimeLoss) => Some(fault.detail),
        // Other faults say nothing about the limit. In a game they are forfeits.
        Err(_) => None,
    };
    if let Some(complaint) = complaint {
        bail!(
            "it does not obey its limit: on \"{command}\", {name} {complaint}\n  \
             play it on the clock, with --tc 8+0.08, or @tc=8+0.08 for this player alone"
        );
    }
    Ok(has_answered)
}

/// The program is tried on plain positions in a process of its own, unless [`check`] has done so.
pub fn score_meaning(launch: Launch, limit: Limit, cancel: &Cancel) -> Result<ScoreMeaning> {
    remembered_meaning(launch, short_form(limit), &Rules::default(), || {
        let mut engine = UciEngine::start(launch, cancel)?;
        engine.new_game(&[], false).map(|()| engine)
    })
}

/// Each program is tried once with each set of options, however many threads start it.
fn remembered_meaning(
    launch: Launch,
    limit: Limit,
    rules: &Rules,
    start: impl FnOnce() -> Result<UciEngine>,
) -> Result<ScoreMeaning> {
    static KNOWN: Mutex<BTreeMap<String, ScoreMeaning>> = Mutex::new(BTreeMap::new());
    let Launch { name, program, options, .. } = launch;
    let variables: Vec<_> = program.variables.iter().filter(|(name, _)| name != DIALS_VARIABLE).collect();
    let key =
        format!("{:?}", (&program.path, &program.sha256, &program.source, &program.args, variables, options));
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&meaning) = known.get(&key) {
        return Ok(meaning);
    }
    let meaning = meaning_of(&mut start()?, limit, rules);
    // The versions of one source are many, and all alike in this.
    if meaning != ScoreMeaning::STANDARD
        && !(program.source.is_some() && known.values().any(|&it| it == meaning))
    {
        log::info!("note: {name} {meaning}");
    }
    Ok(*known.entry(key).or_insert(meaning))
}

pub(super) fn meaning_of(engine: &mut UciEngine, limit: Limit, rules: &Rules) -> ScoreMeaning {
    let mut answers = Vec::new();
    for plain in knight_odds() {
        match trial(engine, &Opening::new(&plain.position, &[]), limit, rules).1 {
            Ok(played) if !is_far_past(limit, &played) => answers.push((plain, played.score)),
            // A fault says nothing about the scores. In a game it is a forfeit.
            _ => return ScoreMeaning::STANDARD,
        }
    }
    ScoreMeaning::of(&answers)
}

/// What one short search gives. A program that has lost its network or its library gives another.
#[derive(PartialEq)]
pub struct SearchPrint(PlayedMove);

impl SearchPrint {
    /// `None` if the program does not start, or finds no move.
    pub fn of(program: &UciProgram, options: &[(String, String)]) -> Option<Self> {
        // The clock ends the search of an engine that ignores depths.
        let limit = Limit::Depth(PRINT_DEPTH).and(Limit::parse_clock(PRINT_CLOCK).ok()?)?;
        untimed_search(&mut started(program, options).ok()?, &quiet_opening(), limit, &Rules::default())
            .map(Self)
    }

    /// Whether a `copy` fails or searches otherwise, and does so again. Searches that don't repeat show only a failure.
    pub fn differ(original: impl Fn() -> Option<Self>, copy: impl Fn() -> Option<Self>) -> bool {
        let Some(expected) = original() else { return false };
        match copy() {
            Some(found) if found == expected => false,
            None => copy().is_none(),
            found => copy() == found && original() == Some(expected),
        }
    }
}

/// Ready for a first search.
pub(super) fn started(program: &UciProgram, options: &[(String, String)]) -> Result<UciEngine> {
    let launch = Launch { name: "trial", program, options, ponders: false };
    let mut engine = UciEngine::start(launch, &Cancel::default())?;
    engine.new_game(&[], false).map(|()| engine)
}

pub(super) fn opening(fen: &str) -> Opening {
    Opening { fen: Some(fen.into()), moves: String::new(), chess960: false }
}

pub(super) fn quiet_opening() -> Opening {
    opening(PROBE_FEN)
}

/// The answer without its time, so that equal searches compare equal.
pub(super) fn untimed_search(
    engine: &mut UciEngine,
    opening: &Opening,
    limit: Limit,
    rules: &Rules,
) -> Option<PlayedMove> {
    trial(engine, opening, limit, rules).1.ok().map(|played| PlayedMove { micros: 0, ..played })
}

/// The `go` command for `limit`, and the answer to it.
pub(super) fn trial(
    engine: &mut UciEngine,
    opening: &Opening,
    limit: Limit,
    rules: &Rules,
) -> (String, Result<PlayedMove, Fault>) {
    let game = opening.game().expect("the probe is a position");
    let clock = Clock::new(
        limit,
        &Rules { move_timeout_ms: rules.move_timeout_ms.min(MAX_PROBE_TIMEOUT_MS), ..rules.clone() },
    );
    let turn = Turn::alone(&game, opening, &clock);
    (format!("go{}", limit_words(&turn)), engine.think_until(&turn, |so_far| is_far_past(limit, so_far)))
}

fn is_far_past(limit: Limit, played: &PlayedMove) -> bool {
    match limit {
        Limit::Nodes(nodes) => played.nodes > nodes * NODE_FACTOR + NODE_SLACK,
        Limit::Depth(depth) => played.depth > depth + DEPTH_SLACK,
        _ => false,
    }
}

/// How the search broke the limit, if it did.
fn judge(limit: Limit, played: &PlayedMove, name: &str) -> Option<String> {
    let reached = format!("depth {} and {} nodes", played.depth, count(played.nodes));
    if is_far_past(limit, played) {
        return Some(format!("searched on to {reached}"));
    }
    let Limit::Nodes(nodes) = limit else { return None };
    if played.nodes == 0 {
        log::info!("note: {name} reports no node counts, so its node limit cannot be checked");
    } else if played.nodes * NODE_FACTOR < nodes {
        return Some(format!("stopped at {reached}"));
    } else if played.nodes > nodes * NOTABLE_NODE_FACTOR {
        log::warn!("asked for {limit}, {name} searched {}; --tc would be fairer", count(played.nodes));
    }
    None
}
