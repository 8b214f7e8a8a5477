//! The engine as its callers see it: settings, memory and `search`.

use std::collections::TryReserveError;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use rayon_core::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use temper_params::network::Network;
use temper_params::{Eval, EvalChoice, ParamSet};

use super::iterate::Listener;
use super::score::mated_at;
use super::statistics::Observer;
use super::table::TranspositionTable;
use super::thread_state::ThreadState;
use super::time::TimeBudget;
use super::worker::{Shared, Worker};
use super::{Limits, Score, Signals, Statistics, resolve};
use crate::board::{Game, Move, MoveList, Position};
use crate::nnue::Accumulators;
use crate::params::{FOR_HAND, FOR_NETWORK, Params, Tunable, Weights};
use crate::tablebase::{RootProbe, Tablebase};

/// Enough for the deepest line, in an unoptimised build too.
pub(crate) const STACK_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// `None` only if there is no legal move.
    pub best_move: Option<Move>,
    pub score: Score,
    /// The last depth completed.
    pub depth: i32,
    pub nodes: u64,
    pub pv: Vec<Move>,
}

/// Settings that may change between searches at no cost.
pub(crate) struct Settings {
    pub(crate) move_overhead: Duration,
    /// How much worse than an even position a draw is, in centipawns.
    pub(crate) contempt: i32,
    pub(crate) multi_pv: usize,
    pub(crate) tablebase: Tablebase,
}

pub struct Engine {
    /// `None` plays with the compiled values.
    tunable: Option<Tunable>,
    /// `None` plays with the hand-written eval.
    network: Option<Arc<Network>>,
    pub(crate) settings: Settings,
    table: TranspositionTable,
    /// The first is the caller's thread.
    threads: Vec<ThreadState>,
    /// Runs the others, and lasts from one search to the next.
    helpers: Option<ThreadPool>,
}

impl Engine {
    pub(crate) const DEFAULT_MOVE_OVERHEAD_MS: u64 = 10;

    pub fn new(set: &ParamSet, hash_megabytes: usize) -> Self {
        Self::with(Some(Tunable::new(set)), set.choice.network_in_play(), hash_megabytes)
    }

    /// With the values that it was built with, as constants.
    pub fn compiled(hash_megabytes: usize) -> Self {
        Self::with(None, EvalChoice::builtin().network_in_play(), hash_megabytes)
    }

    pub(crate) fn with(
        tunable: Option<Tunable>,
        network: Option<&Arc<Network>>,
        hash_megabytes: usize,
    ) -> Self {
        let move_overhead = Duration::from_millis(Self::DEFAULT_MOVE_OVERHEAD_MS);
        let mut engine = Self {
            tunable,
            network: None,
            settings: Settings { move_overhead, contempt: 0, multi_pv: 1, tablebase: Tablebase::new() },
            table: TranspositionTable::new(hash_megabytes).expect("memory for the hash table"),
            threads: vec![ThreadState::new()],
            helpers: None,
        };
        engine.set_network(network.cloned());
        engine
    }

    /// The hash table still holds the old eval's scores, until `clear`.
    pub(crate) fn set_network(&mut self, network: Option<Arc<Network>>) {
        self.threads
            .iter_mut()
            .for_each(|thread| thread.accumulators = network.clone().map(Accumulators::new));
        self.network = network;
    }

    pub(crate) fn network(&self) -> Option<&Arc<Network>> {
        self.network.as_ref()
    }

    pub(crate) fn eval(&self) -> Eval {
        if self.network.is_some() { Eval::Network } else { Eval::Hand }
    }

    /// The hash table still holds the old values' scores, until `clear`.
    pub fn set_params(&mut self, params: Tunable) {
        self.choose_params(Some(params));
    }

    pub(crate) fn choose_params(&mut self, params: Option<Tunable>) {
        if params.as_ref().map_or(FOR_HAND.weights(), Params::weights) != self.weights() {
            self.threads.iter_mut().for_each(|thread| thread.tables.pawn_cache.clear());
        }
        self.tunable = params;
    }

    pub(crate) fn tunable(&self) -> Option<&Tunable> {
        self.tunable.as_ref()
    }

    pub(crate) fn weights(&self) -> &Weights {
        self.tunable.as_ref().map_or(FOR_HAND.weights(), Params::weights)
    }

    pub(crate) fn resize_table(&mut self, megabytes: usize) -> Result<(), TryReserveError> {
        self.table = TranspositionTable::new(megabytes)?;
        Ok(())
    }

    /// If the system cannot start so many, nothing changes.
    pub(crate) fn set_threads(&mut self, count: usize) -> Result<(), ThreadPoolBuildError> {
        let start = || ThreadPoolBuilder::new().num_threads(count - 1).stack_size(STACK_BYTES).build();
        self.helpers = (count > 1).then(start).transpose()?;
        let accumulators = || self.network.clone().map(Accumulators::new);
        self.threads
            .resize_with(count.max(1), || ThreadState { accumulators: accumulators(), ..ThreadState::new() });
        Ok(())
    }

