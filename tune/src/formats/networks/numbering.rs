//! How an engine numbers its pieces and squares, as found from the words that it passes for known positions.

use std::collections::HashMap;

use temper_engine::internal::board::{Color, Piece, Position, Role, Square};

use super::layout::SQUARES;

/// The most that the code which we write can take.
pub const MAX_WORDS: usize = 256;
/// A piece's code must differ from the others' within so many of its last bits.
const MAX_CODE_BITS: u32 = 12;

#[derive(Clone, Debug, PartialEq)]
pub enum Placement {
    /// A word for each square. `piece_of_word` goes by a word's last bits, and has 0 for no piece and else 1 more than its index.
    Mailbox { word_of_square: Vec<usize>, piece_of_word: Vec<usize> },
    /// Each piece stands where two of the words have a bit in common. They may be one and the same.
    Bitboards { words_of_piece: Vec<usize>, square_of_bit: Vec<usize> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Numbering {
    pub placement: Placement,
    /// How many the engine passes.
    pub words: usize,
    pub white_to_move: i32,
    /// Whether the eval is from White's side, and not the mover's.
    pub is_for_white: bool,
}

impl Placement {
    /// `rows` has the words for each of the `positions`.
    pub fn find(positions: &[Position], rows: &[Vec<u64>]) -> Option<Self> {
        let words = rows.first()?.len();
        let is_regular = words <= MAX_WORDS && rows.iter().all(|row| row.len() == words);
        is_regular.then(|| bitboards(positions, rows).or_else(|| mailbox(positions, rows)))?
    }
}

/// The value that stands for White, if each side to move has one of its own.
pub fn white_to_move(positions: &[Position], sides: &[u64]) -> Option<i32> {
    let is_white = |position: &Position| position.side_to_move() == Color::White;
    let white = *positions.iter().zip(sides).find(|it| is_white(it.0))?.1;
    let tells = positions.iter().zip(sides).all(|(position, &side)| (side == white) == is_white(position));
    i32::try_from(white.cast_signed()).ok().filter(|_| tells)
}

fn bitboards(positions: &[Position], rows: &[Vec<u64>]) -> Option<Placement> {
    let words = rows[0].len();
    let words_of = |piece: Piece, square_of_bit: &[usize]| {
        let bits = |position: &Position| {
            let has = |bit: &usize| position.piece_at(Square::new(square_of_bit[*bit])) == Some(piece);
            (0..SQUARES).filter(has).map(|bit| 1 << bit).sum::<u64>()
        };
        let wanted: Vec<_> = positions.iter().map(bits).collect();
        let pairs = (0..words).flat_map(|first| (0..first).map(move |second| [first, second]));
        let fits = |&[first, second]: &[usize; 2]| {
            rows.iter().zip(&wanted).all(|(row, &it)| row[first] & row[second] == it)
        };
        (0..words).map(|word| [word; 2]).chain(pairs).find(fits)
    };
    let pieces = || Role::ALL.into_iter().flat_map(|role| Color::ALL.map(|color| Piece::new(color, role)));
    orientations().find_map(|square_of_bit| {
        let pairs: Vec<_> = pieces().map(|piece| words_of(piece, &square_of_bit)).collect::<Option<_>>()?;
        Some(Placement::Bitboards { words_of_piece: pairs.concat(), square_of_bit })
    })
}

/// The eight ways to count the squares: from each corner, along a rank or along a file.
fn orientations() -> impl Iterator<Item = Vec<usize>> {
    let corners = [0, 7, 56, 63].into_iter();
    corners.flat_map(|corner| {
        let by_file = move |bit: usize| (bit % 8 * 8 + bit / 8) ^ corner;
        [(0..SQUARES).map(|bit| bit ^ corner).collect(), (0..SQUARES).map(by_file).collect()]
    })
}

fn mailbox(positions: &[Position], rows: &[Vec<u64>]) -> Option<Placement> {
    let sightings = |square: usize, word: usize| {
        let number =
            move |position: &Position| position.piece_at(Square::new(square)).map_or(0, |it| it.index() + 1);
        rows.iter().zip(positions).map(move |(row, position)| (row[word], number(position)))
    };
    // A hash key tells every position apart too, so the word with the fewest values is taken.
    let word_of = |square| {
        let telling =
            (0..rows[0].len()).filter_map(|word| Some((meanings(sightings(square, word))?.len(), word)));
        telling.min().map(|it| it.1)
    };
    let word_of_square: Vec<_> = (0..SQUARES).map(word_of).collect::<Option<_>>()?;
    let pieces =
        meanings(word_of_square.iter().enumerate().flat_map(|(square, &word)| sightings(square, word)))?;
    let piece_of_word = (1..=MAX_CODE_BITS).map(|bits| 1 << bits).find_map(|codes| {
        let by_code = meanings(pieces.iter().map(|(word, &piece)| (word % codes, piece)))?;
        Some((0..codes).map(|code| by_code.get(&code).copied().unwrap_or(0)).collect())
    })?;
    Some(Placement::Mailbox { word_of_square, piece_of_word })
}

/// The piece of each word, unless a word is seen with two.
fn meanings(mut sightings: impl Iterator<Item = (u64, usize)>) -> Option<HashMap<u64, usize>> {
    let mut pieces = HashMap::new();
    sightings.all(|(word, piece)| *pieces.entry(word).or_insert(piece) == piece).then_some(pieces)
}
