//! The king: its pawn shelter, and the danger that it is in.

use super::coverage::Coverage;
use super::sink::Sink;
use super::tactics::turn;
use super::{FILES, HALF_FILES};
use crate::board::{Bitboard, Color, Position, Role, Square, attacks};
use crate::params::{Danger, Term};

/// In the shelter and storm tables each file has "no pawn", then ranks 2 to 7.
const CASES_PER_FILE: usize = 7;
/// Pawns further from a king than these count as if they stood at the limit.
const RANKS_SEEN: usize = 3;
const FILES_SEEN: usize = 6;
/// A king with this many safe steps has enough.
const ENOUGH_STEPS: usize = 3;
/// A king with this many pawns in its zone has enough.
const ENOUGH_COVER: usize = 2;
/// The five ranks nearest to a side.
const CAMP: Bitboard = Bitboard(0x0000_00ff_ffff_ffff);

/// Depends on pawns and kings alone.
#[inline(always)]
pub(super) fn shelter(sink: &mut impl Sink, position: &Position, us: Color) {
    let (king, pawns) = (position.king(us), position.by_role(Role::Pawn));
    let in_front = pawns & !Bitboard::rank(king.rank()).ahead(!us);
    let middle_file = king.file().clamp(1, 6);
    for file in middle_file - 1..=middle_file + 1 {
        let nearest_rank = |color| match in_front & Bitboard::file(file) & position.by_color(color) {
            Bitboard::EMPTY => 0,
            on_file => on_file.rearmost(us).relative(us).rank(),
        };
        let (ours, theirs) = (nearest_rank(us), nearest_rank(!us));
        let row = Square::at(file, 0).files_from_edge() * CASES_PER_FILE;
        sink.add(us, Term::KingShelter.at(row + ours), 1);
        if ours != 0 && theirs == ours + 1 {
            sink.add(us, Term::KingBlockedStorm.at(theirs - 1), 1);
        } else {
            sink.add(us, Term::KingStorm.at(row + theirs), 1);
        }
        sink.danger(us, Danger::OpenFile, ours == 0);
    }
    sink.danger(us, Danger::ShelterPawn, (pawns & position.by_color(us) & attacks::king_zone(king)).len());
    let on_own_file = pawns & Bitboard::file(king.file());
    sink.add(us, Term::KingFileOpen.at(0), (on_own_file & position.by_color(us)).is_empty());
    sink.add(us, Term::KingFileOpen.at(1), (on_own_file & position.by_color(!us)).is_empty());
    sink.add(
        us,
        Term::KingPawnDistance,
        pawns.into_iter().map(|pawn| attacks::distance(king, pawn)).min().unwrap_or(0),
    );
    sink.add(us, Term::PstKing.on(us, king), 1);
}

/// Where our pawns stand as seen from each king. Depends on pawns and kings alone.
#[inline(always)]
pub(super) fn among_pawns(sink: &mut impl Sink, position: &Position, us: Color) {
    let is_on_queen_side = |color| Bitboard::QUEEN_SIDE.has(position.king(color));
    let are_opposite = is_on_queen_side(us) != is_on_queen_side(!us);
    let mirror = if is_on_queen_side(us) { 7 } else { 0 };
    for pawn in position.pieces(us, Role::Pawn) {
        let (rank, file) = (pawn.relative(us).rank() - 1, pawn.file() ^ mirror);
        sink.add(us, Term::PawnByKingFlank.at(FILES * rank + file), 1);
        sink.add(us, Term::PawnWithOppositeKings.at(FILES * (rank / 2) + file), are_opposite);
        let seen_from = |king: Square| {
            let row = (pawn.relative(us).rank() + RANKS_SEEN).saturating_sub(king.relative(us).rank());
            FILES_SEEN * row.min(2 * RANKS_SEEN) + pawn.file().abs_diff(king.file()).min(FILES_SEEN - 1)
        };
        sink.add(us, Term::PawnFromOwnKing.at(seen_from(position.king(us))), 1);
        sink.add(us, Term::PawnFromEnemyKing.at(seen_from(position.king(!us))), 1);
    }
}

