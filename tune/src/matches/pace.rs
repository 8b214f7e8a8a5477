//! How fast a player's games go on this machine or cluster.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::games::{Backend, Job, Player, Rules, Seat};
use crate::io::interrupt::Interrupted;

/// A batch of games that lasts this long is measured well enough.
const LONG_BATCH: Duration = Duration::from_millis(200);
/// The first batch also starts the engines, so it counts only if that was a small part of it.
const LONG_FIRST_BATCH: Duration = Duration::from_secs(3);
const BATCH_GROWTH: u64 = 3;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pace {
    /// With every thread at work.
    pub seconds_per_game: f64,
    pub plies_per_game: f64,
}

impl Pace {
    /// Plays `player` against itself, for a fraction of a second or for a game or two on each thread.
    pub fn of(player: &Player, rules: &Rules, backend: &Backend) -> Result<Self> {
        let seat = Seat::new(&Arc::new(player.clone()));
        let mut executor = backend.executor();
        let (mut games, mut enough) = (executor.workers().max(1) as u64, LONG_FIRST_BATCH);
        loop {
            let (job, started) = (Job::trial(seat.clone(), games, rules.clone())?, Instant::now());
            executor.submit(job);
            let played = executor.next()?.ok_or(Interrupted)?.games;
            if started.elapsed() >= enough {
                let plies: usize = played.iter().map(|game| game.moves.len()).sum();
                return Ok(Self {
                    seconds_per_game: started.elapsed().as_secs_f64() / games as f64,
                    plies_per_game: (plies as f64 / games as f64).max(1.0),
                });
            }
            (games, enough) = (games * BATCH_GROWTH, LONG_BATCH);
        }
    }

    /// With every thread at work. The length of a timed game is known without playing one.
    pub fn seconds_per_game_of(player: &Player, rules: &Rules, backend: &Backend) -> Result<f64> {
        match player.limit.seconds_per_game() {
            Some(seconds) => Ok(seconds / backend.threads() as f64),
            None => Ok(Self::of(player, rules, backend)?.seconds_per_game),
        }
    }

    pub fn seconds_per_search(self) -> f64 {
        self.seconds_per_game / self.plies_per_game
    }
}
