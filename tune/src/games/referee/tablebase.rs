//! Ending a game by its result in the Syzygy tables.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use shakmaty::Chess;
use shakmaty_syzygy::{SyzygyError, Wdl};
use temper_engine::internal::board::{Color, Position};

use super::GameResult;

type Tables = shakmaty_syzygy::Tablebase<Chess>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Syzygy {
    pub folders: Vec<PathBuf>,
    /// Positions with more pieces are played on, even if there is a table for them.
    pub max_pieces: Option<u32>,
    /// A win counts even if the fifty-move rule would draw it.
    pub ignore_fifty_moves: bool,
}

pub struct Tablebase<'a> {
    settings: &'a Syzygy,
    tables: Arc<Tables>,
}

impl Syzygy {
    /// The folders are read once, and all games share their tables.
    pub fn open(&self) -> Result<Tablebase<'_>> {
        static OPENED: LazyLock<Mutex<HashMap<Vec<PathBuf>, Arc<Tables>>>> = LazyLock::new(Mutex::default);
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        if !opened.contains_key(&self.folders) {
            opened.insert(self.folders.clone(), Arc::new(self.read_folders()?));
        }
        Ok(Tablebase { settings: self, tables: Arc::clone(&opened[&self.folders]) })
    }

    fn read_folders(&self) -> Result<Tables> {
        let mut tables = Tables::new();
        for folder in &self.folders {
            let added = tables.add_directory(folder);
            added.with_context(|| format!("cannot read the Syzygy tables in {}", folder.display()))?;
        }
        ensure!(tables.max_pieces() > 0, "{} holds no Syzygy table, such as KQvK.rtbw", self.folder_list());
        Ok(tables)
    }

    fn folder_list(&self) -> String {
        self.folders.iter().map(|folder| folder.display().to_string()).collect::<Vec<_>>().join(", ")
    }
}

impl Tablebase<'_> {
    /// The tables are exact only just after a capture or a pawn's move, which is how games enter them.
    pub fn result(&self, position: &Position) -> Result<Option<GameResult>> {
        let pieces = position.occupied().len() as usize;
        let most =
            self.tables.max_pieces().min(self.settings.max_pieces.map_or(usize::MAX, |most| most as usize));
        let is_covered = pieces <= most && position.halfmove_clock() == 0;
        let Some(board) = is_covered.then(|| position.to_shakmaty()).flatten() else { return Ok(None) };
        let outcome = match self.tables.probe_wdl_after_zeroing(&board) {
            Err(damage @ SyzygyError::ProbeFailed { .. }) => {
                return Err(damage)
                    .context(format!("a Syzygy table in {} is damaged", self.settings.folder_list()));
            }
            Err(_) => return Ok(None),
            Ok(outcome) => outcome,
        };
        let white_to_move = position.side_to_move() == Color::White;
        Ok(Some(match (outcome, self.settings.ignore_fifty_moves) {
            (Wdl::Loss, _) | (Wdl::BlessedLoss, true) => GameResult::loss_for(white_to_move),
            (Wdl::Win, _) | (Wdl::CursedWin, true) => GameResult::loss_for(!white_to_move),
            _ => GameResult::Draw,
        }))
    }
}

impl fmt::Display for Syzygy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Syzygy tables in {}", self.folder_list())?;
        if let Some(pieces) = self.max_pieces {
            write!(f, ", up to {pieces} pieces")?;
        }
        f.write_str(if self.ignore_fifty_moves { ", without the fifty-move rule" } else { "" })
    }
}
