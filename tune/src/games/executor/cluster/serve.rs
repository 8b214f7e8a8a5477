//! `tune worker`: plays the games that a Dask worker hands it, one at a time.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow};

use super::speed::SPEED;
use super::wire::{PackedGame, PackedPlayer};
use crate::games::cancel::Cancel;
use crate::games::executor::engine_pool::{EnginePool, STACK_BYTES};
use crate::games::executor::job::{Job, Seat};
use crate::games::player::Player;
use crate::games::referee::GameRecord;

/// Reads a game from each line of stdin, and prints its record. It leaves a game when its input ends.
pub fn serve(store: &Path) -> Result<()> {
    let (cancel, (sender, lines)) = (Cancel::default(), mpsc::channel());
    let mut worker =
        Worker { store, players: HashMap::new(), engines: EnginePool::default(), cancel: cancel.clone() };
    thread::spawn(move || {
        let _ = io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line));
        cancel.set();
    });
    let play_all = move || {
        for line in lines {
            let Some(record) = worker.play(serde_json::from_str(&line)?)? else { break };
            writeln!(io::stdout(), "{}", serde_json::to_string(&record)?)?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let playing = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, play_all)?;
        playing.join().map_err(|_| anyhow!("the engine panicked during a game"))?
    })
}

struct Worker<'a> {
    store: &'a Path,
    players: HashMap<String, Arc<Player>>,
    engines: EnginePool,
    cancel: Cancel,
}

impl Worker<'_> {
    fn play(&mut self, game: PackedGame) -> Result<Option<GameRecord>> {
        let slowness = game.reference_speed.map_or(1.0, |reference| reference / *SPEED);
        let seat = |(hash, values)| Ok(Seat { player: self.player(hash, slowness)?, values });
        let seats = game.seats.into_iter().map(seat).collect::<Result<_>>()?;
        let job = Job {
            seats,
            openings: vec![game.opening],
            rules: game.rules,
            white_seats: vec![game.white_seat],
        };
        let mut record = self.engines.play(&job, 0, &self.cancel)?;
        for played in record.iter_mut().flat_map(|record| &mut record.moves) {
            played.micros = (played.micros as f64 / slowness) as u64;
        }
        Ok(record)
    }

    fn player(&mut self, hash: String, slowness: f64) -> Result<Arc<Player>> {
        if !self.players.contains_key(&hash) {
            let path = self.store.join(&hash);
            let text = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let player = serde_json::from_slice::<PackedPlayer>(&text)?.unpack(self.store);
            let player = Player { limit: player.limit.stretched(slowness), ..player };
            self.players.insert(hash.clone(), Arc::new(player));
        }
        Ok(Arc::clone(&self.players[&hash]))
    }
}
