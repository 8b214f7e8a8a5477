//! What is at stake at a node: the pieces that either side could lose, and the squares that would check.

use crate::board::{Bitboard, Control, Move, Position, Role, Square, attacks};

/// A pawn on one of these is near enough to its end to be a threat.
const NEAR_PROMOTION: Bitboard = Bitboard::LAST_THREE_RANKS;

/// As the side to move sees them. They only guide the search, so pins and most discoveries are ignored.
pub(super) struct Threats {
    pub(super) enemy: Control,
    /// Our officers that a cheaper piece attacks, or that are attacked and undefended.
    pub(super) in_danger: Bitboard,
    /// By role.
    pub(super) checking_squares: [Bitboard; 6],
}

impl Threats {
    /// Stands in where only captures are tried, and working it out would not pay.
    pub(super) const UNKNOWN: Self =
        Self { enemy: Control::UNKNOWN, in_danger: Bitboard::EMPTY, checking_squares: [Bitboard::EMPTY; 6] };

    /// `defended` is what the side to move attacks, which may be a move out of date.
    #[inline(always)]
    pub(super) fn new(position: &Position, defended: Bitboard) -> Self {
        let us = position.side_to_move();
        let enemy = Control::of(position, !us);
        let outranked = |role: Role| position.by_role(role) & enemy.over[role.index()];
        let outranked = outranked(Role::Knight)
            | outranked(Role::Bishop)
            | outranked(Role::Rook)
            | outranked(Role::Queen);
        let in_danger = position.officers(us) & (outranked | enemy.any & !defended);
        Self { enemy, in_danger, checking_squares: position.checking_squares() }
    }

    /// The enemy officers that a piece of this role would like to take: better or undefended ones.
    #[inline(always)]
    fn prey(&self, position: &Position, role: Role) -> Bitboard {
        let (majors, queens) = (position.straight_sliders(), position.by_role(Role::Queen));
        let better = [Bitboard::ALL, majors, majors, queens, Bitboard::EMPTY, Bitboard::EMPTY];
        position.officers(!position.side_to_move()) & (better[role.index()] | !self.enemy.any)
    }

    /// Whether the piece that moves then attacks some prey, and whether it attacks an undefended pawn.
    #[inline(always)]
    pub(super) fn made_by(&self, position: &Position, mv: Move) -> [bool; 2] {
        let (us, role, to) = (position.side_to_move(), position.mover(mv).role(), mv.to());
        // Working out every role's attacks is faster than a mispredicted branch.
        let attacked = attacks::by_role(us, to, position.occupied())[role.index()];
        let is_near_end = (role == Role::Pawn) & NEAR_PROMOTION.relative(us).has(to);
        let loose_pawns = position.pieces(!us, Role::Pawn) & !self.enemy.any;
        [is_near_end | (attacked & self.prey(position, role)).any(), (attacked & loose_pawns).any()]
    }

    /// By role, the squares on which a piece would attack some prey, and would surely not be lost.
    #[inline(always)]
    pub(super) fn threatening_squares(&self, position: &Position) -> [Bitboard; 6] {
        let (us, occupied, safe) = (position.side_to_move(), position.occupied(), !self.enemy.any);
        let from = |role: Role| {
            let add = |squares, prey: Square| squares | attacks::of(role, prey, occupied);
            self.prey(position, role).into_iter().fold(Bitboard::EMPTY, add) & safe
        };
        let for_pawns = position.officers(!us).pawn_attacks(!us) | NEAR_PROMOTION.relative(us);
        let safe_for_pawns = safe | position.pieces(us, Role::Pawn).pawn_attacks(us);
        [
            for_pawns & safe_for_pawns,
            from(Role::Knight),
            from(Role::Bishop),
            from(Role::Rook),
            from(Role::Queen),
            Bitboard::EMPTY,
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn threats_of(position: &Position) -> Threats {
        Threats::new(position, Control::of(position, position.side_to_move()).any)
    }

    #[test]
    fn a_piece_is_in_danger_if_it_is_outranked_or_undefended() {
        // A pawn attacks the defended rook on d4. Rooks attack the loose knight and the defended bishop.
        let position = Position::from_fen("r3k2r/8/8/N3p3/3R3B/2P3P1/8/4K3 w - -").unwrap();
        let squares = ["a5", "d4"].map(|name| Square::parse(name).unwrap().bit());
        assert_eq!(threats_of(&position).in_danger, squares[0] | squares[1]);
    }

    #[test]
    fn a_move_threatens_only_better_or_undefended_pieces() {
        let position = Position::from_fen("6k1/5pp1/1p2b3/7n/8/8/8/R3K3 w - -").unwrap();
        let made_by = |text| threats_of(&position).made_by(&position, position.parse_move(text).unwrap());
        assert_eq!(made_by("a1a5"), [true, false], "the loose knight");
        assert_eq!(made_by("a1b1"), [false, true], "the loose pawn");
        assert_eq!(made_by("a1a7"), [false, false], "a defended pawn");
    }

    #[test]
    fn the_squares_that_order_the_moves_agree_with_the_test_of_each_move() {
        let mut threatening_moves = 0;
        let starts = include_str!("../uci/bench.fen").lines().map(|fen| Position::from_fen(fen).unwrap());
        for position in starts.flat_map(|start| start.legal_moves().into_iter().map(move |mv| start.play(mv)))
        {
            let threats = threats_of(&position);
            let squares = threats.threatening_squares(&position);
            for mv in position.legal_moves() {
                let role = position.mover(mv).role();
                if role != Role::King && !position.is_noisy(mv) && !threats.enemy.any.has(mv.to()) {
                    let [threatens, _] = threats.made_by(&position, mv);
                    assert_eq!(squares[role.index()].has(mv.to()), threatens, "{mv:?} in {position:?}");
                    threatening_moves += usize::from(threatens);
                }
            }
        }
        assert!(threatening_moves > 20, "{threatening_moves}");
    }
}
