//! Moves as UCI writes them.

use super::{Move, Position, Role, Square};

impl Move {
    /// Castling is `e1g1` in standard chess and `e1h1` in Chess960.
    pub fn text(self, chess960: bool) -> String {
        let to = if self.is_castling() && !chess960 { self.castling_targets().0 } else { self.to() };
        let mut text = format!("{}{to}", self.from());
        text.extend(self.promotion().map(Role::letter));
        text
    }
}

impl Position {
    pub fn move_text(&self, mv: Move, chess960: bool) -> String {
        mv.text(chess960)
    }

    /// The legal move so written, with castling in either spelling.
    pub fn parse_move(&self, text: &str) -> Option<Move> {
        let text = text.to_ascii_lowercase();
        let (from, to) = (Square::parse(text.get(..2)?)?, Square::parse(text.get(2..4)?)?);
        let promotion = match text.as_bytes()[4..] {
            [] => None,
            [letter] => Some(Role::from_letter(letter.into())?),
            _ => return None,
        };
        let moves = self.legal_moves();
        let candidates =
            || moves.iter().copied().filter(|mv| mv.from() == from && mv.promotion() == promotion);
        // In Chess960 a plain king's move can look like short-form castling, and then it is meant.
        let castles_to = |mv: &Move| mv.is_castling() && mv.castling_targets().0 == to && from != to;
        candidates().find(|mv| mv.to() == to).or_else(|| candidates().find(castles_to))
    }
}