#[inline(always)]
pub(super) fn safety(sink: &mut impl Sink, position: &Position, coverage: &Coverage, us: Color) {
    let (ours, theirs, king) = (&coverage[us], &coverage[!us], position.king(us));
    let weak = theirs.any & !ours.twice & (!ours.any | ours.by(Role::King) | ours.by(Role::Queen));
    let safe = !position.by_color(!us) & (!ours.any | weak & theirs.twice);

    let occupied = position.occupied() ^ position.pieces(us, Role::Queen);
    let (diagonal, straight) = (attacks::bishop(king, occupied), attacks::rook(king, occupied));
    let checks = [
        attacks::knight(king) & theirs.by(Role::Knight),
        diagonal & theirs.by(Role::Bishop),
        straight & theirs.by(Role::Rook),
        (diagonal | straight) & theirs.by(Role::Queen),
    ];
    for (index, squares) in checks.into_iter().enumerate() {
        sink.danger(us, Danger::SafeCheck.at(index), (squares & safe).len().min(2));
        sink.add(us, Term::OpenToCheck.at(checks.len() * turn(position, us) + index), (squares & safe).any());
    }
    let may_lose_piece = (checks[3] & safe).any() & (position.officers(us) & !ours.any).any();
    sink.add(us, Term::CheckAndLoosePiece.at(turn(position, us)), may_lose_piece);
    let minors = position.pieces(us, Role::Knight) | position.pieces(us, Role::Bishop);
    sink.danger(us, Danger::Base, 1);
    sink.danger(us, Danger::UnsafeCheck, ((checks[0] | checks[1] | checks[2]) & !safe).len());
    sink.danger(us, Danger::WeakSquare, (weak & ours.king_zone).len());
    sink.danger(us, Danger::Pinned, position.pinned(us).len());
    sink.danger(us, Danger::Defender, (minors & ours.king_zone).len());
    sink.danger(us, Danger::NoQueen, position.pieces(!us, Role::Queen).is_empty());
    sink.danger(us, Danger::AttackerToMove, position.side_to_move() != us);
    sink.danger(us, Danger::PawnAttack, (theirs.by(Role::Pawn) & ours.king_zone).len());
    sink.danger(us, Danger::KingRank, king.relative(us).rank().min(RANKS_SEEN) as i32);
    sink.danger(us, Danger::EnemyPiece, position.officers(!us).len());

    let flank = flank_of(king) & CAMP.relative(us);
    let (attacked, defended) =
        ((flank & theirs.any).len() + (flank & theirs.twice).len(), (flank & ours.any).len());
    sink.add(us, Term::KingFlankAttack, attacked);
    sink.add(us, Term::KingFlankDefence, defended);
    sink.danger(us, Danger::FlankAttack, attacked);
    sink.danger(us, Danger::FlankDefence, defended);
    let steps = ours.by(Role::King) & !theirs.any & !position.by_color(us);
    sink.add(us, Term::KingMobility.at(steps.len() as usize), 1);
    let safe_checks = (checks[0] | checks[1] | checks[2] | checks[3]) & safe;
    let row = 2 * turn(position, us) + usize::from(safe_checks.several());
    let escapes = (steps.len() as usize).min(ENOUGH_STEPS);
    sink.add(us, Term::CheckByEscapes.at((ENOUGH_STEPS + 1) * row + escapes), safe_checks.any());
    sink.danger(us, Danger::ContactCheck, (checks[3] & safe & ours.by(Role::King)).any());

    let [has_rook, has_queen] = [Role::Rook, Role::Queen].map(|role| position.pieces(!us, role).any());
    let place = HALF_FILES * king.relative(us).rank().min(RANKS_SEEN) + king.files_from_edge();
    sink.add(us, Term::KingAgainstQueen.at(place), has_queen);
    let cover = ((position.pieces(us, Role::Pawn) & ours.king_zone).len() as usize).min(ENOUGH_COVER);
    let row = 2 * usize::from(has_queen) + usize::from(has_rook);
    sink.add(us, Term::KingCover.at((ENOUGH_COVER + 1) * row + cover), 1);
    sink.add(us, Term::KingCanCastle, (position.castling_rooks() & position.by_color(us)).len());
}

/// The four files around the king: the queen's side, the centre or the king's side.
#[inline(always)]
fn flank_of(king: Square) -> Bitboard {
    const FIRST_FILE: [u8; 8] = [0, 0, 0, 2, 2, 4, 4, 4];
    Bitboard(Bitboard::QUEEN_SIDE.0 << FIRST_FILE[king.file()])
}
