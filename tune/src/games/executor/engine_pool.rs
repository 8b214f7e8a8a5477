//! One thread's running engines.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::Job;
use crate::games::cancel::Cancel;
use crate::games::player::Player;
use crate::games::referee::{GameRecord, RunningEngine, Value, play};

/// The search recurses, with move lists on the stack.
pub const STACK_BYTES: usize = 16 << 20;

/// Keeps a player running from one game to the next, and starts it again when it must.
#[derive(Default)]
pub struct EngineSlot(Option<Box<dyn RunningEngine>>);

impl EngineSlot {
    /// The player, ready for a new game. `player` must be the same on every call.
    pub fn ready(
        &mut self,
        player: &Player,
        values: &[(String, Value)],
        chess960: bool,
        cancel: &Cancel,
    ) -> Result<&mut dyn RunningEngine> {
        let prepare = |mut engine: Box<dyn RunningEngine>| engine.new_game(values, chess960).map(|()| engine);
        self.0.take_if(|_| player.restarts);
        // One that died between games has forfeited nothing.
        let engine = match self.0.take().map(prepare) {
            Some(Ok(engine)) => engine,
            _ => prepare(player.start(cancel)?)?,
        };
        Ok(self.0.insert(engine).as_mut())
    }

    /// Ends the player after a fault.
    pub fn evict(&mut self) {
        self.0 = None;
    }
}

/// For each seat, the players that have sat in it. One that sits in both runs twice.
#[derive(Default)]
pub struct EnginePool([Vec<(Arc<Player>, EngineSlot)>; 2]);

impl EnginePool {
    /// `None` if cancelled.
    pub fn play(&mut self, job: &Job, game: usize, cancel: &Cancel) -> Result<Option<GameRecord>> {
        cancel.sleep(Duration::from_millis(job.rules.pause_ms));
        if cancel.is_set() {
            return Ok(None);
        }
        let (opening, white_seat) = job.game(game);
        let mut slots: Vec<_> =
            self.0.iter_mut().zip(&job.seats).map(|(known, seat)| slot_of(known, &seat.player)).collect();
        let mut seats = Vec::new();
        for (slot, seat) in slots.iter_mut().zip(&job.seats) {
            let engine = slot.ready(&seat.player, &seat.values, opening.chess960, cancel);
            seats.push((
                engine.with_context(|| format!("{} cannot play", seat.player.name))?,
                seat.player.limit,
            ));
        }
        let record = play(opening, &mut seats, white_seat, &job.rules, cancel)?;
        if let Some(seat) = record.as_ref().and_then(GameRecord::forfeited_by) {
            slots[seat % job.seats.len()].evict();
        }
        Ok(record)
    }
}

fn slot_of<'a>(known: &'a mut Vec<(Arc<Player>, EngineSlot)>, player: &Arc<Player>) -> &'a mut EngineSlot {
    // SPSA builds new players for each iteration, and never goes back to the old.
    if player.is_built() {
        known.retain(|(other, _)| other.name != player.name || other == player);
    }
    let found = known.iter().position(|(other, _)| Arc::ptr_eq(other, player) || other == player);
    let at = found.unwrap_or(known.len());
    known.extend(found.is_none().then(|| (Arc::clone(player), EngineSlot::default())));
    &mut known[at].1
}
