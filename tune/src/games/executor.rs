//! Runs jobs, and gives their results back in the order of submission.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Result, anyhow};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use super::engine_pool::{EnginePool, STACK_BYTES};
use super::reorder_buffer::{Place, ReorderBuffer};
use super::{Cancel, GameRecord, Job, JobResult};

const INTERRUPT_POLL: Duration = Duration::from_millis(50);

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
    tables: Arc<[Mutex<EnginePool>]>,
    cancel: Cancel,
    sender: Sender<Finished>,
    finished: Receiver<Finished>,
    ledger: ReorderBuffer,
}

type Finished = (Place, Result<GameRecord>);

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
            ledger: ReorderBuffer::default(),
        }
    }
}

impl Executor for LocalExecutor {
    fn submit(&mut self, job: Job) {
        let places = self.ledger.open(&job);
        let Ok(pool) = &self.pool else { return };
        let job = Arc::new(job);
        for place in places {
            let (job, tables) = (Arc::clone(&job), Arc::clone(&self.tables));
            let (cancel, sender) = (self.cancel.clone(), self.sender.clone());
            pool.spawn_fifo(move || {
                let played =
                    panic::catch_unwind(AssertUnwindSafe(|| own(&tables).play(&job, place.game, &cancel)));
                let played = played.unwrap_or_else(|_| Err(anyhow!("the engine panicked during a game")));
                if let Some(record) = played.transpose().filter(|_| !cancel.is_set()) {
                    let _ = sender.send((place, record));
                }
            });
        }
    }

    fn next(&mut self) -> Result<Option<JobResult>> {
        self.pool.as_ref().map_err(|error| anyhow!("cannot start threads: {error}; lower --threads"))?;
        while self.ledger.is_waiting() {
            if self.cancel.is_set() {
                return Ok(None);
            }
            if let Ok((place, record)) = self.finished.recv_timeout(INTERRUPT_POLL) {
                self.ledger.enter(place, record);
            }
        }
        self.ledger.close_oldest()
    }

    fn in_flight(&self) -> usize {
        self.ledger.len()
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
            pool.broadcast(|_| *own(&self.tables) = EnginePool::default());
        }
    }
}

/// Of one item for each thread of the current pool, this thread's.
pub(super) fn own<T>(items: &[Mutex<T>]) -> MutexGuard<'_, T> {
    let thread = rayon::current_thread_index().expect("games run in the pool");
    items[thread].lock().unwrap_or_else(PoisonError::into_inner)
}
