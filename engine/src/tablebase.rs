//! Syzygy endgame tables. A table that is absent or unreadable is simply not used.

use std::path::Path;
use std::{env, fs, io};

use shakmaty::Chess;
use shakmaty_syzygy::Wdl;

use crate::board::{Ending, Game, Move, MoveList, Position};

/// Plies without a capture or a pawn's move that make a draw.
const DRAW_CLOCK: i32 = 100;
/// A win that resets the clock by this ply leaves the search free to choose its way.
const UNHURRIED_CLOCK: i32 = 60;

/// The largest tables that exist.
pub(crate) const MAX_PIECES: usize = 7;

pub(crate) struct Tablebase {
    tables: shakmaty_syzygy::Tablebase<Chess>,
    /// Positions with more pieces than this are not looked up.
    pub(crate) probe_limit: usize,
}

/// What the tables say about the root.
#[derive(Clone, Copy, Default)]
pub(crate) struct RootProbe {
    /// 1, 0 or -1, if the fifty-move rule cannot change it.
    pub(crate) outcome: Option<i32>,
    /// The moves that are kept make progress, so the search needs no tables.
    pub(crate) is_by_distance: bool,
}

impl Tablebase {
    pub(crate) fn new() -> Self {
        Self { tables: shakmaty_syzygy::Tablebase::new(), probe_limit: MAX_PIECES }
    }

    /// Replaces the tables by those in `folders`, which is separated as PATH is. Returns the number of files
    /// found, and the folders and files that could not be read. If that was all of them, nothing changes.
    pub(crate) fn open(&mut self, folders: &str) -> Result<(usize, Vec<String>), String> {
        let (mut tables, mut files, mut faults) = (shakmaty_syzygy::Tablebase::new(), 0, Vec::new());
        let mut note = |path: &Path, cause: io::Error| faults.push(format!("{}: {cause}", path.display()));
        for folder in env::split_paths(folders).filter(|folder| !folder.as_os_str().is_empty()) {
            let entries = fs::read_dir(&folder).map_err(|cause| note(&folder, cause));
            for path in entries.into_iter().flatten().flatten().map(|entry| entry.path()) {
                match tables.add_file(&path) {
                    Ok(()) => files += 1,
                    // Its name is not that of a table.
                    Err(cause) if cause.kind() == io::ErrorKind::InvalidInput => {}
                    Err(cause) => note(&path, cause),
                }
            }
        }
        if files == 0 && !faults.is_empty() {
            return Err(faults.join("; "));
        }
        self.tables = tables;
        Ok((files, faults))
    }

    pub(crate) fn max_pieces(&self) -> usize {
        self.tables.max_pieces().min(self.probe_limit)
    }

    fn covered(&self, position: &Position) -> Option<Chess> {
        let fits =
            position.occupied().len() as usize <= self.max_pieces() && position.castling_rooks().is_empty();
        fits.then(|| position.to_shakmaty()).flatten()
    }

    /// 1, 0 or -1 for the side to move. The tables are exact only just after the clock was reset.
    #[inline]
    pub(crate) fn outcome_after_zeroing(&self, position: &Position) -> Option<i32> {
        if position.halfmove_clock() == 0 { self.outcome_ignoring_clock(position) } else { None }
    }

    fn outcome_ignoring_clock(&self, position: &Position) -> Option<i32> {
        Some(match self.tables.probe_wdl_after_zeroing(&self.covered(position)?).ok()? {
            Wdl::Win => 1,
            Wdl::Loss => -1,
            Wdl::CursedWin | Wdl::Draw | Wdl::BlessedLoss => 0,
        })
    }

    /// Drops the moves that worsen the outcome and, given the DTZ tables, those that risk the fifty-move rule.
    pub(crate) fn keep_best_moves(&self, game: &Game, moves: &mut MoveList) -> Option<RootProbe> {
        self.covered(game.position())?;
        if let Some(outcome) =
            keep_best(game, moves, |after| self.rank_by_distance(after, game.has_repeated()))
        {
            return Some(RootProbe { outcome: Some(outcome), is_by_distance: true });
        }
        let outcome =
            keep_best(game, moves, |after| Some((-self.outcome_ignoring_clock(after.position())?, 0)))?;
        let is_certain = outcome == 0 || game.position().halfmove_clock() == 0;
        Some(RootProbe { outcome: is_certain.then_some(outcome), is_by_distance: false })
    }

    /// The outcome of the move that led to `after`, then how well it hastens a win or delays a loss.
    fn rank_by_distance(&self, after: &Game, must_hurry: bool) -> Option<(i32, i32)> {
        let position = after.position();
        let (outcome, plies) = match self.outcome_after_zeroing(position) {
            Some(outcome) => (-outcome, 0),
            None => {
                let distance = self.tables.probe_dtz(&self.covered(position)?).ok()?.ignore_rounding().0;
                (-distance.signum(), distance.abs())
            }
        };
        let reset_at = i32::from(position.halfmove_clock()) + plies;
        Some(match outcome {
            _ if outcome == 0 || reset_at > DRAW_CLOCK => (0, 0),
            1 if reset_at <= UNHURRIED_CLOCK && !must_hurry => (1, 0),
            _ => (outcome, -outcome * (plies + 1)),
        })
    }
}

/// Keeps the moves of the highest rank, and returns their outcome. `None` if a table is missing.
fn keep_best(game: &Game, moves: &mut MoveList, rank: impl Fn(&Game) -> Option<(i32, i32)>) -> Option<i32> {
    let rank_move = |&mv: &Move| {
        let mut after = game.clone();
        after.push(mv);
        after.ending().map_or_else(|| rank(&after), |ending| Some(((ending == Ending::Checkmate).into(), 0)))
    };
    let ranks: Vec<(i32, i32)> = moves.iter().map(rank_move).collect::<Option<_>>()?;
    let best = *ranks.iter().max()?;
    let mut ranks = ranks.into_iter();
    moves.retain(|_| ranks.next() == Some(best));
    Some(best.0)
}
