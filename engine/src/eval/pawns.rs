//! Pawn structure: terms that depend on the pawns alone.

use super::HALF_FILES;
use super::sink::Sink;
use crate::board::{Bitboard, Color, Position, Role, Square, attacks};
use crate::params::Term;

/// Files b to g on ranks 3 and 4.
const FRONT_YARD: Bitboard = Bitboard(0x0000_0000_7e7e_0000);
const PAWN_RANKS: usize = 6;
/// The other pawn of a pair is ours or theirs, and on the same file or the next.
const PAIR_CASES: usize = 4;

/// Returns our passed pawns.
#[inline(always)]
pub(super) fn structure(sink: &mut impl Sink, position: &Position, us: Color) -> Bitboard {
    let (ours, theirs) = (position.pieces(us, Role::Pawn), position.pieces(!us, Role::Pawn));
    sink.add(us, Term::Material.at(Role::Pawn.index()), ours.len());
    sink.add(us, Term::Hole, (FRONT_YARD.relative(us) & !ours.ahead(us).beside()).len());
    let mut passers = Bitboard::EMPTY;
    for square in ours {
        let (next, ahead) = (square.forward(us), square.bit().ahead(us));
        let neighbours = ours & Bitboard::file(square.file()).beside();
        let helpers = neighbours & !ahead.beside();
        let sentries = theirs & ahead.beside();
        let is_opposed = (theirs & ahead).any();
        let is_doubled = (ours & ahead).any();
        let supporters = ours & attacks::pawn(!us, square);
        let is_phalanx = (ours & square.bit().beside()).any();
        let is_backward = neighbours.any() && helpers.is_empty() && (theirs & attacks::pawn(us, next)).any();

        sink.add(us, Term::PstPawn.on(us, square), 1);
        sink.add(us, Term::IsolatedPawn, neighbours.is_empty());
        sink.add(us, Term::DoubledPawn, is_doubled);
        sink.add(us, Term::BackwardPawn, is_backward);
        sink.add(us, Term::WeakPawnOnOpenFile, (neighbours.is_empty() || is_backward) && !is_opposed);
        sink.add(us, Term::SupportedPawn.on_pawn_rank(us, square), supporters.len());
        sink.add(us, Term::PhalanxPawn.on_pawn_rank(us, square), is_phalanx);
        sink.add(us, Term::BlockedPawn.on_pawn_rank(us, square), theirs.has(next));
        let kind = [neighbours.is_empty(), supporters.any(), is_phalanx, helpers.is_empty()];
        let kind = kind.into_iter().take_while(|&is| !is).count();
        let row = 2 * kind + usize::from(is_opposed);
        sink.add(us, Term::PawnKind.at(HALF_FILES * row + square.files_from_edge()), 1);
        pairs(sink, position, us, square);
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

/// Our pawn on `square` with each other pawn on its file and the two beside it.
#[inline(always)]
fn pairs(sink: &mut impl Sink, position: &Position, us: Color, square: Square) {
    let (file, rank_of) = (Bitboard::file(square.file()), |pawn: Square| pawn.relative(us).rank() - 1);
    for other in position.by_role(Role::Pawn) & (file | file.beside()) ^ square.bit() {
        let case = 2 * usize::from(position.by_color(!us).has(other)) + usize::from(!file.has(other));
        sink.add(
            us,
            Term::PawnPair.at(PAWN_RANKS * (PAIR_CASES * rank_of(square) + case) + rank_of(other)),
            1,
        );
    }
}

/// How many more files the pawns span than they do in a usual ending.
#[inline(always)]
pub(super) fn extra_spread(position: &Position) -> i32 {
    const USUAL: i32 = 6;
    let files = position.by_role(Role::Pawn).pawn_files();
    (8 - (files.leading_zeros() + files.trailing_zeros()) as i32).max(0) - USUAL
}
