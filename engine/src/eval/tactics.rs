//! What the next move or two may bring: pieces that are loose, trapped or in a slider's line.
//!
//! Most of these depend on who is to move, and have a second set of weights for the side that waits.

use super::coverage::{Coverage, attacks_of_officer};
use super::sink::Sink;
use crate::board::{Bitboard, Color, Position, Role, Square, attacks};
use crate::params::Term;

/// A piece with this many safe squares is in no danger of being trapped.
const ENOUGH_SQUARES: usize = 4;
/// The length of a row in the tables of victims.
const VICTIMS: usize = 4;

/// 0 for the side to move, and 1 for the other.
#[inline(always)]
pub(super) fn turn(position: &Position, side: Color) -> usize {
    usize::from(position.side_to_move() != side)
}

#[inline(always)]
pub(super) fn weaknesses(sink: &mut impl Sink, position: &Position, coverage: &Coverage, us: Color) {
    let (ours, theirs) = (&coverage[us], &coverage[!us]);
    let [by_pawn, by_minor, by_rook] = theirs.up_to();
    let en_prise = at_risk(sink, position, coverage, us, Role::Knight, by_pawn)
        | at_risk(sink, position, coverage, us, Role::Bishop, by_pawn)
        | at_risk(sink, position, coverage, us, Role::Rook, by_minor)
        | at_risk(sink, position, coverage, us, Role::Queen, by_rook);

    let (pawns, outnumbered) =
        (position.pieces(us, Role::Pawn), theirs.twice & !ours.twice & !ours.by(Role::Pawn));
    sink.add(us, Term::Outnumbered.at(0), (pawns & outnumbered).len());
    sink.add(us, Term::Outnumbered.at(1), (position.pieces(us, Role::Knight) & outnumbered).len());
    if en_prise.any() {
        victims(sink, position, us, en_prise | pawns & (theirs.any & !ours.any | outnumbered));
    }
}

/// Returns those of our pieces of one role that are en prise.
#[inline(always)]
fn at_risk(
    sink: &mut impl Sink,
    position: &Position,
    coverage: &Coverage,
    us: Color,
    role: Role,
    by_lesser: Bitboard,
) -> Bitboard {
    let (ours, theirs) = (&coverage[us], &coverage[!us]);
    let (pieces, index) = (position.pieces(us, role), role.index() - Role::Knight.index());
    let en_prise = pieces & (by_lesser | theirs.any & !ours.any);
    // A square that this piece alone covers is undefended once it stands there.
    let safe = !(position.by_color(us) | by_lesser | theirs.any & !ours.twice);
    for square in if sink.uses(Term::FewSafeSquares) { pieces } else { en_prise } {
        let squares = (attacks_of_officer(position, us, role, square) & safe).len() as usize;
        let slot = ENOUGH_SQUARES * index + squares % ENOUGH_SQUARES;
        sink.add(us, Term::FewSafeSquares.at(slot), squares < ENOUGH_SQUARES);
        sink.add(us, Term::FewEscapes.at(slot), en_prise.has(square) & (squares < ENOUGH_SQUARES));
    }
    let (pinned, pressed) = (pieces & position.pinned(us), theirs.twice | by_lesser);
    if pinned.any() {
        sink.add(us, Term::PiecePinned.at(2 * index), (pinned & !pressed).len());
        sink.add(us, Term::PiecePinned.at(2 * index + 1), (pinned & pressed).len());
    }
    sink.add(us, Term::LoosePiece.at(index), (pieces & !ours.any).len());
    en_prise
}

/// One move saves only one of the `threatened`, which include an officer.
#[inline(always)]
fn victims(sink: &mut impl Sink, position: &Position, us: Color, threatened: Bitboard) {
    let (mut first, mut second) = (0, None);
    for (count, square) in threatened.into_iter().enumerate() {
        let role = position.piece_at(square).map_or(0, |piece| piece.role().index());
        if count > 0 {
            second = second.max(Some(role.min(first)));
        }
        first = first.max(role);
    }
    let table = VICTIMS * turn(position, us);
    sink.add(us, Term::FirstVictim.at(table + first - Role::Knight.index()), 1);
    if let Some(second) = second {
        sink.add(us, Term::SecondVictim.at(table + second.min(Role::Rook.index())), 1);
    }
}

#[inline(always)]
pub(super) fn lines(sink: &mut impl Sink, position: &Position, coverage: &Coverage, us: Color) {
    let (ours, king) = (&coverage[us], position.king(!us));
    let queens = position.pieces(!us, Role::Queen);
    let (diagonal, straight) = (position.diagonal_sliders(), position.straight_sliders());
    let screens_of_king = screens(position, king, diagonal, straight, us) & position.officers(us);
    sink.add(us, Term::DiscoveredCheck.at(turn(position, us)), screens_of_king.any());
    for queen in queens {
        let screens = screens(position, queen, diagonal & !straight, straight & !diagonal, us);
        sink.add(!us, Term::QueenExposed, screens.any());
        sink.add(us, Term::DiscoveryOnQueen.at(turn(position, us)), (screens & position.officers(us)).any());
        sink.add(us, Term::PinToQueen, (screens & position.officers(!us) & ours.twice).any());
    }
}

/// The pieces that stand alone between `target` and one of our sliders.
#[inline(always)]
fn screens(
    position: &Position,
    target: Square,
    diagonal: Bitboard,
    straight: Bitboard,
    us: Color,
) -> Bitboard {
    let aimed = attacks::diagonals(target) & diagonal | attacks::straights(target) & straight;
    let in_the_way = |slider| attacks::between(target, slider) & position.occupied();
    let lines = (aimed & position.by_color(us)).into_iter().map(in_the_way);
    lines.filter(|pieces| !pieces.several()).fold(Bitboard::EMPTY, |all, screen| all | screen)
}
