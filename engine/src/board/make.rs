//! Making moves.

use std::hint::select_unpredictable;

use super::position::PAWN_KEY;
use super::{Bitboard, Color, Move, Piece, Position, Role, Square, attacks, zobrist};

impl Position {
    /// The position after a legal move.
    #[must_use]
    pub fn play(&self, mv: Move) -> Self {
        let mut next = *self;
        next.make(mv);
        next
    }

    #[inline(always)]
    pub(crate) fn make(&mut self, mv: Move) {
        debug_assert!(self.is_legal(mv), "{mv:?} in {self:?}");
        let (us, from, to, piece) = (self.side_to_move, mv.from(), mv.to(), self.mover(mv));
        self.halfmove_clock = self.halfmove_clock.saturating_add(1);
        if mv.is_normal() {
            if let Some(victim) = self.piece_at(to) {
                self.toggle(victim, to.bit(), zobrist::piece(victim, to));
                self.halfmove_clock = 0;
            }
            self.toggle(
                piece,
                from.bit() | to.bit(),
                zobrist::piece(piece, from) ^ zobrist::piece(piece, to),
            );
            (self.mailbox[from.index()], self.mailbox[to.index()]) = (None, Some(piece));
        } else {
            self.move_pieces_specially(mv);
        }
        if self.castling_rooks.any() {
            let left_home =
                select_unpredictable(piece.role() == Role::King, Bitboard::relative_rank(us, 0), from.bit());
            let lost_rights = self.castling_rooks & (left_home | to.bit());
            self.castling_rooks ^= lost_rights;
            self.key ^= zobrist::castling(lost_rights);
        }
        self.pass_turn();
        self.find_checks_and_pins();
        let is_pawn = piece.role() == Role::Pawn;
        self.halfmove_clock = select_unpredictable(is_pawn, 0, self.halfmove_clock);
        let enemy_pawns_beside = to.bit().beside() & self.pieces(!us, Role::Pawn);
        if is_pawn & (from.index() ^ to.index() == 16) & enemy_pawns_beside.any() {
            self.offer_en_passant(from.forward(us));
        }
    }

    /// Castling, en passant or promotion.
    #[cold]
    fn move_pieces_specially(&mut self, mv: Move) {
        let (us, to, piece) = (self.side_to_move, mv.to(), self.mover(mv));
        self.remove(mv.from());
        self.remove(if mv.is_en_passant() { to.forward(!us) } else { to });
        if mv.is_castling() {
            let (king_to, rook_to) = mv.castling_targets();
            self.put(Piece::new(us, Role::Rook), rook_to);
            self.put(piece, king_to);
        } else {
            self.put(mv.promotion().map_or(piece, |role| Piece::new(us, role)), to);
        }
    }

    /// Passes, which must not be done in check.
    pub(crate) fn make_null(&mut self) {
        debug_assert!(!self.in_check());
        self.halfmove_clock = self.halfmove_clock.saturating_add(1);
        self.pass_turn();
    }

    /// The key after a plain move or capture, and a guess after others. It serves to prefetch.
    #[inline(always)]
    pub(crate) fn likely_key_after(&self, mv: Move) -> u64 {
        let piece = self.mover(mv);
        let captured = self.piece_at(mv.to());
        let captured =
            select_unpredictable(captured.is_some(), zobrist::piece(captured.unwrap_or(piece), mv.to()), 0);
        self.key
            ^ zobrist::BLACK_TO_MOVE
            ^ zobrist::piece(piece, mv.from())
            ^ zobrist::piece(piece, mv.to())
            ^ captured
    }

