//! Knights, bishops, rooks and queens: material, placement and mobility.

use super::coverage::{Coverage, attacks_of_officer};
use super::pawns;
use super::sink::Sink;
use crate::board::{Bitboard, Color, Position, Role, Square, attacks};
use crate::params::{Danger, Term};

const CENTRE: Bitboard = Bitboard(0x0000_0018_1800_0000);
const OUTPOST_RANKS: Bitboard = Bitboard(Bitboard::rank(3).0 | Bitboard::rank(4).0 | Bitboard::rank(5).0);
const ENEMY_HALF: Bitboard = Bitboard(!0 << 32);
/// Piece values are stated for this many pawns on each side.
const USUAL_PAWNS: i32 = 5;
/// A rook with no more moves than this may be trapped.
const CRAMPED: i32 = 3;
/// The shape of a table by where a piece stands as seen from a king.
const OFFSET_ROWS: usize = 7;
const OFFSET_FILES: usize = 6;
/// A piece's file has none of a side's pawns, one ahead of it, or only one behind it.
const FILE_CASES: usize = 3;

/// Also adds these pieces' attacks to `coverage`.
#[inline(always)]
pub(super) fn officers(sink: &mut impl Sink, position: &Position, coverage: &mut Coverage, us: Color) {
    let enemy_pawn_reach = position.pieces(!us, Role::Pawn).ahead(!us).beside();
    let outposts = OUTPOST_RANKS.relative(us) & coverage[us].by(Role::Pawn) & !enemy_pawn_reach;
    let (knights, bishops) = (position.pieces(us, Role::Knight), position.pieces(us, Role::Bishop));
    let (free_outposts, behind_pawns) =
        (outposts & !position.by_color(us), position.by_role(Role::Pawn).forward(!us));
    for (index, minors) in [knights, bishops].into_iter().enumerate() {
        sink.add(us, Term::Outpost.at(index), (minors & outposts).len());
        sink.add(us, Term::MinorBehindPawn.at(index), (minors & behind_pawns).len());
    }
    sink.add(us, Term::KnightPerPawnSpread, knights.len() * pawns::extra_spread(position));
    for square in knights {
        let reach = officer(sink, position, coverage, us, Role::Knight, square);
        sink.add(us, Term::OutpostInReach.at(0), (free_outposts & reach).any());
    }
    for square in bishops {
        let reach = officer(sink, position, coverage, us, Role::Bishop, square);
        sink.add(us, Term::OutpostInReach.at(1), (free_outposts & reach).any());
        bishop(sink, position, us, square);
    }
    for square in position.pieces(us, Role::Rook) {
        let reach = officer(sink, position, coverage, us, Role::Rook, square);
        rook(sink, position, us, square, reach);
    }
    for square in position.pieces(us, Role::Queen) {
        officer(sink, position, coverage, us, Role::Queen, square);
        for (index, role) in [Role::Knight, Role::Bishop, Role::Rook].into_iter().enumerate() {
            sink.add(us, Term::QueenWith.at(index), position.pieces(us, role).len());
            sink.add(us, Term::QueenAgainst.at(index), position.pieces(!us, role).len());
        }
    }
    sink.add(us, Term::BishopPair, (bishops & Bitboard::DARK).any() && (bishops & !Bitboard::DARK).any());
    sink.add(us, Term::RookPair, position.pieces(us, Role::Rook).several());
    let lead =
        |pieces: Bitboard| (pieces & position.by_color(us)).len() - (pieces & position.by_color(!us)).len();
    let minor_lead = lead(position.by_role(Role::Knight) | position.by_role(Role::Bishop));
    sink.add(us, Term::MinorLead.at(0), minor_lead >= 2);
    sink.add(us, Term::MinorLead.at(1), (minor_lead == -1) & (lead(position.by_role(Role::Rook)) == 1));
}

