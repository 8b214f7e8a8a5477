//! Whether one given move is legal, and whether it checks.

use super::{Bitboard, Move, Position, Role, Square, attacks};

impl Position {
    /// Takes any bit pattern, since a move from the hash table may belong to another position.
    #[inline]
    pub fn is_legal(&self, mv: Move) -> bool {
        let (us, from, to) = (self.side_to_move, mv.from(), mv.to());
        if !self.by_color(us).has(from) || from == to {
            return false;
        }
        if !mv.is_normal() {
            return self.is_legal_special(mv);
        }
        let reach = match self.mover(mv).role() {
            Role::King => {
                return (attacks::king(from) & !self.by_color(us)).has(to) && self.is_safe_for_king(to);
            }
            Role::Pawn => self.pawn_reach(from) & !Bitboard::BACK_RANKS,
            role => attacks::of(role, from, self.occupied()) & !self.by_color(us),
        };
        !self.checkers.several() && (reach & self.check_answers() & self.pin_line(from)).has(to)
    }

    /// Castling, en passant and promotion are rare enough to be looked up.
    #[cold]
    fn is_legal_special(&self, mv: Move) -> bool {
        self.legal_moves().contains(&mv)
    }

    fn pawn_reach(&self, from: Square) -> Bitboard {
        let (us, empty) = (self.side_to_move, !self.occupied());
        let step = from.bit().forward(us) & empty;
        let double_step = (step & Bitboard::relative_rank(us, 2)).forward(us) & empty;
        step | double_step | attacks::pawn(us, from) & self.by_color(!us)
    }

    /// Where a piece may land to answer a single check; anywhere, without one.
    #[inline(always)]
    pub(super) fn check_answers(&self) -> Bitboard {
        if self.in_check() {
            self.checkers | attacks::between(self.king(self.side_to_move), self.checkers.first())
        } else {
            Bitboard::ALL
        }
    }

    /// Where the piece on `from` may go without exposing its king.
    #[inline(always)]
    pub(super) fn pin_line(&self, from: Square) -> Bitboard {
        let us = self.side_to_move;
        if self.king_shields[us.index()].has(from) {
            attacks::line(self.king(us), from)
        } else {
            Bitboard::ALL
        }
    }

    #[inline(always)]
    pub(super) fn is_safe_for_king(&self, square: Square) -> bool {
        let us = self.side_to_move;
        !self.is_attacked_by(!us, square, self.occupied() ^ self.pieces(us, Role::King))
    }

    pub(super) fn can_castle(&self, rook: Square) -> bool {
        let us = self.side_to_move;
        let king = self.king(us);
        let (king_to, rook_to) = Move::castling(king, rook).castling_targets();
        let others = self.occupied() ^ king.bit() ^ rook.bit();
        let king_path = attacks::between(king, king_to) | king_to.bit();
        let rook_path = attacks::between(rook, rook_to) | rook_to.bit();
        ((king_path | rook_path) & others).is_empty()
            && !self.in_check()
            && king_path.into_iter().all(|square| !self.is_attacked_by(!us, square, others))
    }

    /// The pawns that may legally capture on `target`.
    pub(super) fn en_passant_capturers(&self, target: Square) -> Bitboard {
        let us = self.side_to_move;
        let mut capturers = attacks::pawn(!us, target) & self.pieces(us, Role::Pawn);
        for from in capturers {
            let after = self.occupied() ^ from.bit() ^ target.forward(!us).bit() | target.bit();
            if self.is_attacked_by(!us, self.king(us), after) {
                capturers ^= from.bit();
            }
        }
        capturers
    }

    /// For each role, the squares from which the side to move would check.
    #[inline(always)]
    pub(crate) fn checking_squares(&self) -> [Bitboard; 6] {
        let them = !self.side_to_move;
        let mut squares = attacks::by_role(them, self.king(them), self.occupied());
        squares[Role::King.index()] = Bitboard::EMPTY;
        squares
    }

    /// Whether a move checks with the piece moved, given `checking_squares`, or uncovers a check.
    /// It may miss checks by castling, en passant and promotion, so it only guides the search.
    #[inline(always)]
    pub(crate) fn seems_to_check(&self, mv: Move, checking_squares: &[Bitboard; 6]) -> bool {
        let them = !self.side_to_move;
        checking_squares[self.mover(mv).role().index()].has(mv.to())
            || self.king_shields[them.index()].has(mv.from())
                && !attacks::line(self.king(them), mv.from()).has(mv.to())
    }
}
