//! Finds the legal move that a piece of notation means.

use shakmaty::CastlingSide;
use shakmaty::san::San;
use temper_engine::internal::board::{Bitboard, Move, Position, Role, Square};

use super::spelling;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveFault {
    Illegal,
    Ambiguous,
}

/// `Nf3`, `Ng1-f3` or `g1f3`, if that is one legal move.
pub fn parse_move(position: &Position, text: &str) -> Option<Move> {
    resolve(position, spelling::read_move(text)?.san).ok()
}

/// A wrong or missing `x` or `+` is forgiven, since the move is clear without it.
pub fn resolve(position: &Position, san: San) -> Result<Move, MoveFault> {
    let our_role = |role: shakmaty::Role| Role::ALL[role as usize - 1];
    match san {
        San::Castle(side) => {
            let is_short = side == CastlingSide::KingSide;
            only(
                position
                    .legal_moves()
                    .into_iter()
                    .filter(|mv| mv.is_castling() && (mv.to() > mv.from()) == is_short),
            )
        }
        // Both squares and no piece: coordinate notation, for any piece.
        San::Normal {
            role: shakmaty::Role::Pawn, file: Some(file), rank: Some(rank), to, promotion, ..
        } => {
            let promotion = promotion.map_or(String::new(), |role| role.char().to_string());
            position.parse_move(&format!("{file}{rank}{to}{promotion}")).ok_or(MoveFault::Illegal)
        }
        San::Normal { role, file, rank, to, promotion, capture } => {
            let pieces = position.pieces(position.side_to_move(), our_role(role));
            let file = file.or((role == shakmaty::Role::Pawn && !capture).then_some(to.file()));
            let (to, promotion) = (Square::new(to as usize), promotion.map(our_role));
            let on_file = file.map_or(Bitboard::ALL, |file| Bitboard::file(file as usize));
            let pieces = pieces & on_file & rank.map_or(Bitboard::ALL, |rank| Bitboard::rank(rank as usize));
            // Generating every move would take most of the time of reading a game.
            if promotion.is_none() && position.en_passant() != Some(to) {
                return only(position.plain_moves(pieces, to));
            }
            let fits = |mv: &Move| mv.to() == to && pieces.has(mv.from()) && mv.promotion() == promotion;
            only(position.legal_moves().into_iter().filter(fits))
        }
        San::Put { .. } | San::Null => Err(MoveFault::Illegal),
    }
}

/// For text in a single letter case, where `bxc3` is a pawn's move or a bishop's.
pub fn resolve_caseless(position: &Position, san: San) -> Result<Move, MoveFault> {
    use shakmaty::File;
    use shakmaty::Role::{Bishop, Pawn};
    let San::Normal { role, file, rank, capture, to, promotion } = san else { return resolve(position, san) };
    let (role, file) = match (role, file) {
        (Bishop, None) if capture || rank.is_some() => (Pawn, Some(File::B)),
        (Pawn, Some(File::B)) => (Bishop, None),
        _ => return resolve(position, san),
    };
    let other = San::Normal { role, file, rank, capture, to, promotion };
    let needs_capture = |mv: &Move| capture == position.is_capture(*mv) || rank.is_some();
    let mut found: Vec<Move> =
        [san, other].into_iter().filter_map(|san| resolve(position, san).ok()).collect();
    found.retain(needs_capture);
    found.dedup();
    only(found.into_iter())
}

fn only(mut candidates: impl Iterator<Item = Move>) -> Result<Move, MoveFault> {
    match (candidates.next(), candidates.next()) {
        (Some(mv), None) => Ok(mv),
        (Some(_), Some(_)) => Err(MoveFault::Ambiguous),
        (None, _) => Err(MoveFault::Illegal),
    }
}
