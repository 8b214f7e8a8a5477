//! Enough of a position to draw it, in 33 bytes.

use std::fmt::{self, Write};

use temper_engine::internal::board::{Color, Position};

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
    pub fn of(position: &Position) -> Self {
        let mut squares = [0; SQUARES / 2];
        for square in position.occupied() {
            let letter = position.piece_at(square).map(|piece| piece.letter() as u8);
            let piece = PIECES.iter().position(|&known| Some(known) == letter).unwrap_or_default() as u8;
            let index = square.flipped().index();
            squares[index / 2] |= piece << (index % 2 * 4);
        }
        Self { squares, white_to_move: position.side_to_move() == Color::White }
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
        assert_eq!(Diagram::of(&Position::from_fen(&format!("{fen} Qkq -")).unwrap()).to_string(), fen);
    }
}
