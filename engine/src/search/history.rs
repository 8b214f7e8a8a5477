//! How well moves have done elsewhere in the tree.

use bytemuck::Zeroable;

use crate::board::{Move, Piece, Position, Role};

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

/// The moves made 1, 2 and 4 plies ago.
pub(super) type Context = [PieceTo; 3];

/// Moves an entry towards the bound, the less the nearer it is.
#[inline(always)]
pub(super) fn nudge(entry: &mut i16, bonus: i32, bound: i32) {
    let (value, bonus) = (i32::from(*entry), bonus.clamp(-bound, bound));
    *entry = (value + bonus - value * bonus.abs() / bound) as i16;
}

#[derive(Zeroable)]
pub(super) struct History {
    /// By the mover's colour, origin and target.
    butterfly: [[i16; 64 * 64]; 2],
    /// By an earlier move and this one.
    continuation: [[i16; PieceTo::COUNT]; PieceTo::COUNT],
    /// By move and victim.
    capture: [[i16; Role::ALL.len()]; PieceTo::COUNT],
}

#[inline(always)]
fn from_to(mv: Move) -> usize {
    mv.to().index() * 64 + mv.from().index()
}

/// A promotion without capture takes the king's place.
#[inline(always)]
fn victim_index(position: &Position, mv: Move) -> usize {
    position.victim(mv).unwrap_or(Role::King).index()
}

impl History {
    pub(super) fn clear(&mut self) {
        self.butterfly.as_flattened_mut().fill(0);
        self.continuation.as_flattened_mut().fill(0);
        self.capture.as_flattened_mut().fill(0);
    }

    #[inline(always)]
    pub(super) fn quiet(&self, position: &Position, context: Context, mv: Move) -> i32 {
        let this = PieceTo::of(position, mv).index();
        let [last, own_last, own_earlier] =
            context.map(|earlier| i32::from(self.continuation[earlier.index()][this]));
        i32::from(self.butterfly[position.side_to_move().index()][from_to(mv)])
            + last
            + own_last
            + own_earlier / 2
    }

    #[inline(always)]
    pub(super) fn noisy(&self, position: &Position, mv: Move) -> i32 {
        self.capture[PieceTo::of(position, mv).index()][victim_index(position, mv)].into()
    }

    #[inline(always)]
    pub(super) fn reward_butterfly(&mut self, mover: crate::board::Color, mv: Move, bonus: i32) {
        nudge(&mut self.butterfly[mover.index()][from_to(mv)], bonus, HISTORY_MAX);
    }

    #[inline(always)]
    pub(super) fn reward_continuation(&mut self, context: Context, this: PieceTo, bonus: i32) {
        for earlier in context.into_iter().filter(|&earlier| earlier != PieceTo::NONE) {
            nudge(&mut self.continuation[earlier.index()][this.index()], bonus, HISTORY_MAX);
        }
    }

    pub(super) fn reward_quiet(&mut self, position: &Position, context: Context, mv: Move, bonus: i32) {
        self.reward_butterfly(position.side_to_move(), mv, bonus);
        self.reward_continuation(context, PieceTo::of(position, mv), bonus);
    }

    pub(super) fn reward_noisy(&mut self, position: &Position, mv: Move, bonus: i32) {
        nudge(
            &mut self.capture[PieceTo::of(position, mv).index()][victim_index(position, mv)],
            bonus,
            HISTORY_MAX,
        );
    }
}
