//! A labelled position in 32 bytes, turned so that White is to move.

use bytemuck::{Pod, Zeroable};
use temper_engine::internal::board::{Bitboard, Color, Piece, Position, Role, Setup, Square};

use crate::formats::{Record, Side};

pub const MAX_PIECES: usize = 32;
const NO_SCORE: i16 = i16::MIN;
const NO_RESULT: u8 = u8::MAX;
const WHOLE_POINT: f32 = 200.0;
/// From the first rank to the eighth, in a bitboard.
const LAST_RANK_SHIFT: u32 = 56;

/// Bytes only, so that a file of these reads the same on every machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Sample {
    occupied: [u8; 8],
    /// A nibble for each occupied square.
    pieces: [u8; MAX_PIECES / 2],
    score: [u8; 2],
    result: u8,
    kings: [u8; 2],
    /// By file, for each side. Only the hand-written eval looks at them.
    castling_rooks: [u8; 2],
    unused: u8,
}

impl Sample {
    /// `None` if there are more pieces than a game can have.
    pub fn of(&Record { ref position, result, score, .. }: &Record) -> Option<Self> {
        let mover = position.side_to_move();
        let occupied = position.occupied().relative(mover);
        let mut pieces = [0; MAX_PIECES / 2];
        for (index, square) in occupied.into_iter().enumerate() {
            let piece = position.piece_at(square.relative(mover))?.index() ^ mover.index();
            *pieces.get_mut(index / 2)? |= (piece as u8) << (index % 2 * 4);
        }
        let limit = i32::from(i16::MAX);
        let score = score.map(|score| Side::Mover.white_score(score, mover).clamp(-limit, limit) as i16);
        let result =
            result.map(|result| (WHOLE_POINT * Side::Mover.white_result(result, mover)).round() as u8);
        let rooks = position.castling_rooks().relative(mover).0;
        Some(Self {
            occupied: occupied.0.to_le_bytes(),
            pieces,
            score: score.unwrap_or(NO_SCORE).to_le_bytes(),
            result: result.unwrap_or(NO_RESULT),
            kings: [mover, !mover].map(|color| position.king(color).relative(mover).index() as u8),
            castling_rooks: [rooks as u8, (rooks >> LAST_RANK_SHIFT) as u8],
            unused: 0,
        })
    }

    pub fn score(&self) -> Option<f32> {
        Some(i16::from_le_bytes(self.score)).filter(|&score| score != NO_SCORE).map(f32::from)
    }

    pub fn result(&self) -> Option<f32> {
        (self.result != NO_RESULT).then(|| f32::from(self.result) / WHOLE_POINT)
    }

    #[inline(always)]
    pub fn king(&self, color: Color) -> Square {
        Square::new(usize::from(self.kings[color.index()] % 64))
    }

    #[inline(always)]
    pub fn piece_count(&self) -> usize {
        (u64::from_le_bytes(self.occupied).count_ones() as usize).min(MAX_PIECES)
    }

    #[inline(always)]
    pub fn pieces(&self) -> impl Iterator<Item = (Piece, Square)> {
        /// As long as a nibble can count, so that no byte of a damaged file is out of range.
        const BY_NIBBLE: [Piece; 16] = {
            let (mut pieces, mut index) = ([Piece::WhitePawn; 16], 0);
            while index < Piece::COUNT {
                pieces[index] = Piece::new(Color::ALL[index % 2], Role::ALL[index / 2]);
                index += 1;
            }
            pieces
        };
        let mut nibbles = u128::from_le_bytes(self.pieces);
        Bitboard(u64::from_le_bytes(self.occupied)).into_iter().map(move |square| {
            let piece = BY_NIBBLE[nibbles as usize % 16];
            nibbles >>= 4;
            (piece, square)
        })
    }

    pub fn position(&self) -> Option<Position> {
        let [ours, theirs] = self.castling_rooks.map(u64::from);
        let mut setup =
            Setup { castling_rooks: Bitboard(ours | theirs << LAST_RANK_SHIFT), ..Setup::default() };
        self.pieces().for_each(|(piece, square)| setup.board[square.index()] = Some(piece));
        Position::from_setup(&setup).ok()
    }
}
