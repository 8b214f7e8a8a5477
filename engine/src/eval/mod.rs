//! The hand-written eval. Each term is stated once, to a `Sink` that either sums its weight or records it.
//!
//! Everything under `all_terms` is inlined, so that colours and roles are constants and the whole eval
//! is compiled for the instruction set that `evaluate` picks.

mod coverage;
mod endgame;
mod explain;
mod forks;
mod king;
mod passers;
mod pawns;
mod pieces;
mod sink;
mod sum;
mod tactics;
mod threats;
mod trace;

use multiversion::multiversion;

use self::coverage::Coverage;
pub(crate) use self::explain::explain;
use self::sink::Sink;
pub(crate) use self::sum::PawnCache;
use self::sum::Sum;
pub use self::trace::{Trace, slot_names, trace};
use crate::board::{Color, Piece, Position, Role};
use crate::params::{Params, Term, Tunable};
pub(crate) use crate::tapered::Tapered;

/// The phase with all pieces on the board.
pub const PHASE_MAX: i32 = 24;
/// A king's danger `d` costs `d * d / DANGER_DIVISOR` in the middlegame.
pub const DANGER_DIVISOR: i32 = 256;
/// The endgame factor is a multiple of `1 / SCALE_ONE`, from 0 to `SCALE_MAX`.
pub const SCALE_ONE: i32 = 128;
pub const SCALE_MAX: i32 = 2 * SCALE_ONE;

/// The length of a table's row that goes by file, and of one that counts files from the nearer edge.
const FILES: usize = 8;
const HALF_FILES: usize = FILES / 2;

/// Calls `$function` with each colour in turn as its last argument. A loop might not be unrolled.
macro_rules! for_both_sides {
    ($function:path, $($argument:expr),*) => {
        [$function($($argument,)* Color::White), $function($($argument,)* Color::Black)]
    };
}

/// In centipawns, for the side to move.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub(crate) fn evaluate<P: Params>(position: &Position, params: &P, cache: &mut PawnCache) -> i32 {
    let mut sum = Sum::new(params.weights(), Some(cache)).without(params.idle_terms());
    all_terms(&mut sum, position);
    sum.total(phase(position)) * position.side_to_move().sign()
}

#[multiversion(targets("x86_64+popcnt"))]
pub fn evaluate_white(position: &Position, params: &Tunable) -> i32 {
    let mut sum = Sum::new(params.weights(), None);
    all_terms(&mut sum, position);
    sum.total(phase(position))
}

#[inline(always)]
fn all_terms<S: Sink>(sink: &mut S, position: &Position) {
    sink.add(position.side_to_move(), Term::Tempo, 1);
    let passers = sink.cached(
        pawn_and_king_key(position),
        #[inline(always)]
        |sink| {
            let passers = sink.cached(
                position.pawn_key(),
                #[inline(always)]
                |sink| {
                    let [white, black] = for_both_sides!(pawns::structure, sink, position);
                    white | black
                },
            );
            for_both_sides!(king::shelter, sink, position);
            for_both_sides!(king::among_pawns, sink, position);
            for_both_sides!(passers::race, sink, position, passers);
            passers
        },
    );
    let mut coverage = Coverage::of_pawns_and_kings(position);
    for_both_sides!(pieces::officers, sink, position, &mut coverage);
    for_both_sides!(king::safety, sink, position, &coverage);
    for_both_sides!(threats::threats, sink, position, &coverage);
    for_both_sides!(tactics::weaknesses, sink, position, &coverage);
    for_both_sides!(tactics::lines, sink, position, &coverage);
    for_both_sides!(forks::by_knights, sink, position, &coverage);
    forks::by_sliders(sink, position, &coverage);
    for_both_sides!(threats::space, sink, position, &coverage);
    for_both_sides!(passers::prospects, sink, position, &coverage, passers);
    for_both_sides!(endgame::mop_up, sink, position);
    for leader in Color::ALL {
        if sink.wants_scale_of(leader) {
            endgame::scale(sink, position, passers, leader);
        }
    }
}

#[inline(always)]
fn pawn_and_king_key(position: &Position) -> u64 {
    let king = |color| crate::board::zobrist::piece(Piece::new(color, Role::King), position.king(color));
    position.pawn_key() ^ king(Color::White) ^ king(Color::Black)
}

/// The middlegame's share of the score: a minor piece counts 1, a rook 2 and a queen 4.
#[inline(always)]
fn phase(position: &Position) -> i32 {
    let minors = (position.by_role(Role::Knight) | position.by_role(Role::Bishop)).len();
    (minors + 2 * position.by_role(Role::Rook).len() + 4 * position.by_role(Role::Queen).len()).min(PHASE_MAX)
}
