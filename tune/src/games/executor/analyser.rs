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
use crate::io::interrupt;
use crate::io::progress::Progress;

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
            rules: rules.clone(),
            pool: thread_pool(threads)?,
            slots: (0..threads).map(|_| Mutex::default()).collect(),
        })
    }

    /// Every position needs a legal move. Each starts from cleared tables, so the thread count changes nothing.
    pub fn analyse(&self, positions: &[Position], progress: &Progress) -> Result<Vec<Answer>> {
        self.analyse_in_runs(positions, 1, progress)
    }

    /// Clears the tables only before every `run_length` positions, which one thread then answers in order.
    /// That saves much of the time of short searches.
    pub fn analyse_in_runs(
        &self,
        positions: &[Position],
        run_length: usize,
        progress: &Progress,
    ) -> Result<Vec<Answer>> {
        let answer = |run: &[Position]| self.answer_run(run).inspect(|_| progress.add(run.len() as u64));
        let runs: Result<Vec<_>> = self
            .pool
            .install(|| positions.par_chunks(run_length.max(1)).with_max_len(1).map(answer).collect());
        Ok(runs?.into_iter().flatten().collect())
    }

    fn answer_run(&self, positions: &[Position]) -> Result<Vec<Answer>> {
        let (mut slot, mut answers) = (own(&self.slots), Vec::new());
        // A fault, or a change between chess and Chess960, needs a new game.
        while let Some(first) = positions.get(answers.len()) {
            interrupt::check()?;
            let engine = slot.ready(&self.player, &[], first.is_chess960(), &Cancel::default())?;
            for position in
                positions[answers.len()..].iter().take_while(|it| it.is_chess960() == first.is_chess960())
            {
                let (game, opening) = (Game::new(*position), Opening::new(position, &[]));
                let mut clock = Clock::new(self.player.limit, &self.rules);
                let reply = engine.think(&Turn::alone(&game, &opening, &clock));
                interrupt::check()?;
                answers.push(reply.and_then(|played| Ok((admit(&played, &game, &mut clock)?, played))));
                if answers.last().is_some_and(Result::is_err) {
                    slot.evict();
                    break;
                }
            }
        }
        Ok(answers)
    }
}

#[cfg(test)]
mod tests {
    use temper_params::ParamSet;

    use super::*;
    use crate::games::referee::Limit;

    #[test]
    fn tables_are_cleared_at_the_start_of_each_run_on_any_number_of_threads() {
        let player = Player::temper("a", ParamSet::builtin(), Limit::Depth(6));
        for threads in [1, 3] {
            let analyser = Analyser::start(&player, &Rules::default(), threads).unwrap();
            let answers =
                analyser.analyse_in_runs(&[Position::startpos(); 5], 2, &Progress::new("positions", None));
            let nodes: Vec<u64> =
                answers.unwrap().into_iter().map(|answer| answer.unwrap().1.nodes).collect();
            let (cold, warm) = (nodes[0], nodes[1]);
            assert!(cold != warm && nodes == [cold, warm, cold, warm, cold], "{nodes:?}");
        }
    }
}
