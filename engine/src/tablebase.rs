//! Syzygy endgame tables. A table that is absent or unreadable is simply not used.

use std::env;
use std::path::Path;

use shakmaty::Chess;
use shakmaty_syzygy::Wdl;

use crate::board::{Game, Move, MoveList, Position};

/// Plies without a capture or a pawn's move that make a draw.
const DRAW_CLOCK: i32 = 100;
/// A win that resets the clock by this ply leaves the search free to choose its way.
const UNHURRIED_CLOCK: i32 = 60;

pub(crate) struct Tablebase(shakmaty_syzygy::Tablebase<Chess>);

impl Tablebase {
    /// `folders` is separated as PATH is. Also returns the number of files found.
    pub(crate) fn open(folders: &str) -> Result<(Self, usize), String> {
        let mut tables = shakmaty_syzygy::Tablebase::new();
        let mut add =
            |dir: &Path| tables.add_directory(dir).map_err(|cause| format!("{}: {cause}", dir.display()));
        let files = env::split_paths(folders).map(|dir| add(&dir)).sum::<Result<_, _>>()?;
        Ok((Self(tables), files))
    }

    fn covered(&self, position: &Position) -> Option<Chess> {
        let fits =
            position.occupied().len() as usize <= self.0.max_pieces() && position.castling_rooks().is_empty();
        fits.then(|| position.to_shakmaty()).flatten()
    }

    /// 1, 0 or -1 for the side to move. The tables are exact only just after the clock was reset.
    #[inline]
    pub(crate) fn outcome_after_zeroing(&self, position: &Position) -> Option<i32> {
        if position.halfmove_clock() != 0 {
            return None;
        }
        Some(match self.0.probe_wdl_after_zeroing(&self.covered(position)?).ok()? {
            Wdl::Win => 1,
            Wdl::Loss => -1,
            Wdl::CursedWin | Wdl::Draw | Wdl::BlessedLoss => 0,
        })
    }

    /// Drops the moves that worsen the outcome or risk the fifty-move rule, and returns the outcome.
    pub(crate) fn keep_best_moves(&self, game: &Game, moves: &mut MoveList) -> Option<i32> {
        self.covered(game.position())?;
        let ranks: Vec<(i32, i32)> = moves.iter().map(|&mv| self.rank(game, mv)).collect::<Option<_>>()?;
        let best = *ranks.iter().max()?;
        let mut ranks = ranks.into_iter();
        moves.retain(|_| ranks.next() == Some(best));
        Some(best.0)
    }

    /// The outcome of a move, then how well it hastens a win or delays a loss.
    fn rank(&self, game: &Game, mv: Move) -> Option<(i32, i32)> {
        let mut after = game.clone();
        after.push(mv);
        let position = after.position();
        if let Some(ending) = after.ending() {
            return Some(((ending == crate::board::Ending::Checkmate).into(), 0));
        }
        let (outcome, plies) = match self.outcome_after_zeroing(position) {
            Some(outcome) => (-outcome, 0),
            None => {
                let distance = self.0.probe_dtz(&self.covered(position)?).ok()?.ignore_rounding().0;
                (-distance.signum(), distance.abs())
            }
        };
        let reset_at = i32::from(position.halfmove_clock()) + plies;
        Some(match outcome {
            _ if outcome == 0 || reset_at > DRAW_CLOCK => (0, 0),
            1 if reset_at <= UNHURRIED_CLOCK && !game.has_repeated() => (1, 0),
            _ => (outcome, -outcome * (plies + 1)),
        })
    }
}
