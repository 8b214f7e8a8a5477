//! The positions that an engine's eval is tried on.

use rand::seq::IndexedRandom;
use temper_engine::internal::board::Position;

use crate::formats::plain_positions::{lead_in_pawns, with_colours_swapped};
use crate::io::seeds;

const GAMES: u64 = 60;
const PLIES: usize = 260;
const PLIES_BETWEEN_POSITIONS: usize = 7;
/// So many positions are also tried with the colours swapped.
const TWINS: usize = 200;

pub fn of_games() -> Vec<Position> {
    (0..GAMES).flat_map(of_game).collect()
}

pub fn of_endless_games() -> impl Iterator<Item = Position> {
    (0..).flat_map(of_game)
}

/// Random games pass through every phase, and show most terms. The side that is behind captures, so that they stay close.
fn of_game(game: u64) -> Vec<Position> {
    let (mut random, mut position) = (seeds::stream(seeds::FIXED, game), Position::startpos());
    let mut positions = Vec::new();
    for ply in 1..=PLIES {
        let lead = lead_in_pawns(&position) * position.side_to_move().sign();
        let liking = match lead {
            ..0 => 400,
            0 => 20,
            1.. => 1,
        };
        let moves = position.legal_moves();
        let Ok(&mv) =
            moves.choose_weighted(&mut random, |&mv| if position.is_capture(mv) { liking } else { 4 })
        else {
            break;
        };
        position = position.play(mv);
        if ply % PLIES_BETWEEN_POSITIONS == 0 && !position.in_check() {
            positions.push(position);
        }
    }
    positions
}

/// Some of them, each followed by itself with the colours swapped.
pub fn twins(positions: &[Position]) -> Vec<Position> {
    let some = positions.iter().step_by(positions.len().div_ceil(TWINS));
    some.filter_map(|&it| Some([it, with_colours_swapped(&it)?])).flatten().collect()
}
