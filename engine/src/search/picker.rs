//! Hands out moves best first, and generates each stage only when it is reached.

use std::hint::select_unpredictable;

use arrayvec::ArrayVec;

use super::history::{Context, History, QuietHistory};
use super::move_queue::MoveQueue;
use super::threats::Threats;
use super::worker::exchange_values;
use crate::board::{Bitboard, Emit, Move, NOISY, Piece, Position, QUIET, Role, Square};
use crate::params::Params;

/// `order_good_capture` is per this much capture history.
const CAPTURE_HISTORY_UNIT: i32 = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    TableMove,
    GenerateNoisy,
    GoodNoisy,
    Killer,
    GenerateQuiet,
    Quiet,
    BadNoisy,
}

/// Which quiet moves are still wanted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Quiets {
    None,
    Checks,
    /// Checks, threats and escapes.
    Forcing,
    All,
}

pub(super) struct Picker<'a> {
    /// The moves of the current stage.
    queue: MoveQueue,
    /// A losing capture that doesn't fit here is tried among the good ones.
    deferred: ArrayVec<Move, 32>,
    deferred_tried: usize,
    pub(super) stage: Stage,
    table_move: Option<Move>,
    killer: Option<Move>,
    context: Context,
    threats: &'a Threats,
    /// By role. Known once the quiet moves are generated.
    threatening_squares: [Bitboard; 6],
    /// Whether losing captures wait until after the quiet moves.
    defers_losses: bool,
    quiets: Quiets,
    /// Those that were wanted when the queue was last filled or thinned.
    queued: Quiets,
}

impl<'a> Picker<'a> {
    /// All moves. `table_move` must be legal.
    #[inline(always)]
    pub(super) fn new(
        table_move: Option<Move>,
        killer: Option<Move>,
        context: Context,
        threats: &'a Threats,
    ) -> Self {
        Self {
            queue: MoveQueue::new(),
            deferred: ArrayVec::new(),
            deferred_tried: 0,
            stage: Stage::TableMove,
            table_move,
            killer,
            context,
            threats,
            threatening_squares: [Bitboard::EMPTY; 6],
            queued: Quiets::All,
            defers_losses: true,
            quiets: Quiets::All,
        }
    }

    /// Leaves only captures and queenings, whose exchanges the caller must judge. The table move must be noisy.
    #[inline(always)]
    pub(super) fn keep_only_noisy(&mut self) {
        self.defers_losses = false;
        self.quiets = Quiets::None;
    }

    #[inline(always)]
    pub(super) fn narrow(&mut self, quiets: Quiets) {
        self.quiets = self.quiets.min(quiets);
    }

    #[inline(always)]
    pub(super) fn next(
        &mut self,
        position: &Position,
        history: &History,
        params: &impl Params,
    ) -> Option<Move> {
        if self.stage == Stage::TableMove {
            self.stage = Stage::GenerateNoisy;
            if self.table_move.is_some() {
                return self.table_move;
            }
        }
        if self.stage == Stage::GenerateNoisy {
            self.stage = Stage::GoodNoisy;
            self.add_noisy(position, history, params);
        }
        if self.stage == Stage::GoodNoisy {
            if let Some(mv) = self.next_good_noisy(position, history, params) {
                return Some(mv);
            }
            self.stage = Stage::Killer;
        }
        if self.stage == Stage::Killer {
            self.stage = Stage::GenerateQuiet;
            let is_playable = |&mv: &Move| {
                position.is_legal(mv)
                    && !position.is_noisy(mv)
                    && self.wins_at_least(position, mv, -params.order_killer_loss(), params)
            };
            let killer = self
                .killer
                .filter(|_| self.quiets == Quiets::All && self.killer != self.table_move)
                .filter(is_playable);
            self.killer = killer;
            if self.killer.is_some() {
                return self.killer;
            }
        }
        if self.stage == Stage::GenerateQuiet && self.quiets != Quiets::None {
            self.stage = Stage::Quiet;
            self.add_quiet(position, history, params);
        }
        if self.stage == Stage::Quiet && self.quiets != Quiets::None {
            if self.quiets != self.queued {
                self.queued = self.quiets;
                let wanted = Wanted::new(position, self.threats, &self.threatening_squares, self.quiets);
                self.queue.retain(|mv| wanted.targets(position.mover(mv), mv.from()).has(mv.to()));
            }
            while let Some(mv) = self.queue.take_best() {
                if Some(mv) != self.table_move && Some(mv) != self.killer {
                    return Some(mv);
                }
            }
        }
        self.stage = Stage::BadNoisy;
        self.deferred_tried += 1;
        self.deferred.get(self.deferred_tried - 1).copied()
    }

