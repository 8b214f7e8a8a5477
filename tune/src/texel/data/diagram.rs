//! Enough of a position to draw it, in 33 bytes.

use std::fmt::{self, Write};

const PIECES: &[u8; 13] = b".PNBRQKpnbrqk";
const FILES: usize = 8;
const SQUARES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Diagram {
    /// Two squares to a byte, a8 first.
    squares: [u8; SQUARES / 2],
    pub white_to_move: bool,
}

impl Diagram {
    pub fn empty(white_to_move: bool) -> Self {
        Self { squares: [0; SQUARES / 2], white_to_move }
    }

    /// Puts a piece, by its FEN letter, on an empty square.
    pub fn put(&mut self, square: usize, letter: u8) -> Option<()> {
        let piece = PIECES.iter().position(|&piece| piece == letter)? as u8;
        *self.squares.get_mut(square / 2)? |= piece << (square % 2 * 4);
        Some(())
    }

    /// Reads the first two fields. Another engine's positions need not be legal, or even chess.
    pub fn from_fen(fen: &str) -> Option<Self> {
        let mut fields = fen.split_whitespace();
        let placement = fields.next()?;
        let mut diagram = Self::empty(fields.next() != Some("b"));
        let mut square = 0;
        for letter in placement.bytes() {
            match letter {
                b'/' if square % FILES == 0 => {}
                b'1'..=b'8' => square += usize::from(letter - b'0'),
                _ => {
                    diagram.put(square, letter)?;
                    square += 1;
                }
            }
        }
        (square == SQUARES).then_some(diagram)
    }

    /// The FEN letter of the piece on a square; a8 is 0.
    pub fn piece(&self, square: usize) -> Option<char> {
        let piece = self.squares[square / 2] >> (square % 2 * 4) & 0xf;
        (piece != 0).then(|| PIECES[usize::from(piece)].into())
    }
}

/// The first two fields of the FEN.
impl fmt::Display for Diagram {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut gap = 0;
        for square in 0..SQUARES {
            let (piece, ends_rank) = (self.piece(square), (square + 1) % FILES == 0);
            gap += usize::from(piece.is_none());
            if gap > 0 && (piece.is_some() || ends_rank) {
                write!(out, "{}", std::mem::take(&mut gap))?;
            }
            piece.map_or(Ok(()), |letter| out.write_char(letter))?;
            if ends_rank {
                out.write_char(if square + 1 == SQUARES { ' ' } else { '/' })?;
            }
        }
        out.write_char(if self.white_to_move { 'w' } else { 'b' })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_placement_and_side() {
        let fen = "r2qkbnr/p4ppp/bp2p3/2ppP3/1n1P3P/8/PPP1NPP1/R1BQKB2 b";
        assert_eq!(Diagram::from_fen(&format!("{fen} KQkq -")).unwrap().to_string(), fen);
        assert_eq!(Diagram::from_fen("8/8/8/8/8/8/8/8/K7 w"), None);
    }
}
