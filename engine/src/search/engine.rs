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
use super::vote::{self, Ballot};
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
        let (task, threads) = self.begin(game, limits, signals);
        match task.tunable {
            Some(params) => task.run(params, (), threads, listener),
            None if task.has_network => task.run(&FOR_NETWORK, (), threads, listener),
            None => task.run(&FOR_HAND, (), threads, listener),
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
        let signals = Signals::new(false);
        let (task, threads) = self.begin(game, limits, &signals);
        task.run(params, statistics, threads, None)
    }

    fn begin<'a>(
        &'a mut self,
        game: &'a Game,
        limits: &'a Limits,
        signals: &'a Signals,
    ) -> (Task<'a>, &'a mut [ThreadState]) {
        self.table.begin_search();
        let task = Task {
            game,
            limits,
            signals,
            tunable: self.tunable.as_ref(),
            has_network: self.network.is_some(),
            settings: &self.settings,
            table: &self.table,
            helpers: self.helpers.as_ref(),
        };
        (task, &mut self.threads)
    }
}

/// One search, before it is known which parameters it runs with.
struct Task<'a> {
    game: &'a Game,
    limits: &'a Limits,
    signals: &'a Signals,
    tunable: Option<&'a Tunable>,
    has_network: bool,
    settings: &'a Settings,
    table: &'a TranspositionTable,
    helpers: Option<&'a ThreadPool>,
}

impl Task<'_> {
    /// Lazy SMP: helpers search the same root, share the table, and vote on the move.
    fn run<P: Params>(
        &self,
        params: &P,
        observer: impl Observer,
        threads: &mut [ThreadState],
        mut listener: Listener,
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
            Worker::new(params, observer, &shared, main).iterate(true, &mut listener);
            shared.finished.store(true, Relaxed);
        };
        match self.helpers {
            None => lead(),
            Some(pool) => pool.in_place_scope(|scope| {
                for state in helpers {
                    scope.spawn(|_| Worker::new(params, (), &shared, state).iterate(false, &mut None));
                }
                lead();
            }),
        }
        // Several lines, or a line of a given depth, are what the main thread has reported.
        let is_open = shared.lines_wanted == 1 && self.limits.depth.is_none();
        let chosen =
            if is_open { vote::winner(threads.iter().map(|thread| thread.root.ballot())) } else { 0 };
        if chosen != 0 {
            Worker::new(params, (), &shared, &mut threads[chosen]).report(&mut listener);
        }
        let (root, nodes) = (&threads[chosen].root, shared.nodes.load(Relaxed));
        let Ballot { mv, score, depth } = root.ballot();
        Outcome {
            best_move: Some(mv),
            score: Score::shown(score, root_outcome),
            depth,
            nodes,
            pv: root.line(0).to_vec(),
        }
    }

    fn root_moves(&self) -> MoveList {
        let mut moves = self.game.position().legal_moves();
        if moves.iter().any(|mv| self.limits.search_moves.contains(mv)) {
            moves.retain(|mv| self.limits.search_moves.contains(mv));
        }
        moves
    }
}
