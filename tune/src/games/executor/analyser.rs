//! One player's answers to single positions, on all threads.

use std::sync::Mutex;

use anyhow::Result;
use rayon::ThreadPool;
use rayon::prelude::*;
use temper_engine::internal::board::{Game, Move, Position};

use super::Backend;
use super::engine_pool::EngineSlot;
use super::local::{own, thread_pool};
use crate::games::book::Opening;
use crate::games::cancel::Cancel;
use crate::games::player::Player;
use crate::games::referee::{Clock, Fault, PlayedMove, Rules, Turn, admit};
use crate::run::interrupt;
use crate::run::progress::Progress;

/// A legal move in time, or what went wrong.
pub type Answer = Result<(Move, PlayedMove), Fault>;

pub struct Analyser {
    player: Player,
    rules: Rules,
    pool: ThreadPool,
    /// One for each thread.
    slots: Vec<Mutex<EngineSlot>>,
}

impl Analyser {
    pub fn start(player: &Player, rules: &Rules, threads: usize) -> Result<Self> {
        player.check_under(rules, false)?;
        Backend::local(threads).warn_if_oversubscribed(std::slice::from_ref(player));
        Ok(Self {
            player: player.clone(),
            rules: *rules,
            pool: thread_pool(threads)?,
            slots: (0..threads).map(|_| Mutex::default()).collect(),
        })
    }

    /// Every position needs a legal move. Each starts from cleared tables, so the thread count changes nothing.
    pub fn analyse(&self, positions: &[Position], progress: &Progress) -> Result<Vec<Answer>> {
        let answer = |position| self.answer(position).inspect(|_| progress.add(1));
        self.pool.install(|| positions.par_iter().with_max_len(1).map(answer).collect())
    }

    fn answer(&self, position: &Position) -> Result<Answer> {
        interrupt::check()?;
        let (game, opening) = (Game::new(*position), Opening::new(position, &[]));
        let (mut clock, mut slot) = (Clock::new(self.player.limit, &self.rules), own(&self.slots));
        let engine = slot.ready(&self.player, &[], opening.chess960, &Cancel::default())?;
        let reply = engine.think(&Turn::alone(&game, &opening, &clock));
        interrupt::check()?;
        let answer = reply.and_then(|played| Ok((admit(&played, &game, &mut clock)?, played)));
        Ok(answer.inspect_err(|_| slot.evict()))
    }
}
