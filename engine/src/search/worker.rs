//! One thread's search: its state, and the steps that all kinds of node share.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use arrayvec::ArrayVec;

use super::history::{Context, PieceTo};
use super::score::MAX_EVAL;
use super::statistics::Observer;
use super::table::TranspositionTable;
use super::thread_state::{LOG_TABLE_LEN, ThreadState};
use super::threats::Threats;
use super::time::TimeBudget;
use super::{Limits, MAX_PLY, Signals, UNIT};
use crate::board::zobrist::BLACK_TO_MOVE;
use crate::board::{Bitboard, ExchangeValues, Game, Move, Position};
use crate::eval::evaluate;
use crate::nnue::is_for_network;
use crate::params::Params;
use crate::tablebase::Tablebase;

/// The clock and the other threads are consulted this often.
const NODES_PER_POLL: u64 = 512;
/// Empty frames before the root, so that looking back needs no test.
const LOOK_BACK: usize = 6;
const FRAMES: usize = (LOOK_BACK + MAX_PLY + 2).next_power_of_two();
/// No position further back can repeat before the fifty-move rule applies.
const REPEATABLE_PLIES: usize = 100;

/// What one ply of the current line leaves for its neighbours.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// Corrected; `None` in check.
    pub(super) eval: Option<i32>,
    /// How far that is from the raw eval: a sign of a position that the eval misjudges.
    pub(super) correction: i32,
    /// The move being searched from here; `None` for a null move.
    pub(super) mv: Option<Move>,
    pub(super) piece_to: PieceTo,
    pub(super) is_quiet: bool,
    /// By how many plies that move is reduced.
    pub(super) reduction: i32,
    /// What that move adds to the margin of reverse futility at the next ply.
    pub(super) rfp_shift: i32,
    /// By the opponent. Known only once the node tries its moves.
    pub(super) attacked: Bitboard,
    pub(super) killer: Option<Move>,
    pub(super) double_extensions: i32,
    /// How many nodes at this ply have failed high since their grandparent began.
    pub(super) cutoffs: i32,
    /// No repetition reaches back past a null move.
    pub(super) plies_since_null: usize,
}

const EMPTY_FRAME: Frame = Frame {
    eval: None,
    correction: 0,
    mv: None,
    piece_to: PieceTo::NONE,
    is_quiet: false,
    reduction: 0,
    rfp_shift: 0,
    attacked: Bitboard::EMPTY,
    killer: None,
    double_extensions: 0,
    cutoffs: 0,
    plies_since_null: REPEATABLE_PLIES,
};

/// What all threads of one search share.
pub(super) struct Shared<'a> {
    pub(super) game: &'a Game,
    pub(super) root_moves: &'a [Move],
    pub(super) table: &'a TranspositionTable,
    /// `None` also where the root's moves were already chosen by the tables.
    pub(super) tablebase: Option<&'a Tablebase>,
    /// 1, 0 or -1, if the tables know the root.
    pub(super) root_outcome: Option<i32>,
    pub(super) limits: &'a Limits,
    pub(super) budget: TimeBudget,
    pub(super) signals: &'a Signals,
    pub(super) contempt: i32,
    pub(super) lines_wanted: usize,
    pub(super) nodes: AtomicU64,
    pub(super) tablebase_hits: AtomicU64,
    pub(super) finished: AtomicBool,
}

pub(super) struct Worker<'a, P, O> {
    pub(super) params: &'a P,
    pub(super) observer: O,
    pub(super) shared: &'a Shared<'a>,
    pub(super) table: &'a TranspositionTable,
    pub(super) state: &'a mut ThreadState,
    frames: [Frame; FRAMES],
    /// The keys of the positions before the current one, in the game and in the searched line.
    keys: ArrayVec<u64, { REPEATABLE_PLIES + MAX_PLY + 1 }>,
    pub(super) nodes: u64,
    nodes_reported: u64,
    next_poll: u64,
    pub(super) stopped: bool,
    pub(super) root_depth: i32,
    pub(super) selective_depth: usize,
    /// While a null move's cutoff is being verified, plies before this may not pass.
    pub(super) null_move_min_ply: usize,
    /// Set during a search that only gathers statistics, which must leave nothing behind.
    probing: bool,
}

