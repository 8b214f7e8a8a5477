//! Finding the quiet position that a tactical one leads to, for data sets.
//!
//! It uses no table and no history, so the answer depends on the position and the weights alone.

use super::score::{INFINITE, mated_at};
use crate::board::Position;
use crate::eval::{PawnCache, evaluate};
use crate::params::Params;

/// Composed positions can have exchanges without end.
const NODE_BUDGET: u32 = 20_000;
const MAX_PLIES: usize = 32;

pub(super) fn quiet_leaf(position: &Position, params: &impl Params, cache: &mut PawnCache) -> Position {
    Resolver { params, cache, nodes: 0 }.resolve(position, -INFINITE, INFINITE, 0).1
}

struct Resolver<'a, P> {
    params: &'a P,
    cache: &'a mut PawnCache,
    nodes: u32,
}

impl<P: Params> Resolver<'_, P> {
    fn resolve(&mut self, position: &Position, alpha: i32, beta: i32, ply: usize) -> (i32, Position) {
        self.nodes += 1;
        let is_spent = self.nodes > NODE_BUDGET || ply >= MAX_PLIES;
        let must_move = position.in_check() && !is_spent;
        let mut best =
            (if must_move { mated_at(ply) } else { evaluate(position, self.params, self.cache) }, *position);
        if best.0 >= beta || is_spent {
            return best;
        }
        let mut moves = position.legal_moves();
        moves.retain(|&mut mv| must_move || position.is_noisy(mv) && position.see_at_least(mv, 0));
        moves.sort_unstable_by_key(|&mv| {
            (std::cmp::Reverse(position.victim(mv)), position.mover(mv).role(), mv.bits())
        });
        for mv in moves {
            let (score, leaf) = self.resolve(&position.play(mv), -beta, -alpha.max(best.0), ply + 1);
            if -score > best.0 {
                best = (-score, leaf);
                if best.0 >= beta {
                    break;
                }
            }
        }
        best
    }
}
