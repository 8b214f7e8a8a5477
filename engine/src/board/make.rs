//! Making moves.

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
        self.remove(piece, from);
        if mv.is_castling() {
            let (rook, (king_to, rook_to)) = (Piece::new(us, Role::Rook), mv.castling_targets());
            self.remove(rook, to);
            self.put(rook, rook_to);
            self.put(piece, king_to);
        } else {
            let captured_on = if mv.is_en_passant() { to.forward(!us) } else { to };
            if let Some(victim) = self.piece_at(captured_on) {
                self.remove(victim, captured_on);
                self.halfmove_clock = 0;
            }
            self.put(mv.promotion().map_or(piece, |role| Piece::new(us, role)), to);
        }
        let left_home = if piece.role() == Role::King { Bitboard::relative_rank(us, 0) } else { from.bit() };
        let lost_rights = self.castling_rooks & (left_home | to.bit());
        self.castling_rooks ^= lost_rights;
        self.key ^= zobrist::castling(lost_rights);
        self.pass_turn();
        self.find_checks_and_pins();
        if piece.role() == Role::Pawn {
            self.halfmove_clock = 0;
            if from.index().abs_diff(to.index()) == 16 {
                self.offer_en_passant(from.forward(us));
            }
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
        let captured = self.piece_at(mv.to()).map_or(0, |victim| zobrist::piece(victim, mv.to()));
        self.key
            ^ zobrist::BLACK_TO_MOVE
            ^ zobrist::piece(piece, mv.from())
            ^ zobrist::piece(piece, mv.to())
            ^ captured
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
        self.toggle(piece, square);
        self.mailbox[square.index()] = Some(piece);
    }

    #[inline(always)]
    fn remove(&mut self, piece: Piece, square: Square) {
        self.toggle(piece, square);
        self.mailbox[square.index()] = None;
    }

    #[inline(always)]
    fn toggle(&mut self, piece: Piece, square: Square) {
        let key = zobrist::piece(piece, square);
        self.by_role[piece.role().index()] ^= square.bit();
        self.by_color[piece.color().index()] ^= square.bit();
        self.key ^= key;
        let pawn_part = if piece.role() == Role::Pawn { key } else { 0 };
        self.pawn_key ^= pawn_part;
        self.non_pawn_keys[piece.color().index()] ^= key ^ pawn_part;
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
            if in_the_way.is_empty() {
                checkers |= slider.bit();
            } else if !in_the_way.several() {
                shields |= in_the_way;
            }
        }
        (checkers, shields)
    }
}
