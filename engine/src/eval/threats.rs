//! Attacks on pieces, and control of squares.

use super::coverage::Coverage;
use super::sink::Sink;
use super::tactics::turn;
use crate::board::{Bitboard, Color, Position, Role, Square, attacks};
use crate::params::Term;

/// Files c to f on ranks 2 to 4.
const HOME_CENTRE: Bitboard = Bitboard(0x0000_0000_3c3c_3c00);
const MIDDLE_RANKS: Bitboard = Bitboard(0xffff << 24);
/// Knight, bishop, rook and queen.
const VICTIMS: usize = 4;
/// A piece's cheapest attacker is a pawn, a minor piece, a rook, or something else.
const ATTACKERS: usize = 4;
/// A piece is undefended, defended, or defended by a pawn.
const DEFENCES: usize = 3;

#[inline(always)]
pub(super) fn threats(sink: &mut impl Sink, position: &Position, coverage: &Coverage, us: Color) {
    let (ours, theirs) = (&coverage[us], &coverage[!us]);
    let targets = position.by_color(!us) & !position.by_role(Role::King);
    let (officers, pawns) = (position.officers(!us), position.pieces(!us, Role::Pawn));
    let held_firmly = theirs.by(Role::Pawn) | theirs.twice & !ours.twice;
    let weak = targets & !held_firmly & ours.any;

    let queens = position.pieces(!us, Role::Queen);
    for square in officers & ours.any {
        on_officer(sink, position, coverage, us, square, weak);
    }
    on_pawns(sink, position, coverage, us, weak);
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
    let [by_pawn, up_to_minor, up_to_rook] = ours.up_to();
    let outranked = officers & by_pawn | majors & up_to_minor | queens & up_to_rook;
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

/// We attack the enemy officer on `square`.
#[inline(always)]
fn on_officer(
    sink: &mut impl Sink,
    position: &Position,
    coverage: &Coverage,
    us: Color,
    square: Square,
    weak: Bitboard,
) {
    let (ours, theirs) = (&coverage[us], &coverage[!us]);
    let role = position.piece_at(square).map_or(Role::Knight, |victim| victim.role());
    let by = |attacker| ours.by(attacker).has(square);
    sink.add(us, Term::ThreatByPawn.at(role.index()), by(Role::Pawn));
    sink.add(us, Term::ThreatByKnight.at(role.index()), by(Role::Knight));
    sink.add(us, Term::ThreatByBishop.at(role.index()), by(Role::Bishop));
    sink.add(
        us,
        Term::ThreatByRook.at(role.index()),
        by(Role::Rook) & (weak.has(square) | (role == Role::Queen)),
    );

    let bit = |squares: Bitboard| usize::from(squares.has(square));
    let victim = VICTIMS * turn(position, us) + role.index() - Role::Knight.index();
    let cheapest = ATTACKERS - 1 - ours.up_to().into_iter().map(bit).sum::<usize>();
    let defence = bit(theirs.any) + bit(theirs.by(Role::Pawn));
    sink.add(us, Term::ThreatOnPiece.at(DEFENCES * (ATTACKERS * victim + cheapest) + defence), 1);
    sink.add(us, Term::DoubleThreatOnPiece.at(2 * victim + bit(theirs.twice)), ours.twice.has(square));
}

#[inline(always)]
fn on_pawns(sink: &mut impl Sink, position: &Position, coverage: &Coverage, us: Color, weak: Bitboard) {
    let (ours, theirs, pawns) = (&coverage[us], &coverage[!us], position.pieces(!us, Role::Pawn));
    let weak_to = |attacker| (pawns & weak & ours.by(attacker)).len();
    sink.add(us, Term::ThreatByKnight.at(Role::Pawn.index()), weak_to(Role::Knight));
    sink.add(us, Term::ThreatByBishop.at(Role::Pawn.index()), weak_to(Role::Bishop));
    sink.add(us, Term::ThreatByRook.at(Role::Pawn.index()), weak_to(Role::Rook));

    let (row, unsupported) = (2 * turn(position, us), pawns & !theirs.by(Role::Pawn));
    sink.add(us, Term::ThreatOnPawn.at(row), (pawns & ours.any & !theirs.any).len());
    sink.add(us, Term::ThreatOnPawn.at(row + 1), (unsupported & ours.twice & !theirs.twice).len());
    let row = 2 * turn(position, !us);
    sink.add(!us, Term::Lever.at(row), (unsupported & ours.by(Role::Pawn)).len());
    sink.add(!us, Term::Lever.at(row + 1), (pawns & !unsupported & ours.by(Role::Pawn)).len());
}

#[inline(always)]
pub(super) fn space(sink: &mut impl Sink, position: &Position, coverage: &Coverage, us: Color) {
    let pawns = position.pieces(us, Role::Pawn);
    let room = HOME_CENTRE.relative(us) & pawns.ahead(!us) & !pawns & !coverage[!us].by(Role::Pawn);
    sink.add(us, Term::Space, room.len() * position.officers(us).len());
    let ours_alone = (coverage[us].any & !coverage[!us].any).relative(us);
    sink.add(us, Term::Control.at(0), (ours_alone & Bitboard::LAST_THREE_RANKS).len());
    sink.add(us, Term::Control.at(1), (ours_alone & MIDDLE_RANKS).len());
}
