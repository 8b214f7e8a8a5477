//! Where games are played.

use std::num::NonZeroUsize;

use super::cluster::{Bridge, ClusterExecutor};
use super::{Executor, LocalExecutor, Player};

pub struct Backend {
    /// On this machine, which also makes the checks before a run.
    pub local_threads: usize,
    pub cluster: Option<Bridge>,
}

impl Backend {
    pub fn local(threads: usize) -> Self {
        Self { local_threads: threads, cluster: None }
    }

    /// How many games can run at once.
    pub fn threads(&self) -> usize {
        self.cluster.as_ref().map_or(self.local_threads, |bridge| bridge.threads().max(1))
    }

    pub fn executor(&self) -> Box<dyn Executor + '_> {
        match &self.cluster {
            Some(bridge) => Box::new(ClusterExecutor::new(bridge)),
            None => Box::new(LocalExecutor::new(self.local_threads)),
        }
    }

    /// Timed games that share a core are lost on time, or played at some other speed than stated.
    pub fn warn_if_oversubscribed(&self, players: &[Player]) {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let needed =
            self.local_threads.saturating_mul(players.iter().map(Player::threads).max().unwrap_or(1));
        if self.cluster.is_none() && needed > cores && players.iter().any(|player| player.limit.is_timed()) {
            log::warn!(
                "timed games need {needed} cores at these settings, and this machine has {cores}; \
                 expect losses on time, or lower --threads"
            );
        }
    }
}
