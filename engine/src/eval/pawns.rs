//! Pawn structure: terms that depend on the pawns alone.

use super::sink::Sink;
use crate::board::{Bitboard, Color, Position, Role, attacks};
use crate::params::Term;

/// Returns our passed pawns.
#[inline(always)]
pub(super) fn structure(sink: &mut impl Sink, position: &Position, us: Color) -> Bitboard {
    let (ours, theirs) = (position.pieces(us, Role::Pawn), position.pieces(!us, Role::Pawn));
    sink.add(us, Term::Material.at(Role::Pawn.index()), ours.len());
    let mut passers = Bitboard::EMPTY;
    for square in ours {
        let (next, ahead) = (square.forward(us), square.bit().ahead(us));
        let neighbours = ours & Bitboard::file(square.file()).beside();
        let helpers = neighbours & !ahead.beside();
        let sentries = theirs & ahead.beside();
        let is_opposed = (theirs & ahead).any();
        let is_doubled = (ours & ahead).any();
        let is_backward = neighbours.any() && helpers.is_empty() && (theirs & attacks::pawn(us, next)).any();

        sink.add(us, Term::PstPawn.on(us, square), 1);
        sink.add(us, Term::IsolatedPawn, neighbours.is_empty());
        sink.add(us, Term::DoubledPawn, is_doubled);
        sink.add(us, Term::BackwardPawn, is_backward);
        sink.add(us, Term::WeakPawnOnOpenFile, (neighbours.is_empty() || is_backward) && !is_opposed);
        sink.add(us, Term::SupportedPawn.on_pawn_rank(us, square), (ours & attacks::pawn(!us, square)).len());
        sink.add(us, Term::PhalanxPawn.on_pawn_rank(us, square), (ours & square.bit().beside()).any());
        sink.add(us, Term::BlockedPawn.on_pawn_rank(us, square), theirs.has(next));
        if is_opposed || is_doubled {
            continue;
        }
        if sentries.is_empty() {
            passers |= square.bit();
            sink.add(us, Term::PasserByRank.on_pawn_rank(us, square), 1);
            sink.add(us, Term::PasserByFile.at(square.files_from_edge()), 1);
        } else {
            sink.add(us, Term::CandidatePasser.on_pawn_rank(us, square), helpers.len() >= sentries.len());
        }
    }
    passers
}
