//! Runs jobs, and gives their results back in the order of submission.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use super::contender::Berth;
use super::play::play;
use super::{Cancel, GameRecord, Job, JobResult, Limit, Player};

const INTERRUPT_POLL: Duration = Duration::from_millis(50);
/// The search recurses, with move lists on the stack.
pub(super) const STACK_BYTES: usize = 16 << 20;

/// Results come back in the order of submission, whichever finishes first. That keeps runs
/// repeatable, and keeps short games from being counted early and biasing a sequential test.
pub trait Executor {
    /// Never blocks.
    fn submit(&mut self, job: Job);

    /// Waits for the oldest job. `None` if no job is in flight, or on Ctrl-C.
    fn next(&mut self) -> Result<Option<JobResult>>;

    fn in_flight(&self) -> usize;

    /// How many games can run at once.
    fn workers(&self) -> usize;
}

/// Plays on this machine, one game to a thread. Dropping it abandons unfinished games.
pub struct LocalExecutor {
    pool: Result<ThreadPool, ThreadPoolBuildError>,
    /// One for each thread.
    tables: Arc<[Mutex<Table>]>,
    cancel: Cancel,
    sender: Sender<Finished>,
    finished: Receiver<Finished>,
    /// The games of each job in flight, oldest first.
    pending: VecDeque<Vec<Option<Result<GameRecord>>>>,
    /// How many jobs have been handed back.
    returned: usize,
}

struct Finished {
    job: usize,
    game: usize,
    record: Result<GameRecord>,
}

impl LocalExecutor {
    pub fn new(threads: usize) -> Self {
        let threads = threads.max(1);
        let (sender, finished) = mpsc::channel();
        Self {
            pool: ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build(),
            tables: (0..threads).map(|_| Mutex::default()).collect(),
            cancel: Cancel::default(),
            sender,
            finished,
            pending: VecDeque::new(),
            returned: 0,
        }
    }
}

impl Executor for LocalExecutor {
    fn submit(&mut self, job: Job) {
        let number = self.returned + self.pending.len();
        self.pending.push_back((0..job.game_count()).map(|_| None).collect());
        let Ok(pool) = &self.pool else { return };
        let job = Arc::new(job);
        for game in 0..job.game_count() {
            let (job, tables) = (Arc::clone(&job), Arc::clone(&self.tables));
            let (cancel, sender) = (self.cancel.clone(), self.sender.clone());
            pool.spawn_fifo(move || {
                let played = panic::catch_unwind(AssertUnwindSafe(|| own(&tables).play(&job, game, &cancel)));
                let played = played.unwrap_or_else(|_| Err(anyhow!("the engine panicked during a game")));
                if let Some(record) = played.transpose().filter(|_| !cancel.is_set()) {
                    let _ = sender.send(Finished { job: number, game, record });
                }
            });
        }
    }

    fn next(&mut self) -> Result<Option<JobResult>> {
        self.pool.as_ref().map_err(|error| anyhow!("cannot start threads: {error}; lower --threads"))?;
        while self.pending.front().is_some_and(|games| games.iter().any(Option::is_none)) {
            if self.cancel.is_set() {
                return Ok(None);
            }
            if let Ok(Finished { job, game, record }) = self.finished.recv_timeout(INTERRUPT_POLL) {
                self.pending[job - self.returned][game] = Some(record);
            }
        }
        let Some(games) = self.pending.pop_front() else { return Ok(None) };
        self.returned += 1;
        Ok(Some(JobResult { games: games.into_iter().flatten().collect::<Result<_>>()? }))
    }

    fn in_flight(&self) -> usize {
        self.pending.len()
    }

    fn workers(&self) -> usize {
        self.tables.len()
    }
}

impl Drop for LocalExecutor {
    fn drop(&mut self) {
        self.cancel.set();
        if let Ok(pool) = &self.pool {
            // Each thread leaves its game and then ends its own engines.
            pool.broadcast(|_| own(&self.tables).berths.clear());
        }
    }
}

/// Of one item for each thread of the current pool, this thread's.
pub(super) fn own<T>(items: &[Mutex<T>]) -> MutexGuard<'_, T> {
    let thread = rayon::current_thread_index().expect("games run in the pool");
    items[thread].lock().unwrap_or_else(PoisonError::into_inner)
}

/// One thread's running engines. A player that sits in both seats runs twice.
#[derive(Default)]
struct Table {
    berths: Vec<(usize, Arc<Player>, Berth)>,
}

impl Table {
    fn play(&mut self, job: &Job, game: usize, cancel: &Cancel) -> Result<Option<GameRecord>> {
        if cancel.is_set() {
            return Ok(None);
        }
        self.bring_to_front(job);
        let chess960 = job.game(game).0.chess960;
        let mut contenders = Vec::new();
        for (seat, (_, player, berth)) in job.seats.iter().zip(&mut self.berths) {
            let ready = berth.ready(player, &seat.values, chess960, cancel);
            contenders.push(ready.with_context(|| format!("{} cannot play", player.name))?);
        }
        let record = play(job, game, &mut contenders, cancel)?;
        if let Some(seat) = record.as_ref().and_then(GameRecord::forfeited_by) {
            self.berths[seat % job.seats.len()].2.evict();
        }
        Ok(record)
    }

    /// Puts the berths for the job's seats first, in order, and makes any that are missing.
    fn bring_to_front(&mut self, job: &Job) {
        for (place, seat) in job.seats.iter().enumerate() {
            let same = |player: &Arc<Player>| Arc::ptr_eq(player, &seat.player) || *player == seat.player;
            let found = self.berths.iter().position(|(at, player, _)| *at == place && same(player));
            let found = found.unwrap_or_else(|| {
                self.berths.push((place, Arc::clone(&seat.player), Berth::default()));
                self.berths.len() - 1
            });
            self.berths.swap(place, found);
        }
    }
}

/// Timed games that share a core are lost on time, or played at some other speed than stated.
pub fn warn_if_oversubscribed(limit: Limit, threads: usize) {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    if limit.is_timed() && threads > cores {
        eprintln!(
            "warning: timed games need {threads} cores at these settings, and this machine has {cores}; \
             expect losses on time, or lower --threads"
        );
    }
}