#[inline(always)]
pub(super) fn exchange_values(params: &impl Params) -> ExchangeValues {
    [params.see_pawn(), params.see_knight(), params.see_bishop(), params.see_rook(), params.see_queen(), 0]
}

impl<'a, P: Params, O: Observer> Worker<'a, P, O> {
    pub(super) fn new(
        params: &'a P,
        observer: O,
        shared: &'a Shared<'a>,
        state: &'a mut ThreadState,
    ) -> Self {
        let earlier = shared.game.earlier_keys();
        Self {
            params,
            observer,
            shared,
            table: shared.table,
            state,
            frames: [EMPTY_FRAME; FRAMES],
            keys: earlier[earlier.len().saturating_sub(REPEATABLE_PLIES)..].iter().copied().collect(),
            nodes: 0,
            nodes_reported: 0,
            next_poll: shared.limits.nodes.map_or(NODES_PER_POLL, |limit| limit.min(NODES_PER_POLL)),
            stopped: false,
            root_depth: 0,
            selective_depth: 0,
            null_move_min_ply: 0,
            probing: false,
        }
    }

    #[inline(always)]
    pub(super) fn frame(&mut self, ply: usize) -> &mut Frame {
        &mut self.frames[(LOOK_BACK + ply) % FRAMES]
    }

    #[inline(always)]
    pub(super) fn before(&self, ply: usize, plies_back: usize) -> &Frame {
        &self.frames[(LOOK_BACK + ply - plies_back) % FRAMES]
    }

    #[inline(always)]
    pub(super) fn context(&self, ply: usize) -> Context {
        let made = |plies_back| self.before(ply, plies_back).piece_to;
        let earlier = [made(1), made(2), made(4), made(6)];
        Context { earlier, attacked: self.before(ply, 0).attacked }
    }

    /// It must be called before this ply's quiet moves are ordered.
    #[inline(always)]
    pub(super) fn threats(&mut self, position: &Position, ply: usize) -> Threats {
        let threats = Threats::new(position, self.before(ply, 1).attacked);
        self.frame(ply).attacked = threats.enemy.any;
        threats
    }

    /// The natural logarithm, in multiples of `1 / UNIT`.
    #[inline(always)]
    pub(super) fn log(&self, number: i32) -> i32 {
        self.state.logs[(number as usize).min(LOG_TABLE_LEN - 1)]
    }

    /// The earlier this is called before `enter`, the less the child waits for its table entry.
    #[inline(always)]
    pub(super) fn prefetch_entry(&self, position: &Position, mv: Move) {
        self.table.prefetch(position.likely_key_after(mv));
    }

    /// Makes a move, or passes, in a copy of the position. `leave` must follow.
    #[inline(always)]
    pub(super) fn enter(&mut self, child: &mut Position, ply: usize, mv: Option<Move>) {
        self.nodes += u64::from(!self.stopped);
        self.keys.push(child.key());
        let plies_since_null = self.frame(ply).plies_since_null;
        self.frame(ply + 1).plies_since_null = if mv.is_some() { plies_since_null + 1 } else { 0 };
        let frame = self.frame(ply);
        frame.mv = mv;
        if let Some(mv) = mv {
            (frame.piece_to, frame.is_quiet) = (PieceTo::of(child, mv), !child.is_noisy(mv));
            child.make(mv);
            if self.state.accumulators.is_none() {
                self.state.tables.pawn_cache.prefetch(child);
            }
            self.state.tables.corrections.prefetch(child, self.context(ply + 1), self.params);
        } else {
            (frame.piece_to, frame.is_quiet) = (PieceTo::NONE, false);
            child.make_null();
            self.table.prefetch(child.key());
        }
    }

    #[inline(always)]
    pub(super) fn leave(&mut self) {
        self.keys.pop();
    }

    #[inline(always)]
    pub(super) fn must_stop(&mut self) -> bool {
        if self.nodes >= self.next_poll && !self.is_probing() {
            self.poll();
        }
        self.stopped
    }

    #[cold]
    fn poll(&mut self) {
        let (total, shared) = (self.total_nodes(), self.shared);
        let nodes_left = shared.limits.nodes.map_or(u64::MAX, |limit| limit.saturating_sub(total));
        let is_late = || shared.budget.hard.is_some_and(|hard| shared.signals.started.elapsed() >= hard);
        self.stopped |= nodes_left == 0
            || shared.signals.is_stopped()
            || shared.finished.load(Relaxed)
            || !shared.signals.is_pondering() && is_late();
        self.next_poll = self.nodes + nodes_left.min(NODES_PER_POLL);
    }

