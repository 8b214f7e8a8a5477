//! Sends each game of a job to the cluster as a task of its own.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::Bridge;
use super::speed::SPEED;
use super::wire::{PackedGame, PackedPlayer};
use crate::games::executor::job::{Job, Workers};
use crate::games::player::Player;
use crate::games::referee::GameRecord;

pub struct ClusterWorkers<'a> {
    bridge: &'a Bridge,
    /// Our numbers by the bridge's. A game leaves when its record comes, so a second record is ignored.
    awaited: HashMap<u64, u64>,
    players: Vec<(Arc<Player>, String)>,
}

impl<'a> ClusterWorkers<'a> {
    pub fn new(bridge: &'a Bridge) -> Self {
        Self { bridge, awaited: HashMap::new(), players: Vec::new() }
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

impl Workers for ClusterWorkers<'_> {
    fn start(&mut self, job: Job, first: u64) -> Result<()> {
        let seats = job.seats.iter().map(|seat| Ok((self.file_of(&seat.player)?, seat.values.clone())));
        let seats: Vec<_> = seats.collect::<Result<_>>()?;
        let reference_speed = job.seats.iter().any(|seat| seat.player.limit.is_timed()).then(|| *SPEED);
        for (number, index) in (first..).zip(0..job.game_count()) {
            let (opening, white_seat) = job.game(index);
            let (seats, opening, rules) = (seats.clone(), opening.clone(), job.rules.clone());
            let game = PackedGame { seats, opening, white_seat, rules, reference_speed };
            self.awaited.insert(self.bridge.send_game(&serde_json::to_string(&game)?), number);
        }
        Ok(())
    }

    fn poll(&mut self) -> Result<Option<(u64, Result<GameRecord>)>> {
        let Some((id, record)) = self.bridge.poll()? else { return Ok(None) };
        let record = serde_json::from_str(&record).context("a worker's answer is damaged");
        Ok(self.awaited.remove(&id).map(|number| (number, record)))
    }

    fn count(&self) -> usize {
        self.bridge.threads().max(1)
    }
}

impl Drop for ClusterWorkers<'_> {
    fn drop(&mut self) {
        self.bridge.cancel_games();
    }
}