    #[inline(always)]
    fn next_good_noisy(
        &mut self,
        position: &Position,
        history: &History,
        params: &impl Params,
    ) -> Option<Move> {
        while let Some(mv) = self.queue.take_best() {
            let least = || -history.noisy(position, mv) * params.order_good_capture() / CAPTURE_HISTORY_UNIT;
            if Some(mv) != self.table_move
                && (!self.defers_losses
                    || self.wins_at_least(position, mv, least(), params)
                    || self.deferred.try_push(mv).is_err())
            {
                return Some(mv);
            }
        }
        None
    }

    #[inline(always)]
    fn wins_at_least(&self, position: &Position, mv: Move, threshold: i32, params: &impl Params) -> bool {
        self.threats.enemy.spares(mv) || position.exchange_at_least(mv, threshold, &exchange_values(params))
    }

    fn add_noisy(&mut self, position: &Position, history: &History, params: &impl Params) {
        self.queue.refill(|queue| position.generate::<NOISY>(&mut |mv| queue.add(mv, 0)));
        let values = exchange_values(params);
        self.queue.rescore(|mv| {
            let value = |role: Option<Role>| role.map_or(0, |role| values[role.index()]);
            let gain = value(position.victim(mv)) + value(mv.promotion());
            gain * params.order_victim() + history.noisy(position, mv)
        });
    }

    fn add_quiet(&mut self, position: &Position, history: &History, params: &impl Params) {
        if self.quiets > Quiets::Checks {
            self.threatening_squares = self.threats.threatening_squares(position);
        }
        self.queued = self.quiets;
        let (threats, threatening_squares) = (self.threats, &self.threatening_squares);
        let wanted = Wanted::new(position, threats, threatening_squares, self.quiets);
        let history = history.quiet(position.side_to_move(), self.context);
        self.queue.refill(|queue| {
            let mut scorer =
                QuietScorer { queue, position, history, threats, threatening_squares, wanted, params };
            position.generate_with::<QUIET>(|steps| steps & !threats.enemy.any, &mut scorer);
        });
    }
}

/// The quiet moves of some `Quiets`, as sets of squares.
struct Wanted {
    /// The pieces all of whose moves are wanted.
    movers: Bitboard,
    /// For the others, by role.
    targets: [Bitboard; 6],
}

impl Wanted {
    #[inline(always)]
    fn new(
        position: &Position,
        threats: &Threats,
        threatening_squares: &[Bitboard; 6],
        quiets: Quiets,
    ) -> Self {
        let forcing = if quiets == Quiets::Forcing { Bitboard::ALL } else { Bitboard::EMPTY };
        let uncovering = position.shields_of_king(!position.side_to_move());
        Self {
            movers: if quiets == Quiets::All {
                Bitboard::ALL
            } else {
                uncovering | threats.in_danger & forcing
            },
            targets: std::array::from_fn(|role| {
                threats.checking_squares[role] | threatening_squares[role] & forcing
            }),
        }
    }

    #[inline(always)]
    fn targets(&self, piece: Piece, from: Square) -> Bitboard {
        select_unpredictable(self.movers.has(from), Bitboard::ALL, self.targets[piece.role().index()])
    }
}

