//! A few searches to a fixed depth. They come out otherwise if a change to the program touches its search.

use std::time::{Duration, Instant};

use serde::Serialize;

use super::UciProgram;
use super::probe::{PROBE_FEN, opening, started, trial, untimed_search};
use crate::games::referee::{Limit, PlayedMove, Rules};

/// Two level positions, and four in which pieces hang or one side leads. A margin acts only where the eval is about that
/// far from the score, which a shallow search of a level position seldom meets.
const POSITIONS: [&str; 6] = [
    PROBE_FEN,
    "8/pp3pk1/2r1b1p1/3p3p/3P1P1P/2PB2P1/P4K2/4R3 b - - 0 30",
    "r3r1k1/pp3pp1/2n2q1p/3p4/1b1N2b1/2N1P3/PPQ1BPPP/3R1RK1 w - - 0 17",
    "2r3k1/5pp1/p3p2p/1p1nP3/3B1P2/P1P3P1/1r4BP/R2R2K1 b - - 0 27",
    "6k1/1p3pp1/p1n4p/2P5/1P1b1N2/P4NP1/5PKP/8 w - - 0 34",
    "8/2k2p2/1p2p1p1/1P1nP2p/2K4P/5PP1/3R4/8 w - - 0 48",
];
/// The searches go deeper until they have so many nodes together, or take this long.
const ENOUGH_NODES: u64 = 200_000;
const ENOUGH_TIME: Duration = Duration::from_millis(500);
/// Little is pruned in a shallower search, so that is worth a longer wait.
const PRUNING_DEPTH: u32 = 4;
const MAX_DEPTH: u32 = 12;
/// Any engine takes long enough to be timed at some depth up to this.
const MAX_TIMED_DEPTH: u32 = 30;
const CLOCK: &str = "3+0.03";
const FIRST_PATIENCE: Duration = Duration::from_secs(9);
/// A changed search has run away once it takes this much longer than all the usual ones together.
const RUNAWAY_FACTOR: u32 = 2;
const RUNAWAY_SLACK: Duration = Duration::from_secs(2);

#[derive(Serialize)]
pub struct SampleSearch {
    /// `None` if the program ignores depths or searches differently each time, and so is tried on a clock.
    depth: Option<u32>,
    played: Vec<PlayedMove>,
    #[serde(skip)]
    patience: Duration,
}

impl SampleSearch {
    /// `None` if the program finds no move.
    pub fn of(program: &UciProgram) -> Option<Self> {
        let repeats = |sample: &Self| sample.is_changed_in(program) == Some(false);
        let on_clock = Self { depth: None, played: Vec::new(), patience: FIRST_PATIENCE };
        Self::deepest(program).filter(repeats).or_else(|| on_clock.is_changed_in(program).and(Some(on_clock)))
    }

    /// `None` if the program does not count its nodes.
    pub fn nodes_per_second(program: &UciProgram) -> Option<f64> {
        let (mut engine, opening) = (started(program, &[]).ok()?, opening(PROBE_FEN));
        let search = |depth| trial(&mut engine, &opening, Limit::Depth(depth), &Rules::default()).1.ok();
        let mut played = (1..=MAX_TIMED_DEPTH).map_while(search);
        let long = played.find(|it| Duration::from_micros(it.micros) > ENOUGH_TIME)?;
        (long.nodes > 0).then(|| long.nodes as f64 / Duration::from_micros(long.micros).as_secs_f64())
    }

    pub fn repeats(&self) -> bool {
        self.depth.is_some()
    }

    /// `None` if the program fails. Searches on a clock always count as changed.
    pub fn is_changed_in(&self, program: &UciProgram) -> Option<bool> {
        self.is_changed_with(program, &[])
    }

    pub fn is_changed_with(&self, program: &UciProgram, options: &[(String, String)]) -> Option<bool> {
        let limit = self.depth.map(Limit::Depth).or(Limit::parse_clock(CLOCK).ok())?;
        Some(searches(program, options, limit, self.patience)?.0 != self.played)
    }

    fn deepest(program: &UciProgram) -> Option<Self> {
        for depth in 2..=MAX_DEPTH {
            let (played, time) = searches(program, &[], Limit::Depth(depth), FIRST_PATIENCE)?;
            let nodes: u64 = played.iter().map(|it| it.nodes).sum();
            let enough_time = ENOUGH_TIME * if depth < PRUNING_DEPTH { 4 } else { 1 };
            if played.iter().all(|it| it.depth + 1 < depth) {
                break;
            } else if nodes > ENOUGH_NODES || time > enough_time || depth == MAX_DEPTH {
                return Some(Self {
                    depth: Some(depth),
                    played,
                    patience: RUNAWAY_FACTOR * time + RUNAWAY_SLACK,
                });
            }
        }
        None
    }
}

/// With the time that they took in all. `None` unless each gives a legal move within `patience`.
fn searches(
    program: &UciProgram,
    options: &[(String, String)],
    limit: Limit,
    patience: Duration,
) -> Option<(Vec<PlayedMove>, Duration)> {
    let rules = Rules { move_timeout_ms: patience.as_millis() as u64, ..Rules::default() };
    let (mut engine, began) = (started(program, options).ok()?, Instant::now());
    let legal_search = |fen| {
        let opening = opening(fen);
        let played = untimed_search(&mut engine, &opening, limit, &rules)?;
        opening.game().ok()?.position().parse_move(&played.uci).and(Some(played))
    };
    let played = POSITIONS.into_iter().map(legal_search).collect::<Option<_>>()?;
    Some((played, began.elapsed()))
}
