//! Games on this machine, one to a thread.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Result, anyhow};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::cores::Cores;
use super::engine_pool::{EnginePool, STACK_BYTES};
use super::job::{Job, Workers};
use crate::games::cancel::Cancel;
use crate::games::referee::GameRecord;

const POLL: Duration = Duration::from_millis(50);

pub struct LocalWorkers {
    threads: Result<ThreadPool>,
    /// One for each thread.
    engines: Arc<[Mutex<EnginePool>]>,
    cancel: Cancel,
    sender: Sender<(u64, Result<GameRecord>)>,
    finished: Receiver<(u64, Result<GameRecord>)>,
}

impl LocalWorkers {
    pub fn new(threads: usize, cores: Option<&Cores>) -> Self {
        let (sender, finished) = mpsc::channel();
        let engines: Arc<[_]> = (0..threads.max(1)).map(|_| Mutex::default()).collect();
        let threads = thread_pool(engines.len());
        if let (Ok(threads), Some(cores)) = (&threads, cores) {
            threads.broadcast(|thread| cores.pin(thread.index(), thread.num_threads()));
        }
        Self { threads, engines, cancel: Cancel::default(), sender, finished }
    }
}

impl Workers for LocalWorkers {
    fn start(&mut self, job: Job, first: u64) -> Result<()> {
        let (threads, job) = (self.threads.as_ref().map_err(|error| anyhow!("{error}"))?, Arc::new(job));
        for game in 0..job.game_count() {
            let (job, engines) = (Arc::clone(&job), Arc::clone(&self.engines));
            let (cancel, sender) = (self.cancel.clone(), self.sender.clone());
            threads.spawn_fifo(move || {
                let played =
                    panic::catch_unwind(AssertUnwindSafe(|| own(&engines).play(&job, game, &cancel)));
                let played = played.unwrap_or_else(|_| Err(anyhow!("the engine panicked during a game")));
                if let Some(record) = played.transpose().filter(|_| !cancel.is_set()) {
                    let _ = sender.send((first + game as u64, record));
                }
            });
        }
        Ok(())
    }

    fn poll(&mut self) -> Result<Option<(u64, Result<GameRecord>)>> {
        Ok(self.finished.recv_timeout(POLL).ok())
    }

    fn count(&self) -> usize {
        self.engines.len()
    }
}

impl Drop for LocalWorkers {
    fn drop(&mut self) {
        self.cancel.set();
        if let Ok(threads) = &self.threads {
            // Each thread leaves its game and then ends its own engines.
            threads.broadcast(|_| *own(&self.engines) = EnginePool::default());
        }
    }
}

pub fn thread_pool(threads: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.map_err(|error| anyhow!("cannot start threads: {error}; lower --threads"))
}

/// Locks this thread's item. There is one for each thread of the current pool.
pub fn own<T>(items: &[Mutex<T>]) -> MutexGuard<'_, T> {
    let thread = rayon::current_thread_index().expect("games run in the pool");
    items[thread].lock().unwrap_or_else(PoisonError::into_inner)
}