struct QuietScorer<'a, P> {
    queue: &'a mut MoveQueue,
    position: &'a Position,
    history: QuietHistory<'a>,
    threats: &'a Threats,
    threatening_squares: &'a [Bitboard; 6],
    wanted: Wanted,
    params: &'a P,
}

impl<'a, P: Params> QuietScorer<'a, P> {
    /// Scores the targets of the `piece` on `from`.
    #[inline(always)]
    fn for_piece(&self, piece: Piece, from: Square) -> impl Fn(Square) -> i32 + use<'a, P> {
        let (history, params, role) = (self.history, self.params, piece.role().index());
        let (risky, checking) = (self.threats.enemy.over[role], self.threats.checking_squares[role]);
        let threatening = self.threatening_squares[role];
        let escape = i32::from(self.threats.in_danger.has(from)) * params.order_escape();
        #[inline(always)]
        move |to| {
            let check = select_unpredictable(checking.has(to), params.order_check(), 0);
            escape
                + history.of(piece, from, to, params)
                + select_unpredictable(threatening.has(to), params.order_threat(), 0)
                + select_unpredictable(risky.has(to), -params.order_escape(), check)
        }
    }
}

impl<P: Params> Emit for QuietScorer<'_, P> {
    #[inline(always)]
    fn one(&mut self, mv: Move) {
        let piece = self.position.mover(mv);
        if self.wanted.targets(piece, mv.from()).has(mv.to()) {
            self.queue.add(mv, self.for_piece(piece, mv.from())(mv.to()));
        }
    }

    #[inline(always)]
    fn several(&mut self, from: Square, targets: Bitboard) {
        let piece = self.position.piece_at(from).unwrap_or(Piece::WhitePawn);
        let score = self.for_piece(piece, from);
        for to in targets & self.wanted.targets(piece, from) {
            self.queue.add(Move::normal(from, to), score(to));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::params::FOR_HAND;
    use crate::search::history::PieceTo;
    use crate::search::thread_state::ThreadState;

    fn picked(position: &Position, history: &History, quiets: Quiets) -> Vec<u16> {
        let (threats, legal) = (Threats::new(position, Bitboard::ALL), position.legal_moves());
        let context = Context { earlier: [PieceTo::NONE; 4], attacked: threats.enemy.any };
        let mut picker = Picker::new(None, legal.first().copied(), context, &threats);
        picker.narrow(quiets);
        sorted(std::iter::from_fn(|| picker.next(position, history, &FOR_HAND)))
    }

    fn sorted(moves: impl IntoIterator<Item = Move>) -> Vec<u16> {
        let mut bits: Vec<u16> = moves.into_iter().map(Move::bits).collect();
        bits.sort_unstable();
        bits
    }

    #[test]
    fn every_wanted_move_comes_once() {
        let history = &ThreadState::new().tables.history;
        for fen in include_str!("../uci/bench.fen").lines() {
            let start = Position::from_fen(fen).unwrap();
            for position in start.legal_moves().into_iter().map(|mv| start.play(mv)) {
                let (legal, threats) = (position.legal_moves(), Threats::new(&position, Bitboard::ALL));
                let threatening = threats.threatening_squares(&position);
                let may_check = |mv: Move| {
                    position.seems_to_check(mv, &threats.checking_squares)
                        || position.shields_of_king(!position.side_to_move()).has(mv.from())
                };
                let forces = |mv: Move| {
                    threats.in_danger.has(mv.from())
                        || threatening[position.mover(mv).role().index()].has(mv.to())
                };
                for quiets in [Quiets::None, Quiets::Checks, Quiets::Forcing] {
                    let is_wanted = |&mv: &Move| {
                        position.is_noisy(mv)
                            || quiets >= Quiets::Checks && may_check(mv)
                            || quiets == Quiets::Forcing && forces(mv)
                    };
                    let wanted = sorted(legal.iter().copied().filter(is_wanted));
                    assert_eq!(picked(&position, history, quiets), wanted, "{position:?}");
                }
                assert_eq!(picked(&position, history, Quiets::All), sorted(legal), "{position:?}");
            }
        }
    }
}
