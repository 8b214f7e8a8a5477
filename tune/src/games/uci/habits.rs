//! What a few short searches show of a program that nobody has described.

use anyhow::Result;

use super::probe::{meaning_of, obeys, opening, quiet_opening, started, trial, untimed_search};
use super::{EngineInfo, ScoreMeaning, UciProgram};
use crate::games::referee::{GameEnd, Limit, Rules};

const PATIENCE_MS: u64 = 3000;
/// The best move is a promotion, a capture en passant, castling, and the only way out of a check.
const SPECIAL_MOVES: [&str; 4] = [
    "8/5k2/8/8/8/8/p4K2/8 b - - 0 1",
    "8/8/8/8/2pP4/8/k7/7K b - d3 0 1",
    "8/8/8/8/8/8/1r6/R3K2k w Q - 0 1",
    "6k1/5ppp/8/8/8/8/6PP/r5K1 w - - 0 1",
];

/// Its name and options. Fails unless the program speaks UCI.
pub fn declared(program: &UciProgram) -> Result<EngineInfo> {
    Ok(started(program, &[])?.info)
}

/// Whether it moves, but has no scores that show who is a knight up.
pub fn is_blind_to_material(program: &UciProgram) -> Result<bool> {
    Ok(meaning_of(&mut started(program, &[])?, short_clock(), &rules()) == ScoreMeaning::Senseless)
}

fn short_clock() -> Limit {
    Limit::parse_clock("2+0.05").expect("the time control is valid")
}

fn rules() -> Rules {
    Rules { move_timeout_ms: PATIENCE_MS, ..Rules::default() }
}

/// What its author may want to know, as clauses.
pub fn habits(program: &UciProgram) -> Vec<String> {
    let limits = [
        (Limit::Nodes(5000), "`go nodes`"),
        (Limit::Depth(2), "`go depth`"),
        (Limit::MoveTime(100), "`go movetime`"),
    ];
    let is_ignored =
        |limit| started(program, &[]).is_ok_and(|mut engine| obeys(&mut engine, limit, &rules()).is_err());
    let ignored: Vec<_> = limits.into_iter().filter(|it| is_ignored(it.0)).map(|it| it.1).collect();
    let limits = (!ignored.is_empty())
        .then(|| format!("it does not obey {}, or takes seconds to", ignored.join(" or ")));
    limits.into_iter().chain(illegal_move(program)).chain(forgets(program)).collect()
}

fn illegal_move(program: &UciProgram) -> Option<String> {
    let (mut engine, clock) = (started(program, &[]).ok()?, short_clock());
    for fen in SPECIAL_MOVES {
        let opening = opening(fen);
        match trial(&mut engine, &opening, clock, &rules()).1 {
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
    const SMALLEST_BATCH: u64 = 256;
    let mut engine = started(program, &[]).ok().filter(|engine| engine.info.find("Hash").is_some())?;
    let first = untimed_search(&mut engine, &quiet_opening(), DEPTH, &rules())?.nodes;
    let second = untimed_search(&mut engine, &quiet_opening(), DEPTH, &rules())?.nodes;
    // Some engines count their nodes in batches, and then show the same for searches of about the same size.
    (!first.is_multiple_of(SMALLEST_BATCH) && first == second)
        .then(|| "it clears its hash table on every move, and so loses what it searched before".to_owned())
}
