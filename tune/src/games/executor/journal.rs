//! Keeps each game on disk from the moment that it ends until a checkpoint has counted it.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::games::referee::GameRecord;
use crate::io::atomic;
use crate::run::read_versioned;

const VERSION: u64 = 1;

/// A folder with a file for each game, named by its number in the match.
pub struct Journal(pub PathBuf);

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    version: u64,
    game: T,
}

impl Journal {
    fn file(&self, number: u64) -> PathBuf {
        self.0.join(format!("{number}.json"))
    }

    pub(super) fn keep(&self, number: u64, game: &GameRecord) -> Result<()> {
        fs::create_dir_all(&self.0).with_context(|| format!("cannot create {}", self.0.display()))?;
        atomic::write_lazily(&self.file(number), &serde_json::to_vec(&Entry { version: VERSION, game })?)
    }

    /// A file that a power cut has left empty counts as none.
    pub(super) fn kept(&self, number: u64) -> Option<GameRecord> {
        read_versioned::<Entry<GameRecord>>(&self.file(number)).ok().map(|entry| entry.game)
    }

    pub fn forget_before(&self, number: u64) {
        for file in fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if file.file_stem().and_then(|it| it.to_str()?.parse::<u64>().ok()).is_some_and(|it| it < number)
            {
                fs::remove_file(file).ok();
            }
        }
    }
}
