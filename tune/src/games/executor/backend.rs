//! Where games are played.

use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use anyhow::{Error, Result};

use super::cluster::{Bridge, ClusterWorkers};
use super::cores::Cores;
use super::job::{Job, JobResult, Workers};
use super::journal::Journal;
use super::local::LocalWorkers;
use super::reorder_buffer::ReorderBuffer;
use crate::games::player::Player;
use crate::io::interrupt;

pub struct Backend {
    /// On this machine, which also makes the checks before a run.
    pub local_threads: usize,
    /// Those that local games are pinned to.
    pub cores: Option<Cores>,
    pub cluster: Option<Bridge>,
    closing: Mutex<Option<Closing>>,
}

/// From this moment on, a match ends as soon as it has so many games.
#[derive(Clone, Copy)]
pub struct Closing {
    pub at: Instant,
    pub least_games: u64,
}

impl Backend {
    pub fn new(local_threads: usize, cores: Option<Cores>, cluster: Option<Bridge>) -> Self {
        Self { local_threads, cores, cluster, closing: Mutex::default() }
    }

    pub fn local(threads: usize) -> Self {
        Self::new(threads, None, None)
    }

    /// For a run with a budget of time. It holds for the matches of all its parts.
    pub fn close_matches(&self, closing: Closing) {
        *self.closing.lock().unwrap_or_else(PoisonError::into_inner) = Some(closing);
    }

    pub fn closing(&self) -> Option<Closing> {
        *self.closing.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How many games can run at once.
    pub fn threads(&self) -> usize {
        self.cluster.as_ref().map_or(self.local_threads, |bridge| bridge.threads().max(1))
    }

    pub fn executor(&self) -> Executor<'_> {
        match &self.cluster {
            Some(bridge) => Executor::on(ClusterWorkers::new(bridge)),
            None => Executor::on(LocalWorkers::new(self.local_threads, self.cores.as_ref())),
        }
    }

    /// Timed games that share a core are lost on time, or played at some other speed than stated.
    pub fn warn_if_oversubscribed(&self, players: &[Player]) {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let searches_at_once = if players.iter().any(|player| player.ponders) { 2 } else { 1 };
        let per_game =
            players.iter().map(Player::threads).max().unwrap_or(1).saturating_mul(searches_at_once);
        let needed = self.local_threads.saturating_mul(per_game);
        if self.cluster.is_none() && needed > cores && players.iter().any(|player| player.limit.is_timed()) {
            log::warn!(
                "timed games need {needed} cores at these settings, and this machine has {cores}; \
                 expect losses on time, or lower --threads"
            );
        }
    }
}

/// Results come back in the order of submission, whichever finishes first. That keeps runs
/// repeatable, and keeps short games from being counted early and biasing a sequential test.
pub struct Executor<'a> {
    workers: Box<dyn Workers + 'a>,
    buffer: ReorderBuffer,
    /// Why a job could not be started.
    failure: Option<Error>,
    /// With the number that the first game has in it.
    journal: Option<(Journal, u64)>,
}

impl<'a> Executor<'a> {
    pub fn local(threads: usize) -> Self {
        Self::on(LocalWorkers::new(threads, None))
    }

    fn on(workers: impl Workers + 'a) -> Self {
        Self { workers: Box::new(workers), buffer: ReorderBuffer::default(), failure: None, journal: None }
    }

    /// Games are kept there as they end, under numbers from `first` on, and one that is there is not played again.
    pub fn keep_games_in(&mut self, journal: Journal, first: u64) {
        self.journal = Some((journal, first));
    }

    /// Never waits for a game.
    pub fn submit(&mut self, job: Job) {
        let first = self.buffer.open(job.game_count());
        self.failure = self.failure.take().or_else(|| self.start(job, first).err());
    }

    fn start(&mut self, job: Job, first: u64) -> Result<()> {
        let Some((journal, offset)) = &self.journal else { return self.workers.start(job, first) };
        for (index, game) in (first..).take(job.game_count()).enumerate() {
            let (opening, white_seat) = job.game(index);
            let alone = Job { openings: vec![opening.clone()], white_seats: vec![white_seat], ..job.clone() };
            match journal.kept(offset + game) {
                Some(record) => self.buffer.enter(game, Ok(record)),
                None => self.workers.start(alone, game)?,
            }
        }
        Ok(())
    }

    /// Waits for the oldest job. `None` if no job is in flight, or on Ctrl-C.
    #[expect(clippy::should_implement_trait, reason = "more may follow a `None`")]
    pub fn next(&mut self) -> Result<Option<JobResult>> {
        self.failure.take().map_or(Ok(()), Err)?;
        while self.buffer.is_waiting() {
            if interrupt::requested() {
                return Ok(None);
            }
            if let Some((game, record)) = self.workers.poll()? {
                if let (Some((journal, offset)), Ok(record)) = (&self.journal, &record) {
                    journal.keep(offset + game, record)?;
                }
                self.buffer.enter(game, record);
            }
        }
        self.buffer.close_oldest()
    }

    pub fn in_flight(&self) -> usize {
        self.buffer.len()
    }

    /// How many games can run at once.
    pub fn workers(&self) -> usize {
        self.workers.count()
    }
}
