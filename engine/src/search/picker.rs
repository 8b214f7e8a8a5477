//! Hands out moves best first, and generates each stage only when it is reached.

use arrayvec::ArrayVec;

use super::history::{Context, History};
use super::worker::exchange_values;
use crate::board::{Bitboard, MAX_MOVES, Move, NOISY, Position, QUIET, Role, attacks};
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

/// A score above a move, so that plain integer comparison orders them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Scored(i32);

impl Scored {
    #[inline(always)]
    fn new(mv: Move, score: i32) -> Self {
        Self((score / 2).clamp(i16::MIN.into(), i16::MAX.into()) << 16 | i32::from(mv.bits()))
    }

    #[inline(always)]
    fn mv(self) -> Option<Move> {
        Move::from_bits(self.0 as u16)
    }
}

pub(super) struct Picker {
    /// Losing captures are set aside at the front, in `..bad_end`. The current stage is `next..`.
    moves: ArrayVec<Scored, MAX_MOVES>,
    next: usize,
    bad_end: usize,
    bad_next: usize,
    pub(super) stage: Stage,
    table_move: Option<Move>,
    killer: Option<Move>,
    context: Context,
    /// The least exchange that counts as good, if it is fixed. Then bad captures are dropped.
    threshold: Option<i32>,
    pub(super) skip_quiets: bool,
}

impl Picker {
    /// All moves. `table_move` must be legal.
    #[inline(always)]
    pub(super) fn new(table_move: Option<Move>, killer: Option<Move>, context: Context) -> Self {
        Self {
            moves: ArrayVec::new(),
            next: 0,
            bad_end: 0,
            bad_next: 0,
            stage: Stage::TableMove,
            table_move,
            killer,
            context,
            threshold: None,
            skip_quiets: false,
        }
    }

    /// Leaves only captures and queenings that win at least `threshold`. The table move must be noisy.
    #[inline(always)]
    pub(super) fn keep_only_captures_winning(&mut self, threshold: i32) {
        self.threshold = Some(threshold);
        self.skip_quiets = true;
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
            let is_playable = |&mv: &Move| position.is_legal(mv) && !position.is_noisy(mv);
            self.killer = self
                .killer
                .filter(|_| !self.skip_quiets && self.killer != self.table_move)
                .filter(is_playable);
            if self.killer.is_some() {
                return self.killer;
            }
        }
        if self.stage == Stage::GenerateQuiet && !self.skip_quiets {
            self.stage = Stage::Quiet;
            self.add_quiet(position, history, params);
        }
        if self.stage == Stage::Quiet && !self.skip_quiets {
            while let Some(best) = self.take_best() {
                if best.mv() != self.table_move && best.mv() != self.killer {
                    return best.mv();
                }
            }
        }
        self.stage = Stage::BadNoisy;
        self.bad_next += 1;
        self.moves[..self.bad_end].get(self.bad_next - 1)?.mv()
    }

    #[inline(always)]
    fn next_good_noisy(
        &mut self,
        position: &Position,
        history: &History,
        params: &impl Params,
    ) -> Option<Move> {
        while let Some(best) = self.take_best() {
            let Some(mv) = best.mv().filter(|&mv| Some(mv) != self.table_move) else { continue };
            let by_history =
                || -history.noisy(position, mv) * params.order_good_capture() / CAPTURE_HISTORY_UNIT;
            if position.exchange_at_least(
                mv,
                self.threshold.unwrap_or_else(by_history),
                &exchange_values(params),
            ) {
                return Some(mv);
            }
            if self.threshold.is_none() {
                self.moves[self.bad_end] = best;
                self.bad_end += 1;
            }
        }
        None
    }

    /// Most nodes need only the first few moves, so a full sort would be wasted.
    #[inline(always)]
    fn take_best(&mut self) -> Option<Scored> {
        let (first, rest) = self.moves[self.next..].split_first_mut()?;
        let mut best = *first;
        // Carrying the maximum along, and leaving the smaller behind, needs no branch.
        for other in rest {
            (best, *other) = (best.max(*other), best.min(*other));
        }
        self.next += 1;
        Some(best)
    }

    fn add_noisy(&mut self, position: &Position, history: &History, params: &impl Params) {
        let values = exchange_values(params);
        position.generate::<NOISY>(&mut |mv| {
            let value = |role: Option<Role>| role.map_or(0, |role| values[role.index()]);
            let gain = value(position.victim(mv)) + value(mv.promotion());
            self.moves.push(Scored::new(mv, gain * params.order_victim() + history.noisy(position, mv)));
        });
    }

    fn add_quiet(&mut self, position: &Position, history: &History, params: &impl Params) {
        let (unsafe_for, checking_squares) =
            (squares_of_cheaper_attackers(position), position.checking_squares());
        position.generate::<QUIET>(&mut |mv| self.moves.push(Scored::new(mv, 0)));
        for scored in &mut self.moves[self.next..] {
            let Some(mv) = scored.mv() else { continue };
            let role = position.mover(mv).role().index();
            let escape =
                i32::from(unsafe_for[role].has(mv.from())) - i32::from(unsafe_for[role].has(mv.to()));
            let check = i32::from(checking_squares[role].has(mv.to()));
            let tactics = escape * params.order_escape() + check * params.order_check();
            *scored = Scored::new(mv, history.quiet(position, self.context, mv) + tactics);
        }
    }
}

/// For each role of the side to move, where a cheaper enemy piece attacks.
fn squares_of_cheaper_attackers(position: &Position) -> [Bitboard; 6] {
    let them = !position.side_to_move();
    let attacked_by = |role| {
        let pieces = position.pieces(them, role).into_iter();
        pieces.fold(Bitboard::EMPTY, |squares, from| squares | attacks::of(role, from, position.occupied()))
    };
    let by_pawns = position.pieces(them, Role::Pawn).pawn_attacks(them);
    let by_minors = by_pawns | attacked_by(Role::Knight) | attacked_by(Role::Bishop);
    [Bitboard::EMPTY, by_pawns, by_pawns, by_minors, by_minors | attacked_by(Role::Rook), Bitboard::EMPTY]
}
