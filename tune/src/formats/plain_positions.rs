//! Positions in which anyone can tell who is ahead. They show whether an eval or a score means what we take it to mean.

use temper_engine::internal::board::{Color, Position, Role};

/// Calm boards of ever fewer pieces, with White's lead in centipawns.
const BOARDS: [(&str, i32); 5] = [
    ("r1bqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR", 300),
    ("r1b1k2r/ppp2ppp/2n5/8/8/2N5/PPP2PPP/R1BQK2R", 900),
    ("2b3k1/pp3ppp/2n5/8/8/2N5/PP3PPP/R1B3K1", 500),
    ("1r4k1/5ppp/8/8/8/5N2/5PPP/R5K1", 300),
    ("6k1/6pp/8/8/8/8/6PP/R5K1", 500),
];

#[derive(Clone, Copy)]
pub struct PlainPosition {
    pub position: Position,
    /// The lead of the side to move, in centipawns.
    pub lead: i32,
}

/// An opening in which either side lacks a knight, with either side to move.
pub fn knight_odds() -> [PlainPosition; 4] {
    with_either_side(BOARDS[0])
}

/// From the opening to the endgame, so that a network needs all its output buckets.
pub fn all() -> Vec<PlainPosition> {
    BOARDS.into_iter().flat_map(with_either_side).collect()
}

fn with_either_side((board, lead): (&str, i32)) -> [PlainPosition; 4] {
    let recoloured = |piece: char| {
        if piece.is_ascii_uppercase() { piece.to_ascii_lowercase() } else { piece.to_ascii_uppercase() }
    };
    let mirrored: String = board.rsplit('/').collect::<Vec<_>>().join("/").chars().map(recoloured).collect();
    [(board, 'w', lead), (board, 'b', -lead), (&mirrored, 'w', -lead), (&mirrored, 'b', lead)].map(
        |(board, mover, lead)| {
            let position =
                Position::from_fen(&format!("{board} {mover} - - 0 20")).expect("the board is legal");
            PlainPosition { position, lead }
        },
    )
}

/// The same position as the other side sees it.
pub fn with_colours_swapped(position: &Position) -> Option<Position> {
    let fen = position.fen();
    let [board, mover, castling, en_passant, clocks] = fen.splitn(5, ' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    let swap = |c: char| if c.is_ascii_uppercase() { c.to_ascii_lowercase() } else { c.to_ascii_uppercase() };
    let [board, castling] = [&board.rsplit('/').collect::<Vec<_>>().join("/"), castling]
        .map(|it| it.chars().map(swap).collect::<String>());
    let (mover, ranks) = if mover == "w" { ("b", ['6', '3']) } else { ("w", ['3', '6']) };
    let en_passant = en_passant.replace(ranks[0], &ranks[1].to_string());
    Position::from_fen(&format!("{board} {mover} {castling} {en_passant} {clocks}")).ok()
}

/// White's lead in material, by the usual values.
pub fn lead_in_pawns(position: &Position) -> i32 {
    const PAWNS: [(Role, i32); 5] =
        [(Role::Pawn, 1), (Role::Knight, 3), (Role::Bishop, 3), (Role::Rook, 5), (Role::Queen, 9)];
    let lead = |role| position.pieces(Color::White, role).len() - position.pieces(Color::Black, role).len();
    PAWNS.iter().map(|&(role, pawns)| pawns * lead(role)).sum()
}
