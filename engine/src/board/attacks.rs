//! Attack tables, computed by the compiler.
//!
//! A slider's attacks come from shakmaty's magic bitboards, which need no special instruction.

use shakmaty::attacks::{bishop_attacks, rook_attacks};

use super::{Bitboard, Color, Role, Square};

type Step = (isize, isize);

const KNIGHT_STEPS: [Step; 8] = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)];
const KING_STEPS: [Step; 8] = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];

/// An array of 64 whose items are `$item` with `$index` from 0 to 63; const code has no iterators.
macro_rules! table {
    ($empty:expr, |$index:ident| $item:expr) => {{
        let (mut items, mut $index) = ([$empty; 64], 0);
        while $index < 64 {
            items[$index] = $item;
            $index += 1;
        }
        items
    }};
}

/// From `square` along `step`, up to and including the first occupied square.
const fn ray(square: usize, step: Step, occupied: u64) -> u64 {
    let (mut file, mut rank, mut squares) =
        ((square % 8) as isize + step.0, (square / 8) as isize + step.1, 0);
    while 0 <= file && file < 8 && 0 <= rank && rank < 8 && squares & occupied == 0 {
        squares |= 1 << (rank * 8 + file);
        (file, rank) = (file + step.0, rank + step.1);
    }
    squares
}

const fn both_ways(square: usize, step: Step, occupied: u64) -> u64 {
    ray(square, step, occupied) | ray(square, (-step.0, -step.1), occupied)
}

const fn leaps(square: usize, steps: &[Step]) -> u64 {
    match steps {
        [] => 0,
        [step, rest @ ..] => ray(square, *step, !0) | leaps(square, rest),
    }
}

/// The step from one square towards another on its line.
const fn direction(from: usize, to: usize) -> Option<Step> {
    let (files, ranks) = ((to % 8) as isize - (from % 8) as isize, (to / 8) as isize - (from / 8) as isize);
    let aligned = files == 0 || ranks == 0 || files.abs() == ranks.abs();
    if aligned && from != to { Some((files.signum(), ranks.signum())) } else { None }
}

static KNIGHT: [u64; 64] = table!(0, |square| leaps(square, &KNIGHT_STEPS));
static KING: [u64; 64] = table!(0, |square| leaps(square, &KING_STEPS));
static PAWN: [[u64; 2]; 64] =
    table!([0; 2], |square| [leaps(square, &[(-1, 1), (1, 1)]), leaps(square, &[(-1, -1), (1, -1)])]);
static DIAGONALS: [u64; 64] =
    table!(0, |square| both_ways(square, (1, 1), 0) | both_ways(square, (1, -1), 0));

static BETWEEN: [[u64; 64]; 64] = table!([0; 64], |from| table!(0, |to| match direction(from, to) {
    Some(step) => ray(from, step, 1 << to) & !(1 << to),
    None => 0,
}));

static LINE: [[u64; 64]; 64] = table!([0; 64], |from| table!(0, |to| match direction(from, to) {
    Some(step) => both_ways(from, step, 0) | 1 << from,
    None => 0,
}));

#[inline(always)]
pub fn pawn(color: Color, square: Square) -> Bitboard {
    Bitboard(PAWN[square.index()][color.index()])
}

#[inline(always)]
pub fn knight(square: Square) -> Bitboard {
    Bitboard(KNIGHT[square.index()])
}

#[inline(always)]
pub fn king(square: Square) -> Bitboard {
    Bitboard(KING[square.index()])
}

/// The nine squares around a king, moved in from the edge.
#[inline(always)]
pub fn king_zone(square: Square) -> Bitboard {
    const fn inward(line: usize) -> usize {
        line + (line == 0) as usize - (line == 7) as usize
    }
    static ZONE: [u64; 64] = table!(0, |square| {
        let centre = 8 * inward(square / 8) + inward(square % 8);
        KING[centre] | 1 << centre
    });
    Bitboard(ZONE[square.index()])
}

#[inline(always)]
pub fn bishop(square: Square, occupied: Bitboard) -> Bitboard {
    Bitboard(bishop_attacks(square.to_shakmaty(), occupied.0.into()).0)
}

#[inline(always)]
pub fn rook(square: Square, occupied: Bitboard) -> Bitboard {
    Bitboard(rook_attacks(square.to_shakmaty(), occupied.0.into()).0)
}

/// A bishop's attacks on an empty board.
#[inline(always)]
pub fn diagonals(square: Square) -> Bitboard {
    Bitboard(DIAGONALS[square.index()])
}

/// A rook's attacks on an empty board.
#[inline(always)]
pub fn straights(square: Square) -> Bitboard {
    Bitboard::file(square.file()) ^ Bitboard::rank(square.rank())
}

/// Pawns have none here, as theirs depend on colour.
#[inline(always)]
pub fn of(role: Role, square: Square, occupied: Bitboard) -> Bitboard {
    match role {
        Role::Pawn => Bitboard::EMPTY,
        Role::Knight => knight(square),
        Role::Bishop => bishop(square, occupied),
        Role::Rook => rook(square, occupied),
        Role::Queen => bishop(square, occupied) | rook(square, occupied),
        Role::King => king(square),
    }
}

/// What a piece of each role would attack from `square`.
#[inline(always)]
pub fn by_role(color: Color, square: Square, occupied: Bitboard) -> [Bitboard; 6] {
    let (diagonal, straight) = (bishop(square, occupied), rook(square, occupied));
    [pawn(color, square), knight(square), diagonal, straight, diagonal | straight, king(square)]
}

/// The squares strictly between two on one line.
#[inline(always)]
pub fn between(from: Square, to: Square) -> Bitboard {
    Bitboard(BETWEEN[from.index()][to.index()])
}

/// The whole line through two squares, if there is one.
#[inline(always)]
pub fn line(from: Square, to: Square) -> Bitboard {
    Bitboard(LINE[from.index()][to.index()])
}

/// In king's steps.
#[inline(always)]
pub fn distance(from: Square, to: Square) -> u8 {
    static DISTANCE: [[u8; 64]; 64] =
        table!([0; 64], |from| table!(0, |to| Square::new(from).distance(Square::new(to)) as u8));
    DISTANCE[from.index()][to.index()]
}
