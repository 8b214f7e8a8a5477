//! Sends each game of a job to the cluster as a task of its own.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Error, Result};

use super::Bridge;
use super::speed::SPEED;
use super::wire::{PackedGame, PackedPlayer};
use crate::games::reorder_buffer::{Place, ReorderBuffer};
use crate::games::{Executor, Job, JobResult, Player};
use crate::run::interrupt;

/// Dropping it abandons unfinished games.
pub struct ClusterExecutor<'a> {
    bridge: &'a Bridge,
    ledger: ReorderBuffer,
    /// By the bridge's numbers. A game leaves when its record comes, so a second record is ignored.
    awaited: HashMap<u64, Place>,
    players: Vec<(Arc<Player>, String)>,
    failure: Option<Error>,
}

impl<'a> ClusterExecutor<'a> {
    pub fn new(bridge: &'a Bridge) -> Self {
        Self {
            bridge,
            ledger: ReorderBuffer::default(),
            awaited: HashMap::new(),
            players: Vec::new(),
            failure: None,
        }
    }

    fn send(&mut self, job: &Job, places: Vec<Place>) -> Result<()> {
        let seats = job.seats.iter().map(|seat| Ok((self.file_of(&seat.player)?, seat.values.clone())));
        let seats: Vec<_> = seats.collect::<Result<_>>()?;
        let reference_speed = job.seats.iter().any(|seat| seat.player.limit.is_timed()).then(|| *SPEED);
        for place in places {
            let (opening, white_seat) = job.game(place.game);
            let (seats, opening) = (seats.clone(), opening.clone());
            let game = PackedGame { seats, opening, white_seat, rules: job.rules, reference_speed };
            self.awaited.insert(self.bridge.send_game(&serde_json::to_string(&game)?), place);
        }
        Ok(())
    }

    /// Sends a player the first time that it is seen.
    fn file_of(&mut self, player: &Arc<Player>) -> Result<String> {
        if let Some((_, hash)) = self.players.iter().find(|(known, _)| Arc::ptr_eq(known, player)) {
            return Ok(hash.clone());
        }
        let packed = PackedPlayer::new(player, |path| self.bridge.send_file(path))?;
        let hash = self.bridge.send_bytes(&serde_json::to_vec(&packed)?)?;
        self.players.push((Arc::clone(player), hash.clone()));
        Ok(hash)
    }
}

impl Executor for ClusterExecutor<'_> {
    fn submit(&mut self, job: Job) {
        let places = self.ledger.open(&job);
        if self.failure.is_none() {
            self.failure = self.send(&job, places).err();
        }
    }

    fn next(&mut self) -> Result<Option<JobResult>> {
        self.failure.take().map_or(Ok(()), Err)?;
        while self.ledger.is_waiting() {
            if interrupt::requested() {
                return Ok(None);
            }
            if let Some((id, record)) = self.bridge.poll()?
                && let Some(place) = self.awaited.remove(&id)
            {
                self.ledger
                    .enter(place, serde_json::from_str(&record).context("a worker's answer is damaged"));
            }
        }
        self.ledger.close_oldest()
    }

    fn in_flight(&self) -> usize {
        self.ledger.len()
    }

    fn workers(&self) -> usize {
        self.bridge.threads().max(1)
    }
}

impl Drop for ClusterExecutor<'_> {
    fn drop(&mut self) {
        self.bridge.cancel_games();
    }
}
