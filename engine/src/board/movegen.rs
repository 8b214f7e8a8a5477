//! Generating legal moves, in two stages.

use arrayvec::ArrayVec;

use super::{Bitboard, Move, Position, Role, Square, attacks};

/// Games reach 218 moves and composed positions about 290. No arrangement of pieces comes near this.
pub(crate) const MAX_MOVES: usize = 512;

/// Captures, and promotions to a queen.
pub(crate) const NOISY: u8 = 1;
pub(crate) const QUIET: u8 = 2;

pub type MoveList = ArrayVec<Move, MAX_MOVES>;

/// Receives the moves that are generated.
pub(crate) trait Emit {
    fn one(&mut self, mv: Move);

    /// The plain moves of one piece, together, so that what they share is worked out once.
    #[inline(always)]
    fn several(&mut self, from: Square, targets: Bitboard) {
        for to in targets {
            self.one(Move::normal(from, to));
        }
    }
}

impl<F: FnMut(Move)> Emit for F {
    #[inline(always)]
    fn one(&mut self, mv: Move) {
        self(mv);
    }
}

impl Position {
    pub fn legal_moves(&self) -> MoveList {
        let mut moves = MoveList::new();
        self.generate::<{ NOISY | QUIET }>(&mut |mv| moves.push(mv));
        moves
    }

    /// Whether some capture or promotion wins material, after all exchanges on its square.
    pub fn can_win_material(&self) -> bool {
        let mut can = false;
        self.generate::<NOISY>(&mut |mv| can = can || self.see_at_least(mv, 1));
        can
    }

    /// Those of `pieces` that get to `to` without castling, promoting or capturing en passant.
    #[inline]
    pub fn plain_moves(&self, pieces: Bitboard, to: Square) -> impl Iterator<Item = Move> {
        pieces.into_iter().map(move |from| Move::normal(from, to)).filter(|&mv| self.is_legal(mv))
    }

    #[inline(always)]
    pub(crate) fn generate<const KINDS: u8>(&self, emit: &mut impl Emit) {
        let safe = |steps: Bitboard| {
            let safe_steps = steps.into_iter().filter(|&to| self.is_safe_for_king(to));
            safe_steps.fold(Bitboard::EMPTY, |safe, to| safe | to.bit())
        };
        self.generate_with::<KINDS>(safe, emit);
    }

    /// `safe` picks those of the king's steps that are safe.
    #[inline(always)]
    pub(crate) fn generate_with<const KINDS: u8>(
        &self,
        safe: impl FnOnce(Bitboard) -> Bitboard,
        emit: &mut impl Emit,
    ) {
        let (us, occupied) = (self.side_to_move, self.occupied());
        let king = self.king(us);
        let mut wanted = Bitboard::EMPTY;
        if KINDS & NOISY != 0 {
            wanted |= self.by_color(!us);
        }
        if KINDS & QUIET != 0 {
            wanted |= !occupied;
        }
        if !self.checkers.several() {
            let allowed = self.check_answers();
            self.pawn_moves::<KINDS>(allowed, emit);
            self.officer_moves(wanted & allowed, emit);
        }
        emit.several(king, safe(attacks::king(king) & wanted));
        if KINDS & QUIET != 0 {
            for rook in self.castling_rooks & self.by_color(us) {
                if self.can_castle(rook) {
                    emit.one(Move::castling(king, rook));
                }
            }
        }
    }

    #[inline(always)]
    fn officer_moves(&self, targets: Bitboard, emit: &mut impl Emit) {
        let ours = self.by_color(self.side_to_move);
        // Written out, since a loop over the roles would not be unrolled.
        self.moves_like(Role::Knight, self.by_role(Role::Knight) & ours, targets, emit);
        self.moves_like(Role::Bishop, self.diagonal_sliders() & ours, targets, emit);
        self.moves_like(Role::Rook, self.straight_sliders() & ours, targets, emit);
    }

    #[inline(always)]
    fn moves_like(&self, role: Role, movers: Bitboard, targets: Bitboard, emit: &mut impl Emit) {
        for from in movers {
            emit.several(from, attacks::of(role, from, self.occupied()) & targets & self.pin_line(from));
        }
    }

    #[inline(always)]
    fn pawn_moves<const KINDS: u8>(&self, allowed: Bitboard, emit: &mut impl Emit) {
        let (us, empty) = (self.side_to_move, !self.occupied());
        let (pawns, last_rank) = (self.pieces(us, Role::Pawn), Bitboard::relative_rank(us, 7));
        let may_push = pawns & (!self.pinned(us) | Bitboard::file(self.king(us).file()));
        let steps = may_push.forward(us) & empty;
        for to in steps & allowed & last_rank {
            emit_promotions(to.forward(!us), to, KINDS & NOISY != 0, KINDS & QUIET != 0, emit);
        }
        if KINDS & NOISY != 0 {
            let victims = self.by_color(!us) & allowed;
            for from in pawns & victims.pawn_attacks(!us) {
                for to in attacks::pawn(us, from) & victims & self.pin_line(from) {
                    if last_rank.has(to) {
                        emit_promotions(from, to, true, true, emit);
                    } else {
                        emit.one(Move::normal(from, to));
                    }
                }
            }
            if let Some(to) = self.en_passant {
                for from in self.en_passant_capturers(to) {
                    emit.one(Move::en_passant(from, to));
                }
            }
        }
        if KINDS & QUIET != 0 {
            for to in steps & allowed & !last_rank {
                emit.one(Move::normal(to.forward(!us), to));
            }
            for to in (steps & Bitboard::relative_rank(us, 2)).forward(us) & empty & allowed {
                emit.one(Move::normal(to.forward(!us).forward(!us), to));
            }
        }
    }
}

#[inline(always)]
fn emit_promotions(from: Square, to: Square, queen: bool, others: bool, emit: &mut impl Emit) {
    if queen {
        emit.one(Move::promoting(from, to, Role::Queen));
    }
    if others {
        for role in [Role::Knight, Role::Rook, Role::Bishop] {
            emit.one(Move::promoting(from, to, role));
        }
    }
}