/// What all four roles share. Returns the squares that count as the piece's mobility.
#[inline(always)]
fn officer(
    sink: &mut impl Sink,
    position: &Position,
    coverage: &mut Coverage,
    us: Color,
    role: Role,
    square: Square,
) -> Bitboard {
    let (placement, mobility) = match role {
        Role::Knight => (Term::PstKnight, Term::MobilityKnight),
        Role::Bishop => (Term::PstBishop, Term::MobilityBishop),
        Role::Rook => (Term::PstRook, Term::MobilityRook),
        _ => (Term::PstQueen, Term::MobilityQueen),
    };
    let attacked = attacks_of_officer(position, us, role, square);
    coverage[us].add(role, attacked);
    let (reach, index) = (attacked & coverage[us].mobility_area, role.index() - Role::Knight.index());

    sink.add(us, Term::Material.at(role.index()), 1);
    let extra_pawns = position.pieces(us, Role::Pawn).len() - USUAL_PAWNS;
    match role {
        Role::Knight => sink.add(us, Term::KnightPerOwnPawn, extra_pawns),
        Role::Rook => sink.add(us, Term::RookPerOwnPawn, extra_pawns),
        Role::Bishop => sink.add(us, Term::BishopPerOwnPawn, extra_pawns),
        _ => sink.add(us, Term::QueenPerOwnPawn, extra_pawns),
    }
    sink.add(us, Term::PiecePerEnemyPawn.at(index), position.pieces(!us, Role::Pawn).len() - USUAL_PAWNS);
    sink.add(us, placement.on(us, square), 1);
    sink.add(us, mobility.at(reach.len() as usize), 1);
    sink.add(us, Term::OwnKingDistance.at(index), attacks::distance(square, position.king(us)));
    sink.add(us, Term::EnemyKingDistance.at(index), attacks::distance(square, position.king(!us)));
    let seen_from = |side| index * OFFSET_ROWS * OFFSET_FILES + offset_from_king(position, side, square);
    sink.add(us, Term::PieceFromOwnKing.at(seen_from(us)), 1);
    sink.add(us, Term::PieceFromEnemyKing.at(seen_from(!us)), 1);
    sink.add(us, Term::ForwardMobility.at(index), (reach & ENEMY_HALF.relative(us)).len());
    pawns_on_file(sink, position, us, index, square);
    sink.danger(!us, Danger::Closeness.at(index), 7 - attacks::distance(square, position.king(!us)));
    sink.danger(!us, Danger::Attacker.at(index), (attacked & coverage[!us].king_zone).any());
    sink.danger(!us, Danger::ZoneAttack, (attacked & coverage[!us].by(Role::King)).len());
    reach
}

#[inline(always)]
fn pawns_on_file(sink: &mut impl Sink, position: &Position, us: Color, index: usize, square: Square) {
    let (ours, theirs) = (position.pieces(us, Role::Pawn), position.pieces(!us, Role::Pawn));
    // The sets are the same for every piece, so they are worked out once.
    let bit = |squares: Bitboard| usize::from(squares.has(square));
    let on_file = |pawns: Bitboard| bit(pawns.ahead(!us)) + 2 * bit(pawns.ahead(us) & !pawns.ahead(!us));
    let row = FILE_CASES * index + on_file(ours);
    sink.add(us, Term::PieceOnPawnFile.at(FILE_CASES * row + on_file(theirs)), 1);
}

/// The first row is behind the king of `side`. A square further off than the table reaches counts as its edge.
#[inline(always)]
fn offset_from_king(position: &Position, side: Color, square: Square) -> usize {
    static OFFSETS: [[u8; 64]; 64] = {
        let (mut offsets, mut pair) = ([[0; 64]; 64], 0);
        while pair < 64 * 64 {
            let (king, square) = (Square::new(pair / 64), Square::new(pair));
            let row = (square.rank() + 1).saturating_sub(king.rank());
            let file = square.file().abs_diff(king.file());
            let row = if row < OFFSET_ROWS { row } else { OFFSET_ROWS - 1 };
            let file = if file < OFFSET_FILES { file } else { OFFSET_FILES - 1 };
            offsets[king.index()][square.index()] = (row * OFFSET_FILES + file) as u8;
            pair += 1;
        }
        offsets
    };
    OFFSETS[position.king(side).relative(side).index()][square.relative(side).index()].into()
}

#[inline(always)]
fn bishop(sink: &mut impl Sink, position: &Position, us: Color, square: Square) {
    let on_colour = position.pieces(us, Role::Pawn) & Bitboard::shade_of(square);
    sink.add(us, Term::BishopPawnsOnColour, on_colour.len());
    let enemy_pawns = position.pieces(!us, Role::Pawn);
    sink.add(us, Term::BishopEnemyPawnsOnColour, (enemy_pawns & Bitboard::shade_of(square)).len());
    sink.add(us, Term::BishopBlockedPawnsOnColour, (on_colour & position.occupied().forward(!us)).len());
    let past_pieces = attacks::bishop(square, position.by_role(Role::Pawn));
    sink.add(us, Term::BishopLongDiagonal, (past_pieces & CENTRE).several());
    sink.danger(!us, Danger::Aimed.at(0), (past_pieces & attacks::king_zone(position.king(!us))).any());
}

#[inline(always)]
fn rook(sink: &mut impl Sink, position: &Position, us: Color, square: Square, reach: Bitboard) {
    let pawns = position.by_role(Role::Pawn) & Bitboard::file(square.file());
    let ours = pawns & position.by_color(us);
    sink.add(us, Term::RookOpenFile, pawns.is_empty());
    sink.add(us, Term::RookHalfOpenFile, pawns.any() && ours.is_empty());
    sink.add(us, Term::RookClosedFile, (ours & position.occupied().forward(!us)).any());
    let is_on_kings_files = (Bitboard::file(square.file()) & attacks::king_zone(position.king(!us))).any();
    let is_behind_pawn = position.pieces(us, Role::Pawn).ahead(!us).has(square);
    sink.danger(!us, Danger::Aimed.at(1), is_on_kings_files & !is_behind_pawn);
    if reach.len() <= CRAMPED && ours.any() {
        let king = position.king(us);
        let beyond_king =
            if king.file() < 4 { square.file() < king.file() } else { square.file() > king.file() };
        sink.add(us, Term::RookTrapped, beyond_king && !position.castling_rooks().has(square));
    }
}
