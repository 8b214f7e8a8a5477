//! Static exchange evaluation: what a move wins if both sides keep capturing on its square.

use super::{Bitboard, Color, Move, Position, Role, attacks};

/// By role; the king's is never used.
pub type ExchangeValues = [i32; 6];

/// The textbook 1, 3, 3, 5, 9.
const TEXTBOOK: ExchangeValues = [100, 300, 300, 500, 900, 0];

impl Position {
    /// With the textbook values of the pieces.
    pub fn see_at_least(&self, mv: Move, threshold: i32) -> bool {
        self.exchange_at_least(mv, threshold, &TEXTBOOK)
    }

    #[inline]
    pub(crate) fn exchange_at_least(&self, mv: Move, threshold: i32, values: &ExchangeValues) -> bool {
        if mv.is_castling() {
            return threshold <= 0;
        }
        let (us, to, mover) = (self.side_to_move, mv.to(), self.mover(mv).role());
        let value = |role: Role| values[role.index()];
        let on_square = mv.promotion().unwrap_or(mover);
        let mut balance = self.victim(mv).map_or(0, value) + value(on_square) - value(mover) - threshold;
        if balance < 0 {
            return false;
        }
        let held = |color: Color| self.pinned(color) & !attacks::line(self.king(color), to);
        // A pawn that recaptures on the last rank also becomes a queen.
        let promotion_gain = |side: Color, occupied: Bitboard| {
            let pawns = || attacks::pawn(!side, to) & self.pieces(side, Role::Pawn) & occupied & !held(side);
            if Bitboard::BACK_RANKS.has(to) && pawns().any() {
                value(Role::Queen) - value(Role::Pawn)
            } else {
                0
            }
        };
        balance -= value(on_square);
        if balance >= promotion_gain(!us, Bitboard::ALL) {
            return true;
        }

        // The commonest way to lose an exchange needs no look at the sliders.
        let guards = attacks::pawn(us, to) & self.pieces(!us, Role::Pawn) & !self.pinned(!us);
        if guards.any() & (balance + value(Role::Pawn) < 0) {
            return false;
        }

        let mut occupied = self.occupied() ^ mv.from().bit();
        if mv.is_en_passant() {
            occupied ^= to.forward(!us).bit();
        }
        let mut attackers = self.attackers(to, occupied);
        let has_pins = (self.pinned(Color::White) | self.pinned(Color::Black)).any();
        let free = if has_pins { !(held(Color::White) | held(Color::Black)) } else { Bitboard::ALL };
        // `side` loses the exchange unless it captures.
        let mut side = !us;
        loop {
            let candidates = attackers & occupied & free & self.by_color(side);
            if candidates.is_empty() {
                return side != us;
            }
            let holders = |role: Role| u32::from((candidates & self.by_role(role)).any()) << role.index();
            let role =
                Role::ALL[Role::ALL.into_iter().map(holders).sum::<u32>().trailing_zeros().min(5) as usize];
            if role == Role::King {
                let defended = (attackers & occupied & self.by_color(!side)).any();
                return (side == us) != defended;
            }
            balance = -balance - 1 - value(role);
            if balance >= promotion_gain(!side, occupied) {
                return side == us;
            }
            // Chosen as its side sees the board, so that mirrored positions agree.
            occupied ^= (candidates & self.by_role(role)).rearmost(side).bit();
            attackers |= attacks::bishop(to, occupied) & self.diagonal_sliders()
                | attacks::rook(to, occupied) & self.straight_sliders();
            side = !side;
        }
    }
}
