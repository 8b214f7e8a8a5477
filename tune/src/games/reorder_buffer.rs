//! The games of the jobs in flight, which end in any order and are handed back in the order of submission.

use std::collections::VecDeque;

use anyhow::Result;

use super::{GameRecord, Job, JobResult};

#[derive(Clone, Copy)]
pub struct Place {
    job: usize,
    pub game: usize,
}

#[derive(Default)]
pub struct ReorderBuffer {
    /// Oldest first.
    jobs: VecDeque<Vec<Option<Result<GameRecord>>>>,
    closed: usize,
}

impl ReorderBuffer {
    pub fn open(&mut self, job: &Job) -> Vec<Place> {
        let number = self.closed + self.jobs.len();
        self.jobs.push_back((0..job.game_count()).map(|_| None).collect());
        (0..job.game_count()).map(|game| Place { job: number, game }).collect()
    }

    pub fn enter(&mut self, place: Place, record: Result<GameRecord>) {
        self.jobs[place.job - self.closed][place.game] = Some(record);
    }

    /// Whether the oldest job lacks a game.
    pub fn is_waiting(&self) -> bool {
        self.jobs.front().is_some_and(|games| games.iter().any(Option::is_none))
    }

    pub fn close_oldest(&mut self) -> Result<Option<JobResult>> {
        let Some(games) = self.jobs.pop_front() else { return Ok(None) };
        self.closed += 1;
        Ok(Some(JobResult { games: games.into_iter().flatten().collect::<Result<_>>()? }))
    }

    pub fn len(&self) -> usize {
        self.jobs.len()
    }
}
