//! Attacks on pieces, and control of squares.

use super::coverage::Coverage;
use super::sink::Sink;
use super::tactics::turn;
use crate::board::{Bitboard, Color, Position, Role, attacks};
use crate::params::Term;

/// Files c to f on ranks 2 to 4.
const HOME_CENTRE: Bitboard = Bitboard(0x0000_0000_3c3c_3c00);

#[inline(always)]
pub(super) fn threats(sink: &mut impl Sink, position: &Position, coverage: &Coverage, us: Color) {
    let (ours, theirs) = (&coverage[us], &coverage[!us]);
    let targets = position.by_color(!us) & !position.by_role(Role::King);
    let (officers, pawns) = (position.officers(!us), position.pieces(!us, Role::Pawn));
    let held_firmly = theirs.by(Role::Pawn) | theirs.twice & !ours.twice;
    let weak = targets & !held_firmly & ours.any;

    by_victim(sink, position, us, Term::ThreatByPawn, officers & ours.by(Role::Pawn));
    by_victim(sink, position, us, Term::ThreatByKnight, (officers | weak) & ours.by(Role::Knight));
    by_victim(sink, position, us, Term::ThreatByBishop, (officers | weak) & ours.by(Role::Bishop));
    let queens = position.pieces(!us, Role::Queen);
    by_victim(sink, position, us, Term::ThreatByRook, (queens | weak) & ours.by(Role::Rook));
    sink.add(us, Term::ThreatByKing, (weak & ours.by(Role::King)).any());
    sink.add(us, Term::ThreatHanging.at(0), (weak & !theirs.any & pawns).len());
    sink.add(us, Term::ThreatHanging.at(1), (weak & !theirs.any & officers).len());
    sink.add(us, Term::RestrictedSquare, (theirs.any & ours.any & !held_firmly).len());

    let empty = !position.occupied();
    let steps = position.pieces(us, Role::Pawn).forward(us) & empty;
    let pushes = steps | (steps & Bitboard::relative_rank(us, 2)).forward(us) & empty;
    let safe_pushes = pushes & !theirs.by(Role::Pawn) & (ours.any | !theirs.any);
    let pushed_at = safe_pushes.pawn_attacks(us) & officers;
    sink.add(us, Term::ThreatByPawnPush, pushed_at.len());
    sink.add(us, Term::ThreatByPushOnMove, (position.side_to_move() == us) & pushed_at.any());
    let below_targets = (officers | position.king(!us).bit()).forward(!us);
    let forks = safe_pushes & below_targets.west() & below_targets.east();
    sink.add(us, Term::PawnFork.at(turn(position, us)), forks.any());

    let majors = queens | position.pieces(!us, Role::Rook);
    let outranked = officers & ours.by(Role::Pawn)
        | majors & (ours.by(Role::Knight) | ours.by(Role::Bishop))
        | queens & ours.by(Role::Rook);
    sink.add(us, Term::ThreatOnMove, position.side_to_move() == us && outranked.any());

    for queen in queens {
        let safe = ours.mobility_area & !position.pieces(us, Role::Pawn) & !held_firmly;
        let by_slider = attacks::bishop(queen, !empty) & ours.by(Role::Bishop)
            | attacks::rook(queen, !empty) & ours.by(Role::Rook);
        sink.add(
            us,
            Term::ThreatOnQueenNext.at(0),
            (attacks::knight(queen) & ours.by(Role::Knight) & safe).len(),
        );
        sink.add(us, Term::ThreatOnQueenNext.at(1), (by_slider & safe & ours.twice).len());
    }
}

#[inline(always)]
fn by_victim(sink: &mut impl Sink, position: &Position, us: Color, table: Term, victims: Bitboard) {
    for square in victims {
        sink.add(us, table.at(position.piece_at(square).map_or(0, |victim| victim.role().index())), 1);
    }
}

#[inline(always)]
pub(super) fn space(sink: &mut impl Sink, position: &Position, coverage: &Coverage, us: Color) {
    let pawns = position.pieces(us, Role::Pawn);
    let room = HOME_CENTRE.relative(us) & pawns.ahead(!us) & !pawns & !coverage[!us].by(Role::Pawn);
    sink.add(us, Term::Space, room.len() * position.officers(us).len());
}