    /// The nodes of all threads, as far as they have reported.
    pub(super) fn total_nodes(&mut self) -> u64 {
        let fresh = self.nodes - std::mem::replace(&mut self.nodes_reported, self.nodes);
        self.shared.nodes.fetch_add(fresh, Relaxed) + fresh
    }

    #[inline(always)]
    pub(super) fn is_probing(&self) -> bool {
        O::PROBES_NEAR_MISSES && self.probing
    }

    /// Runs a search that leaves no mark on the rest of the tree.
    pub(super) fn probe(&mut self, search: impl FnOnce(&mut Self) -> i32) -> i32 {
        let saved = (self.frames, self.nodes, self.selective_depth);
        self.probing = true;
        let score = search(self);
        self.probing = false;
        (self.frames, self.nodes, self.selective_depth) = saved;
        score
    }

    /// One repetition inside the tree counts, since a side that can force it once can force it again.
    /// So does a return to the root, or a winning side would put off its win for the extensions that checks bring.
    #[inline(always)]
    pub(super) fn is_draw(&self, position: &Position, ply: usize) -> bool {
        let reach = self.repeatable_plies(position, ply);
        let (mut back, mut seen_in_game) = (4, false);
        while back <= reach {
            if self.keys[self.keys.len() - back] == position.key() {
                if back <= ply || seen_in_game {
                    return true;
                }
                seen_in_game = true;
            }
            back += 2;
        }
        position.has_insufficient_material() || position.is_fifty_move_draw()
    }

    #[inline(always)]
    fn repeatable_plies(&self, position: &Position, ply: usize) -> usize {
        usize::from(position.halfmove_clock()).min(self.before(ply, 0).plies_since_null).min(self.keys.len())
    }

    /// Whether a move leads back to a position of the searched line, so that the mover has at least a draw.
    #[inline(always)]
    pub(super) fn can_repeat(&self, position: &Position, ply: usize) -> bool {
        let reach = self.repeatable_plies(position, ply).min(ply);
        if reach < 3 {
            return false;
        }
        let key = |back: usize| self.keys[self.keys.len() - back];
        // The opponent's moves since then must cancel out.
        let mut moved = position.key() ^ key(1) ^ BLACK_TO_MOVE;
        (3..=reach).step_by(2).any(|back| {
            moved ^= key(back - 1) ^ key(back) ^ BLACK_TO_MOVE;
            moved == 0 && position.has_quiet_move_to(key(back))
        })
    }

    #[inline(always)]
    pub(super) fn draw_score(&self, ply: usize) -> i32 {
        if ply.is_multiple_of(2) { -self.shared.contempt } else { self.shared.contempt }
    }

    #[inline(always)]
    pub(super) fn raw_eval(&mut self, position: &Position, ply: usize) -> i32 {
        let eval = match &mut self.state.accumulators {
            Some(accumulators) if is_for_network(position) => accumulators.evaluate(position, ply),
            _ => evaluate(position, self.params, &mut self.state.tables.pawn_cache),
        };
        eval.clamp(-MAX_EVAL, MAX_EVAL)
    }

    /// Adds what the table can't hold: the fifty-move clock, and what this search has learnt.
    #[inline(always)]
    pub(super) fn corrected(&self, position: &Position, ply: usize, raw_eval: i32) -> i32 {
        const FULL_CLOCK: i32 = REPEATABLE_PLIES as i32;
        let damping =
            i32::from(position.halfmove_clock()).min(FULL_CLOCK) * self.params.clock_damping() / FULL_CLOCK;
        let correction = self.state.tables.corrections.get(position, self.context(ply), self.params);
        (raw_eval - raw_eval * damping / (2 * UNIT) + correction).clamp(-MAX_EVAL, MAX_EVAL)
    }

    #[inline(always)]
    pub(super) fn store(&self, position: &Position, ply: usize, entry: super::table::Entry) {
        if !self.is_probing() {
            self.table.store(position.key(), ply, entry);
        }
    }

    #[inline(always)]
    pub(super) fn wins_at_least(&self, position: &Position, mv: Move, threshold: i32) -> bool {
        position.exchange_at_least(mv, threshold, &exchange_values(self.params))
    }
}
