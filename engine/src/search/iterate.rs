//! Iterative deepening with aspiration windows.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::node::{Request, Root};
use super::score::{INFINITE, is_decided};
use super::statistics::Observer;
use super::table::Bound;
use super::time::Confidence;
use super::worker::Worker;
use super::{MAX_PLY, Score, UNIT};
use crate::board::Move;
use crate::params::Params;

/// After fail-highs, the search is repeated at most this many plies shallower.
const MOST_PLIES_SAVED: i32 = 3;

/// One line of analysis.
pub(crate) struct Progress<'a> {
    /// From 1, the best.
    pub(crate) rank: usize,
    pub(crate) depth: i32,
    pub(crate) selective_depth: usize,
    pub(crate) score: Score,
    /// Empty, ` lowerbound` or ` upperbound`.
    pub(crate) bound: &'static str,
    pub(crate) nodes: u64,
    pub(crate) elapsed: Duration,
    pub(crate) permille_full: usize,
    pub(crate) tablebase_hits: u64,
    pub(crate) line: &'a [Move],
}

pub(super) type Listener<'a> = Option<&'a mut dyn FnMut(&Progress)>;

impl<P: Params, O: Observer> Worker<'_, P, O> {
    /// Only the main thread decides when to stop between iterations.
    pub(super) fn iterate(&mut self, is_main: bool, listener: &mut Listener) {
        let shared = self.shared;
        let eval = self.raw_eval(shared.game.position(), 0);
        self.state.root.reset(shared.root_moves, eval);
        let deepest =
            shared.limits.depth.filter(|_| is_main).unwrap_or(i32::MAX).clamp(1, MAX_PLY as i32 - 1);
        let (mut completed, mut stable_iterations, mut average) = (0, 0, None);
        while completed < deepest {
            let (best_before, nodes_before) = (self.state.root.moves[0].mv, self.nodes);
            self.search_lines(completed + 1);
            self.report(listener);
            if self.stopped {
                break;
            }
            completed += 1;
            if completed == deepest && nodes_before > 0 {
                let nodes = self.nodes;
                self.count(|statistics| statistics.add_growth(nodes_before, nodes));
            }
            let best = &self.state.root.moves[0];
            stable_iterations = if best.mv == best_before { stable_iterations + 1 } else { 0 };
            let earlier = average.unwrap_or(best.score);
            average = Some((earlier + best.score) / 2);
            let best_move_share = best.nodes as f64 / self.nodes.max(1) as f64;
            if is_main
                && self.has_done_enough(&Confidence {
                    stable_iterations,
                    best_move_share,
                    score_drop: earlier - best.score,
                })
            {
                break;
            }
        }
        self.total_nodes();
        self.state.root.depth = completed;
    }

    fn lines_wanted(&self) -> usize {
        self.shared.lines_wanted.min(self.state.root.moves.len())
    }

    fn search_lines(&mut self, depth: i32) {
        (self.root_depth, self.selective_depth) = (depth, 0);
        for line in 0..self.lines_wanted() {
            self.state.root.settled = line;
            self.aspiration_search();
            if self.stopped {
                return;
            }
            self.state.root.rank_current();
        }
    }

    /// Searches in a narrow window around the last score, and widens it until the score lies inside.
    fn aspiration_search(&mut self) {
        let (params, expected) = (self.params, self.state.root.current_best().score);
        let is_predictable = self.root_depth >= params.aspiration_min_depth() && !is_decided(expected);
        let mut margin = if is_predictable { params.aspiration_window().max(1) } else { 2 * INFINITE };
        let (mut alpha, mut beta, mut plies_saved) = (expected - margin, expected + margin, 0);
        loop {
            (alpha, beta) = (alpha.max(-INFINITE), beta.min(INFINITE));
            self.state.root.begin_pass();
            let request = Request::window(alpha, beta, (self.root_depth - plies_saved).max(1), 0);
            let score = self.search::<Root>(self.shared.game.position(), request);
            self.state.root.promote_best();
            if self.stopped || alpha < score && score < beta {
                return;
            }
            if score <= alpha {
                (alpha, beta, plies_saved) = (score - margin, (alpha + beta + 1).div_euclid(2), 0);
            } else {
                beta = score + margin;
                plies_saved = if is_decided(score) { 0 } else { (plies_saved + 1).min(MOST_PLIES_SAVED) };
            }
            margin = (margin + 1 + margin * params.aspiration_growth().max(0) / UNIT).min(2 * INFINITE);
        }
    }

    fn has_done_enough(&mut self, confidence: &Confidence) -> bool {
        let (shared, mate_in) = (self.shared, Score(self.state.root.moves[0].score).mate_in_moves());
        if shared.limits.soft_nodes.is_some_and(|limit| self.total_nodes() >= limit)
            || mate_in.zip(shared.limits.mate).is_some_and(|(found, wanted)| (1..=wanted).contains(&found))
        {
            return true;
        }
        let is_forced = shared.root_moves.len() == 1 && self.root_depth >= self.params.aspiration_min_depth();
        let is_late = |limit| shared.signals.started.elapsed() >= limit;
        shared.budget.is_on_clock()
            && !shared.signals.is_pondering()
            && (is_forced || shared.budget.soft_limit(confidence, self.params).is_some_and(is_late))
    }

    pub(super) fn report(&mut self, listener: &mut Listener) {
        let Some(listener) = listener else { return };
        let (nodes, elapsed) = (self.total_nodes(), self.shared.signals.started.elapsed());
        for (index, root_move) in self.state.root.moves[..self.lines_wanted()].iter().enumerate() {
            listener(&Progress {
                rank: index + 1,
                depth: root_move.depth.max(1),
                selective_depth: self.selective_depth.max(self.state.root.line(index).len()),
                score: Score::shown(root_move.score, self.shared.root_outcome),
                bound: match root_move.bound {
                    Bound::Lower => " lowerbound",
                    Bound::Upper => " upperbound",
                    Bound::Exact | Bound::None => "",
                },
                nodes,
                elapsed,
                permille_full: self.table.permille_full(),
                tablebase_hits: self.shared.tablebase_hits.load(Relaxed),
                line: self.state.root.line(index),
            });
        }
    }
}
