//! How well moves have done elsewhere in the tree.

use bytemuck::Zeroable;

use super::UNIT;
use crate::board::{Bitboard, Color, Move, Piece, Position, Role, Square};
use crate::params::Params;

/// Every entry stays within plus and minus this.
pub(super) const HISTORY_MAX: i32 = 8192;

/// A move by its piece and target, which is what carries over between positions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PieceTo(u16);

impl PieceTo {
    const COUNT: usize = Piece::COUNT * 64;
    /// Before the root, and for a null move: a White pawn on a1, which no move gives.
    pub(super) const NONE: Self = Self(0);

    #[inline(always)]
    pub(super) fn of(position: &Position, mv: Move) -> Self {
        Self((position.mover(mv).index() * 64 + mv.to().index()) as u16)
    }

    #[inline(always)]
    pub(super) fn index(self) -> usize {
        self.0.into()
    }
}

/// What a quiet move's history depends on, besides the move.
#[derive(Clone, Copy)]
pub(super) struct Context {
    /// The moves made 1, 2, 4 and 6 plies ago.
    pub(super) earlier: [PieceTo; 4],
    /// By the opponent.
    pub(super) attacked: Bitboard,
}

/// Moves an entry towards the bound, the less the nearer it is.
#[inline(always)]
pub(super) fn nudge(entry: &mut i16, bonus: i32, bound: i32) {
    let (value, bonus) = (i32::from(*entry), bonus.clamp(-bound, bound));
    *entry = (value + bonus - value * bonus.abs() / bound) as i16;
}

#[derive(Zeroable)]
pub(super) struct History {
    /// By the mover's colour, then whether the origin is attacked, the origin, and the same two for the target.
    butterfly: [[[[[i16; 64]; 2]; 64]; 2]; 2],
    /// By an earlier move and this one.
    continuation: [Continuations; PieceTo::COUNT],
    /// By move and victim.
    capture: [[i16; Role::ALL.len()]; PieceTo::COUNT],
}

/// By piece and target.
type Continuations = [[i16; 64]; Piece::COUNT];

/// The history of one side's quiet moves at one node.
#[derive(Clone, Copy)]
pub(super) struct QuietHistory<'a> {
    butterfly: &'a [[[[i16; 64]; 2]; 64]; 2],
    continuations: [&'a Continuations; 4],
    attacked: Bitboard,
}

impl QuietHistory<'_> {
    #[inline(always)]
    pub(super) fn of(&self, piece: Piece, from: Square, to: Square, params: &impl Params) -> i32 {
        let attacked = |square| usize::from(self.attacked.has(square));
        let after = |slot: usize| i32::from(self.continuations[slot][piece.index()][to.index()]);
        let plain = self.butterfly[attacked(from)][from.index()][attacked(to)][to.index()];
        i32::from(plain) + continued(after, params)
    }
}

/// The weighted sum of the continuation entries, which `after` gives for each earlier move.
#[inline(always)]
fn continued(after: impl Fn(usize) -> i32, params: &impl Params) -> i32 {
    let weight = params.history_six_plies();
    after(0) + after(1) + (after(2) >> 1) + if weight == 0 { 0 } else { after(3) * weight / UNIT }
}

/// A promotion without capture takes the king's place.
#[inline(always)]
fn victim_index(position: &Position, mv: Move) -> usize {
    position.victim(mv).unwrap_or(Role::King).index()
}

impl History {
    pub(super) fn clear(&mut self) {
        bytemuck::write_zeroes(self);
    }

    #[inline(always)]
    pub(super) fn quiet(&self, mover: Color, context: Context) -> QuietHistory<'_> {
        let after = |slot: usize| &self.continuation[context.earlier[slot].index()];
        QuietHistory {
            butterfly: &self.butterfly[mover.index()],
            continuations: [after(0), after(1), after(2), after(3)],
            attacked: context.attacked,
        }
    }

    #[inline(always)]
    pub(super) fn noisy(&self, position: &Position, mv: Move) -> i32 {
        self.capture[PieceTo::of(position, mv).index()][victim_index(position, mv)].into()
    }

    #[inline(always)]
    pub(super) fn reward_butterfly(&mut self, mover: Color, context: Context, mv: Move, bonus: i32) {
        let (from, to, attacked) = (mv.from(), mv.to(), |square| usize::from(context.attacked.has(square)));
        let entry =
            &mut self.butterfly[mover.index()][attacked(from)][from.index()][attacked(to)][to.index()];
        nudge(entry, bonus, HISTORY_MAX);
    }

    /// An entry slows down as its move's entries near the bound together, so each learns what the others miss.
    #[inline(always)]
    pub(super) fn reward_continuation(
        &mut self,
        context: Context,
        this: PieceTo,
        bonus: i32,
        params: &impl Params,
    ) {
        let after = |slot: usize| {
            i32::from(self.continuation[context.earlier[slot].index()].as_flattened()[this.index()])
        };
        let summed = params.history_summed();
        let mean = if summed == 0 {
            0
        } else {
            continued(after, params) * UNIT / continued(|_| UNIT, params).max(1)
        };
        let (bonus, used) =
            (bonus.clamp(-HISTORY_MAX, HISTORY_MAX), if params.history_six_plies() > 0 { 4 } else { 3 });
        for earlier in context.earlier.into_iter().take(used).filter(|&earlier| earlier != PieceTo::NONE) {
            let entry = &mut self.continuation[earlier.index()].as_flattened_mut()[this.index()];
            let value = i32::from(*entry);
            let fullness = value + (mean - value) * summed / UNIT;
            *entry = (value + bonus - fullness * bonus.abs() / HISTORY_MAX).clamp(-HISTORY_MAX, HISTORY_MAX)
                as i16;
        }
    }

    pub(super) fn reward_quiet(
        &mut self,
        position: &Position,
        context: Context,
        mv: Move,
        bonus: i32,
        params: &impl Params,
    ) {
        self.reward_butterfly(position.side_to_move(), context, mv, bonus);
        self.reward_continuation(context, PieceTo::of(position, mv), bonus, params);
    }

    pub(super) fn reward_noisy(&mut self, position: &Position, mv: Move, bonus: i32) {
        nudge(
            &mut self.capture[PieceTo::of(position, mv).index()][victim_index(position, mv)],
            bonus,
            HISTORY_MAX,
        );
    }
}