    /// Whether a move of a piece to an empty square gives this key. Pins and checks are not looked at, as the key of a legal
    /// position shows that the move is legal.
    pub(crate) fn has_quiet_move_to(&self, key: u64) -> bool {
        let (change, occupied) = (self.key ^ key ^ zobrist::BLACK_TO_MOVE, self.occupied());
        (self.by_color(self.side_to_move) & !self.by_role(Role::Pawn)).into_iter().any(|from| {
            self.piece_at(from).is_some_and(|piece| {
                let targets = attacks::of(piece.role(), from, occupied) & !occupied;
                targets
                    .into_iter()
                    .any(|to| zobrist::piece(piece, from) ^ zobrist::piece(piece, to) == change)
            })
        })
    }

    #[inline(always)]
    fn pass_turn(&mut self) {
        self.key ^= zobrist::BLACK_TO_MOVE ^ zobrist::en_passant(self.en_passant.take());
        self.fullmove_number = self.fullmove_number.saturating_add(self.side_to_move as u16);
        self.side_to_move = !self.side_to_move;
    }

    pub(super) fn offer_en_passant(&mut self, target: Square) {
        if self.en_passant_capturers(target).any() {
            self.en_passant = Some(target);
            self.key ^= zobrist::en_passant(self.en_passant);
        }
    }

    #[inline(always)]
    pub(super) fn put(&mut self, piece: Piece, square: Square) {
        self.toggle(piece, square.bit(), zobrist::piece(piece, square));
        self.mailbox[square.index()] = Some(piece);
    }

    fn remove(&mut self, square: Square) {
        if let Some(piece) = self.mailbox[square.index()].take() {
            self.toggle(piece, square.bit(), zobrist::piece(piece, square));
        }
    }

    #[inline(always)]
    fn toggle(&mut self, piece: Piece, squares: Bitboard, key: u64) {
        self.by_role[piece.role().index()] ^= squares;
        self.by_color[piece.color().index()] ^= squares;
        self.key ^= key;
        self.partial_keys
            [select_unpredictable(piece.role() == Role::Pawn, PAWN_KEY, piece.color().index())] ^= key;
    }

    #[inline(always)]
    pub(super) fn find_checks_and_pins(&mut self) {
        let us = self.side_to_move;
        let king = self.king(us);
        let leapers = attacks::knight(king) & self.by_role(Role::Knight)
            | attacks::pawn(us, king) & self.by_role(Role::Pawn);
        let (sliders, shields) = self.aimed_at_king(us);
        self.checkers = leapers & self.by_color(!us) | sliders;
        self.king_shields[us.index()] = shields;
        self.king_shields[(!us).index()] = self.aimed_at_king(!us).1;
    }

    /// The enemy sliders that reach this king, and the pieces that alone stop one.
    #[inline(always)]
    fn aimed_at_king(&self, color: Color) -> (Bitboard, Bitboard) {
        let king = self.king(color);
        let aimed = attacks::diagonals(king) & self.diagonal_sliders()
            | attacks::straights(king) & self.straight_sliders();
        let (mut checkers, mut shields) = (Bitboard::EMPTY, Bitboard::EMPTY);
        for slider in aimed & self.by_color(!color) {
            let in_the_way = attacks::between(king, slider) & self.occupied();
            checkers |= select_unpredictable(in_the_way.is_empty(), slider.bit(), Bitboard::EMPTY);
            shields |= select_unpredictable(in_the_way.several(), Bitboard::EMPTY, in_the_way);
        }
        (checkers, shields)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_shows_whether_one_quiet_move_of_a_piece_leads_to_it() {
        let position = Position::from_fen("4k3/8/8/3p4/8/2N5/4P3/1R2K3 w - - 0 1").unwrap();
        for mv in position.legal_moves() {
            let is_reversible = position.play(mv).halfmove_clock() > 0;
            assert_eq!(position.has_quiet_move_to(position.play(mv).key()), is_reversible, "{mv:?}");
        }
        let past_the_king = Position::from_fen("4k3/8/8/3p4/8/2N5/4P3/4K2R b - - 1 1").unwrap();
        assert!(!position.has_quiet_move_to(past_the_king.key()));
    }
}