    /// Forgets all earlier searches.
    pub fn clear(&mut self) {
        self.table.clear();
        for thread in &mut self.threads {
            thread.tables.history.clear();
            thread.tables.corrections.clear();
        }
    }

    /// The position at the end of the best sequence of captures.
    pub fn quiet_leaf(&mut self, position: &Position) -> Position {
        let cache = &mut self.threads[0].tables.pawn_cache;
        match &self.tunable {
            Some(params) => resolve::quiet_leaf(position, params, cache),
            None => resolve::quiet_leaf(position, &FOR_HAND, cache),
        }
    }

    pub fn search(&mut self, game: &Game, limits: &Limits) -> Outcome {
        self.search_with(game, limits, &Signals::new(false), None)
    }

    /// Like `search`, but it ends early once `cancelled`, which it asks now and then, is true.
    pub fn search_unless(
        &mut self,
        game: &Game,
        limits: &Limits,
        cancelled: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Outcome {
        self.search_with(game, limits, &Signals::stopped_by(cancelled), None)
    }

    pub(crate) fn search_with(
        &mut self,
        game: &Game,
        limits: &Limits,
        signals: &Signals,
        listener: Listener,
    ) -> Outcome {
        self.table.begin_search();
        let task = Task {
            game,
            limits,
            signals,
            settings: &self.settings,
            table: &self.table,
            helpers: self.helpers.as_ref(),
        };
        match &self.tunable {
            Some(params) => task.run(params, (), &mut self.threads, listener),
            None if self.network.is_some() => task.run(&FOR_NETWORK, (), &mut self.threads, listener),
            None => task.run(&FOR_HAND, (), &mut self.threads, listener),
        }
    }

    /// The same search, more slowly, with counters. It needs run-time parameters.
    pub(crate) fn study(
        &mut self,
        game: &Game,
        limits: &Limits,
        params: &Tunable,
        statistics: &mut Statistics,
    ) -> Outcome {
        self.table.begin_search();
        let task = Task {
            game,
            limits,
            signals: &Signals::new(false),
            settings: &self.settings,
            table: &self.table,
            helpers: self.helpers.as_ref(),
        };
        task.run(params, statistics, &mut self.threads, None)
    }
}

/// One search, before it is known which parameters it runs with.
struct Task<'a> {
    game: &'a Game,
    limits: &'a Limits,
    signals: &'a Signals,
    settings: &'a Settings,
    table: &'a TranspositionTable,
    helpers: Option<&'a ThreadPool>,
}

impl Task<'_> {
    /// Lazy SMP: helpers search the same root, and help only through the shared table.
    fn run<P: Params>(
        &self,
        params: &P,
        observer: impl Observer,
        threads: &mut [ThreadState],
        listener: Listener,
    ) -> Outcome {
        let position = self.game.position();
        let mut root_moves = self.root_moves();
        if root_moves.is_empty() {
            let score = Score(if position.in_check() { mated_at(0) } else { 0 });
            return Outcome { best_move: None, score, depth: 0, nodes: 0, pv: Vec::new() };
        }
        let tablebase = &self.settings.tablebase;
        let probed = tablebase.keep_best_moves(self.game, &mut root_moves);
        let RootProbe { outcome: root_outcome, is_by_distance } = probed.unwrap_or_default();
        let shared = Shared {
            game: self.game,
            root_moves: &root_moves,
            table: self.table,
            tablebase: (tablebase.max_pieces() > 0 && !is_by_distance).then_some(tablebase),
            root_outcome,
            limits: self.limits,
            budget: TimeBudget::new(self.limits, self.settings.move_overhead, params),
            signals: self.signals,
            contempt: self.settings.contempt,
            lines_wanted: self.settings.multi_pv,
            nodes: AtomicU64::new(0),
            tablebase_hits: AtomicU64::new(probed.is_some().into()),
            finished: AtomicBool::new(false),
        };
        let (main, helpers) = threads.split_first_mut().expect("there is a main thread");
        let lead = || {
            let depth = Worker::new(params, observer, &shared, main).iterate(true, listener);
            shared.finished.store(true, Relaxed);
            depth
        };
        let depth = match self.helpers {
            None => lead(),
            Some(pool) => pool.in_place_scope(|scope| {
                for state in helpers {
                    scope.spawn(|_| _ = Worker::new(params, (), &shared, state).iterate(false, None));
                }
                lead()
            }),
        };
        let best = &main.root.moves[0];
        let (score, nodes) = (Score::shown(best.score, root_outcome), shared.nodes.load(Relaxed));
        Outcome { best_move: Some(best.mv), score, depth, nodes, pv: main.root.line(0).to_vec() }
    }

    fn root_moves(&self) -> MoveList {
        let mut moves = self.game.position().legal_moves();
        if moves.iter().any(|mv| self.limits.search_moves.contains(mv)) {
            moves.retain(|mv| self.limits.search_moves.contains(mv));
        }
        moves
    }
}
