//! Endgames that are more or less drawish than their material says, and mating a lone king.

use super::pawns;
use super::sink::Sink;
use crate::board::{Bitboard, Color, Position, Role, Square};
use crate::params::{Scale, Term};

/// From this many pawns on, more make no difference to the scale.
const PLENTY_OF_PAWNS: i32 = 5;
/// In files. It is counted from this, so that a usual ending keeps its factor.
const USUAL_ASYMMETRY: i32 = 2;
const KINDS_OF_FORCE: usize = 6;
/// In pawns.
const CLEAR_LEAD: i32 = 3;
const MINOR_PIECE: i32 = 3;
const ROOK: i32 = 5;
const QUEEN: i32 = 9;

#[inline(always)]
pub(super) fn scale(sink: &mut impl Sink, position: &Position, passers: Bitboard, us: Color) {
    let (pawns, all_pawns) = (position.pieces(us, Role::Pawn), position.by_role(Role::Pawn));
    let (ours, theirs) = (position.officers(us), position.officers(!us));
    if pawns.len() < PLENTY_OF_PAWNS {
        sink.scale(us, Scale::FewPawns.at(pawns.len() as usize), 1);
    }
    if pawns.is_empty() {
        let lead = officer_points(position, us) - officer_points(position, !us);
        sink.scale(us, Scale::NoMatingLead, lead <= MINOR_PIECE);
        sink.scale(us, Scale::CannotMate, !can_force_mate(position, us));
    } else {
        let one_flank =
            (all_pawns & Bitboard::QUEEN_SIDE).is_empty() || (all_pawns & !Bitboard::QUEEN_SIDE).is_empty();
        sink.scale(us, Scale::OneFlank, one_flank);
        sink.scale(us, Scale::Passer, (passers & pawns).len());
    }
    let bishops = position.by_role(Role::Bishop);
    if (bishops & Bitboard::DARK).len() == 1 && (bishops & ours).len() == 1 && (bishops & theirs).len() == 1 {
        sink.scale(us, Scale::OppositeBishops.at(usize::from(ours | theirs != bishops)), 1);
    }
    sink.scale(us, Scale::PawnLead, (2 * pawns.len() - all_pawns.len()).clamp(-CLEAR_LEAD, CLEAR_LEAD));
    sink.scale(us, Scale::EnemyPiece, theirs.len());
    sink.scale(us, Scale::EnemyPasser, (passers & !pawns).any());
    winnability(sink, position, us);
    if ours.several() {
        return;
    }
    sink.scale(us, Scale::PawnEnding, (ours | theirs).is_empty());
    let is_rook_ending = ours.any() && theirs.len() == 1 && ours | theirs == position.by_role(Role::Rook);
    sink.scale(us, Scale::RookEnding, is_rook_ending && pawns.len() <= (all_pawns ^ pawns).len() + 1);
    sink.scale(us, Scale::WrongCorner, has_wrong_corner(position, us));
}

/// What lets a lead be turned into a win: pieces to work with, and pawns that give play on two sides.
#[inline(always)]
fn winnability(sink: &mut impl Sink, position: &Position, us: Color) {
    sink.scale(us, Scale::OwnPiece.at(0), (position.officers(us) & !position.straight_sliders()).len());
    sink.scale(us, Scale::OwnPiece.at(1), position.pieces(us, Role::Rook).len());
    sink.scale(us, Scale::Queen.at(0), position.pieces(us, Role::Queen).any());
    sink.scale(us, Scale::Queen.at(1), position.pieces(!us, Role::Queen).any());
    sink.scale(us, Scale::PawnSpread, pawns::extra_spread(position));
    let files = |color| position.pieces(color, Role::Pawn).pawn_files();
    let one_sided = files(us) ^ files(!us);
    sink.scale(us, Scale::PawnAsymmetry, one_sided.count_ones() as i32 - USUAL_ASYMMETRY);
    sink.scale(us, Scale::Forces.at(KINDS_OF_FORCE * force(position, us) + force(position, !us)), 1);
}

/// No piece, a minor piece, several, a rook, a rook and more, or a queen.
#[inline(always)]
fn force(position: &Position, color: Color) -> usize {
    let officers = position.officers(color);
    let count = usize::from(officers.any()) + usize::from(officers.several());
    let without_queen = count + 2 * usize::from(position.pieces(color, Role::Rook).any());
    if position.pieces(color, Role::Queen).any() { KINDS_OF_FORCE - 1 } else { without_queen }
}

#[inline(always)]
fn officer_points(position: &Position, color: Color) -> i32 {
    let count = |role| position.pieces(color, role).len();
    MINOR_PIECE * (count(Role::Knight) + count(Role::Bishop))
        + ROOK * count(Role::Rook)
        + QUEEN * count(Role::Queen)
}

/// Without pawns, against a lone king.
#[inline(always)]
fn can_force_mate(position: &Position, us: Color) -> bool {
    let officers = position.officers(us);
    let only_two_knights = officers == position.pieces(us, Role::Knight) && officers.len() == 2;
    officer_points(position, us) > MINOR_PIECE && !only_two_knights
}

#[inline(always)]
fn has_wrong_corner(position: &Position, us: Color) -> bool {
    let pawns = position.pieces(us, Role::Pawn);
    let corner = Square::at(pawns.first().file(), 7).relative(us);
    let idle_bishops = position.pieces(us, Role::Bishop) & !Bitboard::shade_of(corner);
    pawns.any()
        && corner.files_from_edge() == 0
        && (pawns & !Bitboard::file(corner.file())).is_empty()
        && position.officers(us) == idle_bishops
        && position.king(!us).distance(corner) <= 1
}

/// Such positions are all won, so results can't teach the way to the mate.
#[inline(always)]
pub(super) fn mop_up(sink: &mut impl Sink, position: &Position, us: Color) {
    if position.by_color(!us).several() || !can_force_mate(position, us) {
        return;
    }
    let (king, hunter) = (position.king(!us), position.king(us));
    let steps_from_centre = 6 - king.files_from_edge() - king.rank().min(7 - king.rank());
    let gap = king.file().abs_diff(hunter.file()) + king.rank().abs_diff(hunter.rank());
    sink.add(us, Term::MopUpEdge, steps_from_centre as i32);
    sink.add(us, Term::MopUpCloseness, 14 - gap as i32);
    let (bishop, knight) = (position.pieces(us, Role::Bishop), position.pieces(us, Role::Knight));
    if bishop.len() == 1 && knight.len() == 1 && position.by_color(us).len() == 3 {
        // Mate needs a corner of the bishop's colour; a1 and h8 are dark.
        let king = if (bishop & Bitboard::DARK).any() { king } else { king.flipped() };
        sink.add(us, Term::MopUpCorner, (king.file() + king.rank()).abs_diff(7) as i32);
    }
}
