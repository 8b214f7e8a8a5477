//! A valid position, and what can be asked of it.

use std::fmt;

use super::{Bitboard, Color, Move, Piece, Role, Square, attacks};

pub(super) const PAWN_KEY: usize = 2;

/// Made only from a checked `Setup` or by a legal move, and small enough to copy for each move.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub(super) by_role: [Bitboard; 6],
    pub(super) by_color: [Bitboard; 2],
    pub(super) mailbox: [Option<Piece>; 64],
    pub(super) key: u64,
    /// The keys of White's pieces, of Black's pieces, and of the pawns.
    pub(super) partial_keys: [u64; 3],
    pub(super) castling_rooks: Bitboard,
    pub(super) checkers: Bitboard,
    /// For each king, the pieces of either colour that alone stand between it and an enemy slider.
    pub(super) king_shields: [Bitboard; 2],
    pub(super) side_to_move: Color,
    /// Set only if the capture is legal, so that equal positions have equal keys.
    pub(super) en_passant: Option<Square>,
    pub(super) halfmove_clock: u16,
    pub(super) fullmove_number: u16,
}

impl Position {
    pub const fn side_to_move(&self) -> Color {
        self.side_to_move
    }

    pub const fn piece_at(&self, square: Square) -> Option<Piece> {
        self.mailbox[square.index()]
    }

    pub(crate) const fn mailbox(&self) -> &[Option<Piece>; 64] {
        &self.mailbox
    }

    pub const fn by_role(&self, role: Role) -> Bitboard {
        self.by_role[role.index()]
    }

    pub const fn by_color(&self, color: Color) -> Bitboard {
        self.by_color[color.index()]
    }

    #[inline(always)]
    pub fn pieces(&self, color: Color, role: Role) -> Bitboard {
        self.by_color(color) & self.by_role(role)
    }

    #[inline(always)]
    pub fn occupied(&self) -> Bitboard {
        self.by_color[0] | self.by_color[1]
    }

    #[inline(always)]
    pub fn king(&self, color: Color) -> Square {
        self.pieces(color, Role::King).first()
    }

    /// Knights, bishops, rooks and queens.
    #[inline(always)]
    pub fn officers(&self, color: Color) -> Bitboard {
        self.by_color(color) & !(self.by_role(Role::Pawn) | self.by_role(Role::King))
    }

    pub const fn key(&self) -> u64 {
        self.key
    }

    pub const fn pawn_key(&self) -> u64 {
        self.partial_keys[PAWN_KEY]
    }

    pub const fn non_pawn_key(&self, color: Color) -> u64 {
        self.partial_keys[color.index()]
    }

    pub const fn castling_rooks(&self) -> Bitboard {
        self.castling_rooks
    }

    pub const fn en_passant(&self) -> Option<Square> {
        self.en_passant
    }

    pub const fn halfmove_clock(&self) -> u16 {
        self.halfmove_clock
    }

    pub const fn fullmove_number(&self) -> u16 {
        self.fullmove_number
    }

    pub const fn in_check(&self) -> bool {
        self.checkers.any()
    }

    #[inline(always)]
    pub(crate) fn pinned(&self, color: Color) -> Bitboard {
        self.shields_of_king(color) & self.by_color(color)
    }

    #[inline(always)]
    pub(crate) fn shields_of_king(&self, color: Color) -> Bitboard {
        self.king_shields[color.index()]
    }

    /// The piece that a legal move moves.
    #[inline(always)]
    pub(crate) fn mover(&self, mv: Move) -> Piece {
        debug_assert!(self.piece_at(mv.from()).is_some());
        self.piece_at(mv.from()).unwrap_or(Piece::WhitePawn)
    }

    #[inline(always)]
    pub fn victim(&self, mv: Move) -> Option<Role> {
        match self.piece_at(mv.to()) {
            Some(piece) if !mv.is_castling() => Some(piece.role()),
            _ => mv.is_en_passant().then_some(Role::Pawn),
        }
    }

    #[inline(always)]
    pub fn is_capture(&self, mv: Move) -> bool {
        self.victim(mv).is_some()
    }

    /// A capture, or a promotion to a queen.
    #[inline(always)]
    pub(crate) fn is_noisy(&self, mv: Move) -> bool {
        self.by_color(!self.side_to_move).has(mv.to()) | mv.is_noisy_by_kind()
    }

    #[inline(always)]
    pub(crate) fn diagonal_sliders(&self) -> Bitboard {
        self.by_role(Role::Bishop) | self.by_role(Role::Queen)
    }

    #[inline(always)]
    pub(crate) fn straight_sliders(&self) -> Bitboard {
        self.by_role(Role::Rook) | self.by_role(Role::Queen)
    }

    /// The pieces of both colours that attack `square`, if `occupied` is what blocks sliders.
    #[inline(always)]
    pub(crate) fn attackers(&self, square: Square, occupied: Bitboard) -> Bitboard {
        attacks::pawn(Color::White, square) & self.pieces(Color::Black, Role::Pawn)
            | attacks::pawn(Color::Black, square) & self.pieces(Color::White, Role::Pawn)
            | attacks::knight(square) & self.by_role(Role::Knight)
            | attacks::king(square) & self.by_role(Role::King)
            | attacks::bishop(square, occupied) & self.diagonal_sliders()
            | attacks::rook(square, occupied) & self.straight_sliders()
    }

    #[inline(always)]
    pub(super) fn is_attacked_by(&self, color: Color, square: Square, occupied: Bitboard) -> bool {
        (self.attackers(square, occupied) & self.by_color(color) & occupied).any()
    }

    /// No sequence of moves can mate.
    #[inline]
    pub fn has_insufficient_material(&self) -> bool {
        if (self.by_role(Role::Pawn) | self.straight_sliders()).any() {
            return false;
        }
        let (knights, bishops) = (self.by_role(Role::Knight), self.by_role(Role::Bishop));
        let one_shade = (bishops & Bitboard::DARK).is_empty() || (bishops & !Bitboard::DARK).is_empty();
        !(knights | bishops).several() || knights.is_empty() && one_shade
    }

    /// A hundred plies without a capture or a pawn's move, the last of which did not mate.
    #[inline]
    pub fn is_fifty_move_draw(&self) -> bool {
        self.halfmove_clock >= 100 && !(self.in_check() && self.legal_moves().is_empty())
    }
}

impl fmt::Debug for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.fen())
    }
}
