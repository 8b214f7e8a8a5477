//! What passed pawns are worth, given the kings and the other pieces.

use super::coverage::Coverage;
use super::sink::Sink;
use crate::board::{Bitboard, Color, Position, Role, Square, attacks};
use crate::params::Term;

/// A king further away than this is simply out of play.
const FAR: usize = 5;
/// The shape of the tables by where a king stands as seen from a passer.
const RANKS_BEHIND: usize = 2;
const KING_ROWS: usize = 6;
const KING_FILES: usize = 5;

/// Depends on pawns and kings alone.
#[inline(always)]
pub(super) fn race(sink: &mut impl Sink, position: &Position, passers: Bitboard, us: Color) {
    sink.add(us, Term::FurtherPasser, ((passers & position.by_color(us)).len() - 1).max(0));
    for square in passers & position.by_color(us) {
        let steps_of = |color| position.king(color).distance(square.forward(us)).min(FAR) as i32;
        sink.add(us, Term::PasserOwnKingDistance.on_pawn_rank(us, square), steps_of(us));
        sink.add(us, Term::PasserEnemyKingDistance.on_pawn_rank(us, square), steps_of(!us));
        let rank = square.relative(us).rank();
        for (table, king) in
            [(Term::PasserFromOwnKing, position.king(us)), (Term::PasserFromEnemyKing, position.king(!us))]
        {
            let row = (king.relative(us).rank() + RANKS_BEHIND).saturating_sub(rank).min(KING_ROWS - 1);
            let files_away = king.file().abs_diff(square.file()).min(KING_FILES - 1);
            sink.add(us, table.at(KING_FILES * row + files_away), rank as i32 - 1);
        }
    }
}

#[inline(always)]
pub(super) fn prospects(
    sink: &mut impl Sink,
    position: &Position,
    coverage: &Coverage,
    passers: Bitboard,
    us: Color,
) {
    let occupied = position.occupied();
    for square in passers & position.by_color(us) {
        let (next, path, behind) = (square.forward(us), square.bit().ahead(us), square.bit().ahead(!us));
        if occupied.has(next) {
            sink.add(us, Term::PasserBlocked.on_pawn_rank(us, square), 1);
        } else {
            let contested = coverage[!us].any | position.by_color(!us);
            sink.add(us, Term::PasserSafeStep.on_pawn_rank(us, square), !contested.has(next));
            sink.add(us, Term::PasserSafePath.on_pawn_rank(us, square), (contested & path).is_empty());
            sink.add(us, Term::PasserStepDefended.on_pawn_rank(us, square), coverage[us].any.has(next));
        }
        let urgency = square.relative(us).rank().saturating_sub(2).pow(2) as i32;
        let if_so = |holds: bool| urgency * i32::from(holds);
        sink.add(us, Term::PasserOnMove, if_so(position.side_to_move() == us));
        sink.add(us, Term::PasserDefended, if_so(coverage[us].any.has(square)));
        sink.add(us, Term::PasserAttacked, if_so(coverage[!us].any.has(square)));
        sink.add(us, Term::PasserAgainstOnePiece, if_so(!position.officers(!us).several()));
        sink.add(us, Term::PasserEnemyRookBehind, if_so((behind & position.pieces(!us, Role::Rook)).any()));
        for (index, role) in [Role::Knight, Role::Bishop, Role::Rook, Role::Queen].into_iter().enumerate() {
            sink.add(us, Term::PasserAgainst.at(index), if_so(position.pieces(!us, role).any()));
            let watched = coverage[!us].by(role) | position.pieces(!us, role);
            sink.add(us, Term::PasserWatched.at(index), if_so((path & watched).any()));
        }
        let file = Bitboard::file(square.file());
        let near = file.beside().beside() | file.beside() | file;
        sink.add(us, Term::PasserCompany.at(0), urgency * (near & position.officers(us)).len());
        sink.add(us, Term::PasserCompany.at(1), urgency * (near & position.officers(!us)).len());
        let rooks_behind = behind & position.pieces(us, Role::Rook);
        if rooks_behind.any() {
            sink.add(us, Term::PasserRookBehind, (attacks::rook(square, occupied) & rooks_behind).any());
        }
        if position.officers(!us).is_empty() && (path & occupied).is_empty() {
            sink.add(us, Term::PasserOutrunsKing, outruns_king(position, square, us));
        }
    }
}

#[inline(always)]
fn outruns_king(position: &Position, pawn: Square, us: Color) -> bool {
    let promotion = Square::at(pawn.file(), 7).relative(us);
    // From its first rank a pawn takes two steps at once.
    let pawn_moves = pawn.distance(promotion).min(5);
    pawn_moves + usize::from(position.side_to_move() != us) < position.king(!us).distance(promotion)
}
