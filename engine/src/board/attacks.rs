//! Attack tables, computed by the compiler.
//!
//! Sliders use kindergarten bitboards: a multiplication gathers a line's occupancy into six bits. The
//! tables take 8 KiB, so they stay in the first-level cache, and they need no special instruction.

use super::{Bitboard, Color, Role, Square};

type Step = (isize, isize);

const KNIGHT_STEPS: [Step; 8] = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)];
const KING_STEPS: [Step; 8] = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];

const FILE_A: u64 = Bitboard::file(0).0;
const FILE_B: u64 = Bitboard::file(1).0;
/// The diagonal c7 to h2, which carries a2 to a7 into the top six bits.
const FILE_GATHER: u64 = 0x0004_0810_2040_8000;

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

const fn file_index(occupied_on_file_a: u64) -> usize {
    (occupied_on_file_a.wrapping_mul(FILE_GATHER) >> 58) as usize
}

static KNIGHT: [u64; 64] = table!(0, |square| leaps(square, &KNIGHT_STEPS));
static KING: [u64; 64] = table!(0, |square| leaps(square, &KING_STEPS));
static PAWN: [[u64; 2]; 64] =
    table!([0; 2], |square| [leaps(square, &[(-1, 1), (1, 1)]), leaps(square, &[(-1, -1), (1, -1)])]);
static DIAGONALS: [[u64; 2]; 64] =
    table!([0; 2], |square| [both_ways(square, (1, 1), 0), both_ways(square, (1, -1), 0)]);

/// By occupancy of files b to g and the slider's file: its attacks along a rank, repeated on every rank.
static ACROSS: [[u64; 8]; 64] = table!([0; 8], |inner| {
    let (mut by_file, mut file) = ([0; 8], 0);
    while file < 8 {
        by_file[file] = both_ways(file, (1, 0), (inner as u64) << 1) * FILE_A;
        file += 1;
    }
    by_file
});

/// By `file_index` and the slider's rank: its attacks along the a file.
static UPWARD: [[u64; 8]; 64] = {
    let (mut attacks, mut case) = ([[0; 8]; 64], 0);
    while case < 64 * 8 {
        let (inner, rank) = (case / 8, case % 8);
        let (mut occupied, mut bit) = (0, 0);
        while bit < 6 {
            occupied |= (inner as u64 >> bit & 1) << (8 * (bit + 1));
            bit += 1;
        }
        attacks[file_index(occupied)][rank] = both_ways(rank * 8, (0, 1), occupied);
        case += 1;
    }
    attacks
};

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
    let along =
        |line: u64| ACROSS[((occupied.0 & line).wrapping_mul(FILE_B) >> 58) as usize][square.file()] & line;
    let [rising, falling] = DIAGONALS[square.index()];
    Bitboard(along(rising) | along(falling))
}

#[inline(always)]
pub fn rook(square: Square, occupied: Bitboard) -> Bitboard {
    let (file, rank) = (square.file(), square.rank());
    let across = ACROSS[(occupied.0 >> (8 * rank + 1)) as usize & 63][file] & Bitboard::rank(rank).0;
    Bitboard(across | UPWARD[file_index(occupied.0 >> file & FILE_A)][rank] << file)
}

/// A bishop's attacks on an empty board.
#[inline(always)]
pub fn diagonals(square: Square) -> Bitboard {
    let [rising, falling] = DIAGONALS[square.index()];
    Bitboard(rising | falling)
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
