//! The games of the jobs in flight, which end in any order and are handed back in the order of submission.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use anyhow::Result;

use super::JobResult;
use crate::games::referee::GameRecord;

#[derive(Default)]
pub struct ReorderBuffer {
    /// The numbers of each job's games, oldest first.
    jobs: VecDeque<Range<u64>>,
    opened: u64,
    finished: HashMap<u64, Result<GameRecord>>,
}

impl ReorderBuffer {
    /// Returns the number of the job's first game.
    pub fn open(&mut self, games: usize) -> u64 {
        let first = self.opened;
        self.opened += games as u64;
        self.jobs.push_back(first..self.opened);
        first
    }

    pub fn enter(&mut self, game: u64, record: Result<GameRecord>) {
        self.finished.insert(game, record);
    }

    /// Whether the oldest job lacks a game. Its last games are the likeliest to be missing.
    pub fn is_waiting(&self) -> bool {
        self.jobs
            .front()
            .is_some_and(|games| games.clone().rev().any(|game| !self.finished.contains_key(&game)))
    }

    pub fn close_oldest(&mut self) -> Result<Option<JobResult>> {
        let Some(games) = self.jobs.pop_front() else { return Ok(None) };
        Ok(Some(JobResult {
            games: games.filter_map(|game| self.finished.remove(&game)).collect::<Result<_>>()?,
        }))
    }

    pub fn len(&self) -> usize {
        self.jobs.len()
    }
}
