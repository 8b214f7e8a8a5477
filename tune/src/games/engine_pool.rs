//! One thread's running engines.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::play::play;
use super::running_engine::EngineSlot;
use super::{Cancel, GameRecord, Job, Player};

/// The search recurses, with move lists on the stack.
pub const STACK_BYTES: usize = 16 << 20;

/// A player that sits in both seats runs twice.
#[derive(Default)]
pub struct EnginePool {
    berths: Vec<(usize, Arc<Player>, EngineSlot)>,
}

impl EnginePool {
    /// `None` if cancelled.
    pub fn play(&mut self, job: &Job, game: usize, cancel: &Cancel) -> Result<Option<GameRecord>> {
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
                self.berths.push((place, Arc::clone(&seat.player), EngineSlot::default()));
                self.berths.len() - 1
            });
            self.berths.swap(place, found);
        }
    }
}
